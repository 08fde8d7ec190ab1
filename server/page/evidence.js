// A call's arguments, each with who had a say in it and where it stands in what the run read.

import { diffView, isDiff } from "./diff.js";
import { data, element, folded, pieces, sentence } from "./text.js";

const AUTHORS = { untrusted: "An outsider may have written this.", chosen: "An outsider may have chosen this." };

// A string is shown bare. Anything else keeps its JSON text.
export function valueView(value, trust = "trusted") {
  const text = typeof value === "string" && value !== "" ? value : JSON.stringify(value);
  return element(trust === "trusted" ? "span" : "mark", { class: `value ${trust}`, dir: "auto" }, pieces(text));
}

export function factList(entries) {
  return element("dl", { class: "facts" }, entries.map(([name, ...content]) =>
    [element("dt", {}, data(name)), element("dd", {}, content)]));
}

export const argumentList = (args) => factList(Object.entries(args).map(([name, value]) => [name, valueView(value)]));

function passageView({ source, field, about, before, match, after }) {
  const whole = before + match + after;
  const isWhole = !before && !after;
  const place = field === null ? [] : [isWhole ? ", as the field " : ", in the field ", data(field)];
  return element("figure", { class: "passage" },
    element("figcaption", {}, isWhole && field === null ? "It is a whole value in " : "It stands in ", sentence(source), place),
    about.length > 0 && factList(about.map(({ name, text }) => [name, data(text)])),
    !isWhole && element("blockquote", { dir: "auto" },
      pieces(before, whole), element("strong", {}, pieces(match, whole)), pieces(after, whole)));
}

function itemView(item) {
  const passages = item.passages.map(passageView);
  let subject = null;
  if (item.role === "link") subject = ["It holds the address ", data(item.value), "."];
  else if (item.role === "recipient" && item.path === null) subject = ["It reaches ", data(item.value), "."];
  return element("div", { class: "evidence" },
    subject && element("p", {}, subject),
    element("ul", { class: "findings" }, item.findings.map((finding) => element("li", {}, sentence(finding)))),
    passages.slice(0, 2),
    passages.length > 2 && folded("More places", () => passages.slice(2)));
}

const evidenceFor = (call, path) => (call.evidence ?? []).filter((item) => item.path === path).map(itemView);

function partView(call, part) {
  const isText = part.text.startsWith('"');
  const value = isText ? JSON.parse(part.text) : part.text;
  const showsChanges = isText && (call.completes ? part.parameter === "diff" : isDiff(value));
  const isCorrected = Object.hasOwn(call.corrected ?? {}, part.parameter);
  const origin = isCorrected ? "A person corrected this." : [AUTHORS[part.trust], part.origin].filter(Boolean).join(" ");
  return [
    part.path,
    showsChanges ? diffView(value) : valueView(value, part.trust),
    origin && element("p", { class: "origin" }, sentence(origin)),
    evidenceFor(call, part.path),
  ];
}

export function argumentsWithEvidence(call) {
  // Beside its diff, a follow-up has only the runtime's own name for those changes.
  const parts = call.parts.filter((part) => !(call.completes && part.parameter === "layer"));
  return [factList(parts.map((part) => partView(call, part))), evidenceFor(call, null)];
}
