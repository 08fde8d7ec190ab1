// Turns reports into elements. Data only ever becomes a text node.

const HIDDEN = /([\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|[^\P{Zs} ])/u;
const TRUST = { untrusted: "Written by an outsider", chosen: "Chosen by an outsider" };

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) made.setAttribute(name, value);
  for (const child of children.flat(2)) if (child) made.append(child);
  return made;
}

// Text with every control, direction and invisible character shown for what it is.
export function data(text, { tabs = false } = {}) {
  const pieces = String(text).split(HIDDEN).map((piece, index) => {
    if (index % 2 === 0 || (tabs && piece === "\t")) return piece;
    if (piece === "\n") return element("span", { class: "break" }, "\n");
    const code = piece.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return element("span", { class: "escape" }, `U+${code}`);
  });
  return element("span", { class: "data" }, pieces);
}

function span(milliseconds) {
  const minutes = Math.round(milliseconds / 60000);
  if (minutes < 1) return "under a minute";
  if (minutes < 120) return `${minutes} min`;
  return minutes < 2880 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

const since = (report) => `${span(Date.now() - new Date(report.created))} ago`;

export const hasExpired = (report) => Boolean(report.expires) && new Date(report.expires) <= Date.now();

// The calls that the report's approval covers, each with its place in `calls`.
export function askedCalls(report) {
  if (!report.approval) return [];
  return report.calls.map((call, index) => ({ ...call, index })).filter((call) => call.parts && !call.decision);
}

export function queueItem(report) {
  const counts = new Map();
  // A large report is listed as a brief, which names each tool once.
  const asked = report.outline?.awaiting ?? askedCalls(report).map((call) => call.tool);
  for (const tool of asked) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  const tools = [...counts].map(([tool, count]) => (count > 1 ? `${tool} × ${count}` : tool)).join(", ");
  const who = report.user ? [data(report.user), " · "] : [];
  const age = hasExpired(report) ? "expired" : since(report);
  const link = element("a", { href: `#${report.run}` }, element("strong", {}, data(tools)),
    element("span", { class: "quiet" }, who, age));
  return element("li", { "data-run": report.run }, link);
}

// A string is shown bare. Anything else keeps its JSON text, in which no digit has been rounded.
function argument(call, part) {
  const bare = part.text.startsWith('"') && part.text !== '""';
  const marked = part.trust !== "trusted";
  const value = element(marked ? "mark" : "span", { class: `value ${part.trust}` },
    data(bare ? JSON.parse(part.text) : part.text));
  const name = part.path.match(/^\w*/)[0];
  const steps = Object.hasOwn(call.path ?? {}, name) ? call.path[name].join(" → ") : "";
  const origin = [TRUST[part.trust], steps && `from ${steps}`].filter(Boolean).join(", ");
  return [
    element("dt", {}, element("code", {}, data(part.path))),
    element("dd", {}, value, origin && element("p", { class: "origin" }, data(origin))),
  ];
}

function exposure({ who, what, from }) {
  return element("p", {}, element("strong", {}, data(who)), " would newly see data",
    from.length > 0 && [" from ", data(from.join(", "))],
    element("span", { class: "quiet" }, " (", data(what.join("; ")), ")"));
}

const warning = (text) => element("p", { class: "warning" }, "⚠ ", data(text));

function callCard(call, position, all) {
  const option = (value, words) =>
    element("label", {}, element("input", { type: "radio", name: `call-${call.index}`, value }), words);
  const place = [all.length > 1 && `${position + 1} of ${all.length}`, call.line && `line ${call.line}`];
  return element("section", { class: "card call", tabindex: -1, "data-index": call.index },
    element("h3", {}, element("code", {}, data(call.tool)), " ",
      element("span", { class: "quiet" }, place.filter(Boolean).join(" · "))),
    element("p", { class: "quiet" }, "Why: ", data(call.why)),
    (call.warnings ?? []).map(warning),
    element("dl", { class: "facts" }, call.parts.map((part) => argument(call, part))),
    (call.exposure ?? []).map(exposure),
    element("div", { class: "choice", role: "radiogroup", "aria-label": `Call ${position + 1}` },
      option("accept", call.in_doubt ? "Run it again" : "Accept"), call.in_doubt && option("done", "It was done"),
      option("refuse", "Refuse")),
    call.rule && element("details", {}, element("summary", {}, "A rule that would allow this"),
      element("pre", {}, call.rule)));
}

const card = (title, ...content) => element("section", { class: "card" }, element("h3", {}, title), content);

function planCard(plan, waitingLines) {
  const lines = plan.trimEnd().split(/\r?\n/).map((line, index) =>
    element("li", { "aria-current": waitingLines.has(index + 1) ? "step" : null }, data(line, { tabs: true })));
  return card("Plan", element("ol", { class: "plan" }, lines));
}

function earlierCard(calls) {
  const counts = new Map();
  for (const { tool, ran } of calls) if (ran) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  const text = [...counts].map(([tool, count]) => `${tool} × ${count}`).join(", ");
  return text && card("Already ran", element("code", {}, data(text)));
}

// The picture is an image, in which no script runs and nothing is fetched.
function graphCard(svg) {
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  return card("Data flow", element("img", { src, alt: "How data flowed between this run's calls" }));
}

export function outcome(report) {
  if (report.approval) return "It is waiting for another decision.";
  if (report.needs) return `It is waiting for its client to send its ${report.needs} again.`;
  if (report.status === "waiting") return "It is waiting for its client.";
  if (report.status === "running") return "It is running.";
  return report.error ? `It ended as ${report.status}: ${report.error.message}` : `It ended as ${report.status}.`;
}

export function runView(run, svg) {
  const asked = askedCalls(run);
  const facts = [run.user && `For ${run.user}`, `started ${since(run)}`, `run ${run.run}`,
    run.expires && !hasExpired(run) && `expires in ${span(new Date(run.expires) - Date.now())}`];
  return [
    element("h2", { tabindex: -1 }, data(run.request ?? "A saved plan")),
    element("p", { class: "quiet" }, data(facts.filter(Boolean).join(" · "))),
    ...(run.warnings ?? []).map(warning),
    element("div", { class: "columns" },
      element("div", { class: "column" }, asked.length ? asked.map(callCard) : card("Nothing to decide", data(outcome(run)))),
      element("div", { class: "column" },
        run.plan && planCard(run.plan, new Set(asked.map((call) => call.line))),
        svg && graphCard(svg), earlierCard(run.calls))),
  ];
}
