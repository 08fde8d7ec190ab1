// The card of a call that awaits a decision. Each of its controls has a name, by which a draft keeps it.

import { argumentList, argumentsWithEvidence } from "./evidence.js";
import { data, element, folded, moment, sentence } from "./text.js";

export const warning = (text) => element("p", { class: "warning" }, "⚠ ", sentence(text));
const bullets = (sentences) => element("ul", { class: "bullets" }, sentences.map((text) => element("li", {}, sentence(text))));

function doubtView({ doubt }) {
  return element("div", { class: "doubt" },
    element("strong", {}, "⚠ In doubt: this may already have happened."),
    doubt && element("p", {}, "It was started on ", moment(doubt.started), ", with the key ", element("code", {}, doubt.key), "."),
    element("p", {}, "Find out before you choose. Running it again could do it twice."));
}

function exposureView({ who, what, from }) {
  return element("p", {}, element("strong", {}, data(who)), " would newly see data",
    from.length > 0 && [" from ", data(from.join(", "))],
    element("span", { class: "quiet" }, " (", data(what.join("; ")), ")"));
}

function approversView({ approvers, accepted_by: accepted, refused_by: refused }) {
  const rules = (approvers ?? []).map(({ count, among, except }) => element("p", {},
    count === 1 ? "One person must accept" : `${count} different people must accept`,
    among && [", among ", data(among.join(", "))], except && [", other than ", data(except)], "."));
  if (rules.length === 0 && !refused) return null;
  return element("div", { class: "approvers" }, rules,
    accepted?.length > 0 && element("p", {}, "Accepted so far by ", data(accepted.join(" and ")), "."),
    refused && element("p", {}, "Already refused by ", data(refused), ", so it will not run."));
}

export const editableText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function field(name, label, text) {
  return element("label", { class: "field" }, label,
    element("textarea", { name, dir: "auto", rows: Math.min(8, text.split("\n").length), spellcheck: "false" }, text));
}

function correctionForm(call) {
  return element("details", { class: "correction" }, element("summary", {}, "Correct an argument"),
    element("p", { class: "quiet" }, "What you change counts as your own word. If it would reach someone else, you are asked again."),
    Object.entries(call.args).map(([name, value]) => field(`set-${call.index}-${name}`, data(name), editableText(value))));
}

function choiceView(call, position) {
  const option = (value, words) => element("label", {},
    element("input", { type: "radio", name: `call-${call.index}`, value, checked: call.refused_by ? "" : null }), words);
  return element("div", { class: "choice", role: "radiogroup", "aria-label": `Call ${position + 1}` },
    !call.refused_by && option("accept", call.in_doubt ? "Run it again" : "Accept"),
    !call.refused_by && call.in_doubt && option("done", "It was done"),
    option("refuse", "Refuse"));
}

function detailsView(call) {
  return [
    element("p", {}, call.line > 0 && `Line ${call.line} of the plan: `, sentence(call.why)),
    call.summary && argumentList(call.args),
    call.completes && call.args.layer && argumentList({ layer: call.args.layer }),
    call.rule && [element("p", {}, "This rule would let such a call run unasked:"), element("pre", {}, call.rule)],
  ];
}

export function callCard(call, position, all) {
  const isGrant = Boolean(call.summary);
  return element("section", { class: `card call${call.in_doubt ? " in-doubt" : ""}`, tabindex: -1, "data-index": call.index },
    element("h3", {}, isGrant ? "Let the agent act without asking" : element("code", {}, data(call.tool)), " ",
      all.length > 1 && element("span", { class: "quiet" }, `${position + 1} of ${all.length}`)),
    call.does && element("p", {}, data(call.does)),
    call.in_doubt && doubtView(call),
    (call.warnings ?? []).map(warning),
    call.completes && [element("p", {}, "These are the changes that this call of ", data(call.completes.tool), " made:"),
      argumentList(call.completes.args)],
    isGrant ? [element("p", {}, "If you accept, this can then happen unasked:"), bullets(call.summary)]
      : [bullets(call.reasons ?? [call.why]), argumentsWithEvidence(call), (call.exposure ?? []).map(exposureView)],
    approversView(call),
    call.correctable && !call.refused_by && Object.keys(call.args).length > 0 && correctionForm(call),
    call.needs_result && field("result", "If it was done: what it gave, as JSON. The run needs that to go on.", ""),
    choiceView(call, position),
    folded("Technical details", () => detailsView(call)));
}

// One decision gives the grants that all its accepted calls offer, or none.
export function offerCard(calls) {
  const offers = [...new Set(calls.map((call) => call.offer).filter(Boolean))];
  return offers.length > 0 && element("section", { class: "card" },
    element("label", {}, element("input", { type: "checkbox", name: "grant" }), " For what I accept, also let the agent go on unasked:"),
    bullets(offers));
}
