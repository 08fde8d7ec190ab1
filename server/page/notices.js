// One notice for each run, always in sight. A problem stays until it is dismissed.

import { byId, element, fill, sentence } from "./text.js";

const notices = () => [...byId("notice").children];

export const clearNotices = () => fill(byId("notice"));

// `subject` is {run, label}, or null. `tone` is "busy", "settled" or "problem". `onDismiss` is optional.
export function tell(subject, text, tone, onDismiss) {
  const run = subject?.run ?? "";
  const old = notices().find((notice) => notice.dataset.run === run);
  if (old?.dataset.text === text) return;
  const dismiss = element("button", { type: "button", "aria-label": "Dismiss" }, "×");
  const notice = element("div", { class: `notice ${tone}`, "data-run": run, "data-text": text },
    element("p", {}, subject && [element("a", { href: `#${run}` }, sentence(subject.label)), ": "], sentence(text)), dismiss);
  dismiss.addEventListener("click", () => {
    notice.remove();
    onDismiss?.();
  });
  for (const other of notices()) if (other === old || other.classList.contains("settled")) other.remove();
  byId("notice").prepend(notice);
  byId("notices").scrollTop = 0;
}

// Whatever else sticks to the top of the window, or is scrolled there, keeps clear of the notices.
new ResizeObserver(([{ target }]) => document.documentElement.style.setProperty("--notices", `${target.offsetHeight}px`))
  .observe(byId("notices"));
