// The run on the screen. A decision names the approval that is shown, and only the person puts a call there.

import { api, readRun } from "./api.js";
import { cards, choiceOf, draftDecision, forgetDraft, hasCorrections, restoreDraft, saveDraft } from "./draft.js";
import { tell } from "./notices.js";
import { listed, markCurrent, movesOn, refreshQueue, runAbove, runBelow } from "./queue.js";
import { hasEnded, hasExpired, standing } from "./report.js";
import { runView } from "./run.js";
import { isAccountedFor, isSending, send, settledBy, subjectOf } from "./sending.js";
import { byId, fill } from "./text.js";

let shown = null; // {run, deciding, above}, where `above` is the run that was listed before it when it was opened
let openings = 0; // counts them, so that what was begun under one does nothing under the next

const count = (choice) => cards().filter((card) => choiceOf(card) === choice).length;
// An approval that has expired can still be refused.
const needsRenewal = () => hasExpired(shown.run) && count("refuse") < cards().length;

function sendLabel() {
  if (isSending(shown.run.approval)) return "Sending…";
  if (needsRenewal()) return "Expired: ask again";
  if (count(undefined)) return `${count(undefined)} left to decide`;
  const parts = ["accept", "done", "refuse"].filter(count).map((choice) => `${choice} ${count(choice)}`);
  return `Send: ${parts.join(", ")}${count("accept") && hasCorrections() ? ", as corrected" : ""}`;
}

export function drawDecision() {
  byId("decision").hidden = !shown?.deciding;
  if (!shown?.deciding) return;
  byId("accept-all").hidden = byId("refuse-all").hidden = cards().length < 2;
  byId("send").disabled = isSending(shown.run.approval) || (!needsRenewal() && count(undefined) > 0);
  byId("send").textContent = sendLabel();
}

function draw(state) {
  shown = state;
  fill(byId("run"), state && runView(state.run, state.deciding));
  if (state?.deciding) restoreDraft(state.run.approval);
  markCurrent(state?.run.run);
  drawDecision();
}

// Shows the run that the address names.
export async function openRun() {
  const id = location.hash.slice(1);
  const opening = ++openings;
  const above = runAbove(id);
  const namesRun = /^[\w-]+$/.test(id);
  document.body.classList.toggle("showing", namesRun);
  draw(null);
  if (!namesRun) return;
  try {
    const run = await readRun(id);
    if (opening !== openings) return;
    draw({ run, deciding: Boolean(run.approval), above });
    (cards()[0] ?? document.querySelector("#run h2")).focus({ preventScroll: true });
    scrollTo(0, 0);
  } catch (error) {
    if (opening === openings) tell(null, `Cannot show that run: ${error.message}`, "problem");
  }
}

export function closeRun() {
  openings++;
  draw(null);
}

export function goTo(run) {
  history.replaceState(null, "", `#${run}`);
  return openRun();
}

const progressOf = (run) => JSON.stringify([run.status, run.approval, run.timeline, run.calls.length]);

function mayHaveChanged({ run }) {
  const isShared = run.calls.some((call) => call.approvers);
  return !hasEnded(run) && (isShared || !run.approval || listed(run.run)?.approval !== run.approval);
}

// Brings the run up to date. Once its approval has gone, it is only shown as a record.
export async function refreshRun() {
  const before = shown;
  drawDecision();
  if (!before || !mayHaveChanged(before)) return;
  const { approval } = before.run;
  const run = await readRun(before.run.run);
  if (shown !== before || isSending(approval) || progressOf(run) === progressOf(before.run)) return;
  const isBeingCounted = before.deciding && run.status === "running" && before.run.calls.some((call) => call.approvers);
  if (isBeingCounted && !before.wasBeingCounted) {
    before.wasBeingCounted = true;
    return;
  }
  const deciding = before.deciding && run.approval === approval;
  if (before.deciding && !deciding && !before.wasSent && !isAccountedFor(approval)) {
    const unsent = count(undefined) < cards().length ? " What you had chosen did not count." : "";
    tell(subjectOf(before.run), `This was settled elsewhere. ${settledBy(run, approval)}${unsent} ${standing(run)}`, "problem");
    forgetDraft(approval);
  }
  draw({ run, deciding, above: before.above });
}

async function renew({ run }) {
  const subject = subjectOf(run);
  try {
    await api(`runs/${run.run}/resume`, { body: {} });
    tell(subject, "It had expired, so nothing was decided. It is waiting for another decision.", "settled");
  } catch (error) {
    tell(subject, `It could not be asked again: ${error.message}`, "problem");
  }
  if (shown?.run.run === run.run) await openRun();
}

// To the run below, or else to the one that was above. Never to one that has only just come.
async function moveOn(from, opening) {
  const [below] = await Promise.all([runBelow(from.run.run), refreshQueue()]);
  const next = below ?? listed(from.above)?.run;
  if (opening === openings && next && movesOn()) await goTo(next);
}

export async function sendDecision(caller) {
  const [from, opening] = [shown, openings];
  if (!from?.deciding || byId("send").disabled) return;
  if (needsRenewal()) return renew(from);
  let decision;
  try {
    decision = draftDecision(from.run);
  } catch (error) {
    return tell(subjectOf(from.run), `Not sent: ${error.message}`, "problem");
  }
  from.wasSent = true;
  const sending = send(from.run, decision, caller);
  drawDecision();
  const counted = await sending;
  try {
    // A correction may be put to the person again, so its run stays.
    if (counted && !decision.set?.length) await moveOn(from, opening);
    else await refreshQueue();
    await refreshRun();
  } catch {
    drawDecision(); // the next poll says that the page is not up to date
  }
}

export function noteChange() {
  if (shown?.deciding) saveDraft(shown.run.approval);
  drawDecision();
}

export function choose(chosen, value) {
  for (const card of chosen) {
    const option = card.querySelector(`[value=${value}]`);
    if (option) option.checked = true;
  }
  noteChange();
}

export async function stepRun(down) {
  const run = down ? await runBelow(shown?.run.run) : runAbove(shown?.run.run);
  if (run) location.hash = run;
}
