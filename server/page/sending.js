// Sends decisions, and follows each until it is known what came of it, even across a reload.
//
// What the person is told comes from the run's own record, never from whether a reply arrived. Sending twice is safe,
// since an approval counts each person once.

import { api, readRun, Refusal } from "./api.js";
import { forgetDraft } from "./draft.js";
import { tell } from "./notices.js";
import { askedCalls, decider, hasEnded, isStillInDoubt, standing, userOf, verb } from "./report.js";
import { clock } from "./text.js";

// By approval, what `send` noted of each decision. `known` is how many decisions the run had before, `first` is the
// index of the first call that was decided, and `isShared` says that the approval may take several decisions.
const followed = () => JSON.parse(sessionStorage.followed ?? "{}");
const underWay = new Set();
const recordedAsOwn = new Set(); // approvals on which this person's decision is known to have counted

function follow(sent) {
  sessionStorage.followed = JSON.stringify({ ...followed(), [sent.approval]: sent });
}

function stopFollowing({ approval }) {
  const { [approval]: _, ...others } = followed();
  sessionStorage.followed = JSON.stringify(others);
}

export const isSending = (approval) => underWay.has(approval);
const isFollowed = (approval) => Object.hasOwn(followed(), approval);
// Whether it is for this module to say what came of the approval.
export const isAccountedFor = (approval) => isFollowed(approval) || recordedAsOwn.has(approval);

export function subjectOf(run) {
  const tools = [...new Set(askedCalls(run).map((call) => call.tool))];
  return { run: run.run, label: `${tools.join(", ")} for ${userOf(run)}` };
}

// Who settled an approval, for someone who did not.
export function settledBy(run, approval) {
  const decisions = run.timeline.decisions.filter((decision) => decision.approval === approval);
  const said = decisions.map((decision) => `${verb(decision)} by ${decider(decision)} on ${clock(decision.time)}.`);
  return said.join(" ") || (run.approval ? "It expired, or the rules changed." : "It was withdrawn.");
}

function essence({ approve, refuse, set, done, grant, reason }) {
  return JSON.stringify([approve, refuse ?? [], (set ?? []).map(({ call, parameter }) => [call, parameter]),
    Boolean(done), Boolean(grant), reason ?? ""]);
}

function isOwn(recorded, sent) {
  return recorded.approval === sent.approval && recorded.person === sent.caller.person &&
    recorded.by === `token ${sent.caller.token}` && essence(recorded) === sent.essence;
}

// A problem is followed until it is dismissed, so that a reload does not hide it.
const warn = (sent, text) => tell(sent, text, "problem", () => stopFollowing(sent));

// For a problem of which there is no more to learn.
function complain(sent, text) {
  follow({ ...sent, problem: text });
  warn(sent, text);
}

function reportOutcome(sent, run) {
  const failures = run.calls.flatMap((call, index) =>
    index >= sent.first && call.failed ? `${call.tool} failed: ${run.timeline.calls[index]?.error ?? "see the run"}.` : []);
  // While it runs, its report may be from before the decision.
  const isInDoubt = run.status !== "running" &&
    run.calls.some((call, index) => index >= sent.first && isStillInDoubt(call, run.timeline.calls[index]));
  const recorded = `Your ${sent.noun} is recorded.`;
  if (run.approval === sent.approval) {
    stopFollowing(sent);
    return tell(sent, `${recorded} It needs someone else to accept too.`, "settled");
  }
  const text = [recorded, ...failures.slice(0, 3), isInDoubt && "A call is in doubt.", standing(run)].filter(Boolean).join(" ");
  const isUnderWay = !hasEnded(run) && !run.approval;
  const wentWrong = failures.length > 0 || run.status === "failed" || isInDoubt ||
    run.calls.some((call, index) => index >= sent.first && call.verdict === "deny");
  if (wentWrong) return isUnderWay ? warn(sent, text) : complain(sent, text);
  if (!isUnderWay) stopFollowing(sent);
  return tell(sent, text, run.status === "running" ? "busy" : "settled");
}

// Tells the person how the decision stands, and gives whether it counted.
async function check(sent) {
  const run = await readRun(sent.run);
  if (!isFollowed(sent.approval)) return false;
  const later = run.timeline.decisions.slice(sent.known);
  if (later.some((recorded) => isOwn(recorded, sent))) {
    recordedAsOwn.add(sent.approval);
    forgetDraft(sent.approval);
    follow({ ...sent, lastSeen: run.status });
    reportOutcome(sent, run);
    return true;
  }
  const mayReopen = run.status === "running" && sent.isShared && !sent.refusal;
  if (run.approval !== sent.approval && !mayReopen)
    complain(sent, `Your ${sent.noun} did not count. ${settledBy(run, sent.approval)} ${standing(run)}`);
  else if (sent.refusal) complain(sent, `Not sent: ${sent.refusal}`);
  else warn(sent, `No answer came, and your ${sent.noun} is not recorded so far. It is safe to send it again.`);
  return false;
}

async function checkOrSay(sent) {
  try {
    return await check(sent);
  } catch (error) {
    if (!isFollowed(sent.approval)) return false;
    if (sent.refusal) complain(sent, `Not sent: ${sent.refusal}`);
    else if (error instanceof Refusal) complain(sent, `What came of your ${sent.noun} cannot be read: ${error.message}`);
    else warn(sent, `The server cannot be reached, so what came of your ${sent.noun} is not known yet.`);
    return false;
  }
}

// A run that waits for its client may do so for days, so it is read again only once it has moved.
async function hasMoved(sent) {
  return sent.lastSeen !== "waiting" || (await api(`runs/${sent.run}`).catch(() => ({}))).status !== "waiting";
}

export async function checkFollowed() {
  for (const sent of Object.values(followed())) {
    if (!sent.problem && !isSending(sent.approval) && (await hasMoved(sent))) await checkOrSay(sent);
  }
}

export function recallProblems() {
  for (const sent of Object.values(followed())) if (sent.problem) complain(sent, sent.problem);
}

// Gives whether the decision is known to have counted.
export async function send(run, decision, caller) {
  const calls = askedCalls(run);
  const { approve, ...body } = decision;
  const sent = {
    ...subjectOf(run), approval: run.approval, caller, essence: essence(decision), noun: approve ? "approval" : "refusal",
    known: run.timeline.decisions.length, first: calls[0].index, isShared: calls.some((call) => call.approvers),
  };
  for (const earlier of Object.values(followed())) if (earlier.run === sent.run) stopFollowing(earlier);
  follow(sent);
  underWay.add(sent.approval);
  tell(sent, "Sending…", "busy");
  try {
    await api(`approvals/${sent.approval}/${approve ? "approve" : "reject"}`, { body: { ...body, wait: false } });
  } catch (error) {
    if (error instanceof Refusal) sent.refusal = error.message;
  }
  const counted = await checkOrSay(sent);
  underWay.delete(sent.approval);
  return counted;
}
