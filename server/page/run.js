// One run: what it asks, what has become of its calls, and, one click away, its plan and data flow.

import { request } from "./api.js";
import { callCard, offerCard, warning } from "./call.js";
import { argumentList, valueView } from "./evidence.js";
import { askedCalls, decider, hasExpired, hasSucceeded, isAsked, isStillInDoubt, numberedCalls, standing, userOf, verb } from "./report.js";
import { ago, data, duration, element, folded, moment, pieces, sentence } from "./text.js";

// The words and the style for what became of a call.
function fate(call, times) {
  if (isStillInDoubt(call, times)) return ["In doubt: it may have happened", "bad"];
  if (call.failed) return ["Failed", "bad"];
  if (times?.done) return ["Taken as done", "good"];
  if (hasSucceeded(call, times)) return ["Succeeded", "good"];
  if (call.ran) return ["Started", ""];
  if (call.decision?.approve === false) return ["Refused", "bad"];
  if (call.verdict === "deny") return ["Denied by a rule", "bad"];
  return ["Did not run", ""];
}

function decisionLine(decision) {
  return element("p", { class: "decided" }, `${verb(decision)} by `, data(decider(decision)), " on ", moment(decision.time),
    decision.reason && [". Reason: ", data(decision.reason)], decision.grant && ". The grant on offer was given too");
}

function pastCall(call, run) {
  const times = run.timeline.calls[call.index];
  const isUnderWay = run.status === "running" && call.ran && !times?.ended && call.index === run.calls.length - 1;
  const [words, style] = isUnderWay ? ["Running", ""] : fate(call, times);
  return element("section", { class: "card past" },
    element("h3", {}, `${call.index + 1}. `, element("code", {}, data(call.tool)), " ",
      element("span", { class: `badge ${style}` }, words), " ",
      times && element("span", { class: "quiet" }, moment(times.ended ?? times.time))),
    times?.error && element("p", { class: "problem" }, sentence(times.error)),
    call.verdict === "deny" && element("p", {}, sentence(call.why)),
    argumentList(call.args),
    Object.entries(call.corrected ?? {}).map(([name, planned]) =>
      element("div", {}, "Before it was corrected, ", data(name), " was", valueView(planned))),
    call.decision && decisionLine(call.decision));
}

// Calls that went well without a person are folded away.
function pastCalls(run) {
  const calls = numberedCalls(run).filter((call) => !(run.approval && isAsked(call)));
  const isRoutine = (call) => call.verdict === "allow" && !call.failed && !call.in_doubt;
  const routine = calls.filter(isRoutine);
  return [
    calls.filter((call) => !isRoutine(call)).map((call) => pastCall(call, run)),
    routine.length > 0 && folded(`Calls that ran unasked (${routine.length})`, () => routine.map((call) => pastCall(call, run))),
  ];
}

function planView(plan, asked) {
  const waiting = new Set(asked.map((call) => call.line));
  return element("ol", { class: "card plan", dir: "ltr" }, plan.trimEnd().split(/\r?\n/).map((line, index) =>
    element("li", { "aria-current": waiting.has(index + 1) ? "step" : null },
      element("span", { class: "data" }, pieces(line, "\n")))));
}

// The picture is an image, in which no script runs and nothing is fetched.
async function graphView(run) {
  try {
    const src = `data:image/svg+xml,${encodeURIComponent(await request(`runs/${run.run}/graph`))}`;
    return element("img", { src, alt: "How data flowed between this run's calls" });
  } catch (error) {
    return element("p", { class: "problem" }, sentence(`The data flow cannot be shown: ${error.message}`));
  }
}

function heading(run) {
  const expiry = hasExpired(run) ? " · expired" : ` · expires in ${duration(run.expires - Date.now())}`;
  return [
    element("p", { class: "whose" }, "For ", element("strong", {}, data(userOf(run))),
      run.requester && [", at the request of the outsider ", data(run.requester)]),
    element("h2", { tabindex: 0 }, data(run.request ?? "A saved plan")),
    element("p", { class: "quiet" }, `Started ${ago(run.created)} · run ${run.run}`, run.approval && expiry),
    (run.warnings ?? []).map(warning),
  ];
}

function standingCard(run) {
  return element("section", { class: "card", id: "standing" }, element("p", {}, sentence(standing(run))),
    run.approval && element("a", { href: `#${run.run}` }, "Show what it asks now"));
}

// Unless the person is `deciding`, no call is put before them.
export function runView(run, deciding) {
  const asked = askedCalls(run);
  const { decisions } = run.timeline;
  return [
    heading(run),
    deciding ? [asked.map(callCard), offerCard(asked)] : standingCard(run),
    pastCalls(run),
    decisions.length > 0 && folded(`Every decision (${decisions.length})`, () => decisions.map(decisionLine)),
    folded("Plan and data flow", async () => [run.plan && planView(run.plan, asked), await graphView(run)]),
  ];
}
