// What the person has chosen and typed for an approval, and the decision that it makes. It outlasts a reload.

import { parseExactly } from "./api.js";
import { askedCalls } from "./report.js";
import { byId } from "./text.js";

const controls = () => [...byId("run").querySelectorAll("input, textarea")];
const named = (name) => controls().find((control) => control.name === name);
const keyOf = (approval) => `draft ${approval}`;

// A textarea reads each kind of line ending as a line feed.
const isEdited = (area) => area.value !== area.defaultValue.replace(/\r\n?/g, "\n");

export const choiceOf = (card) => card.querySelector("[type=radio]:checked")?.value;
export const cards = () => [...document.querySelectorAll(".call")];
export const forgetDraft = (approval) => sessionStorage.removeItem(keyOf(approval));
export const hasCorrections = () => controls().some((control) => control.name.startsWith("set-") && isEdited(control));

export function saveDraft(approval) {
  const used = controls().filter((control) => (control.type === "textarea" ? isEdited(control) : control.checked));
  const values = Object.fromEntries(used.map((control) => [control.name, control.value]));
  sessionStorage.setItem(keyOf(approval), JSON.stringify({ values, reason: byId("reason").value }));
}

export function restoreDraft(approval) {
  const { values = {}, reason = "" } = JSON.parse(sessionStorage.getItem(keyOf(approval))) ?? {};
  byId("reason").value = reason;
  for (const control of controls().filter(({ name }) => Object.hasOwn(values, name))) {
    if (control.type === "textarea") {
      control.value = values[control.name];
      control.closest("details")?.setAttribute("open", "");
    } else if (control.value === values[control.name]) {
      control.checked = true;
    }
  }
}

function readJson(text, what) {
  try {
    return parseExactly(text);
  } catch {
    throw new Error(`${what} must be JSON, such as 42, "text" or ["a", "b"]`);
  }
}

function corrections(call) {
  return Object.entries(call.args).flatMap(([parameter, planned]) => {
    const area = named(`set-${call.index}-${parameter}`);
    if (!area || !isEdited(area)) return [];
    return { call: call.index, parameter, value: typeof planned === "string" ? area.value : readJson(area.value, parameter) };
  });
}

// As the timeline would give it back. Throws if something that was typed cannot be read.
export function draftDecision(run) {
  const calls = askedCalls(run);
  const choices = cards().map(choiceOf);
  const chosen = (choice) => calls.filter((_, place) => choices[place] === choice);
  const reason = byId("reason").value.trim() || undefined;
  if (chosen("refuse").length === calls.length) return { approve: false, reason };
  const done = chosen("done").length > 0;
  const result = done && named("result")?.value.trim();
  return {
    approve: true,
    reason,
    refuse: chosen("refuse").map((call) => call.index),
    set: chosen("accept").flatMap(corrections),
    grant: Boolean(named("grant")?.checked) && chosen("accept").some((call) => call.offer),
    done,
    result: result ? readJson(result, "the result") : undefined,
  };
}
