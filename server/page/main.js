// Signing in and out, the keyboard, and keeping the page up to date.

import { api, Refusal } from "./api.js";
import { choose, closeRun, goTo, noteChange, openRun, refreshRun, sendDecision, stepRun } from "./desk.js";
import { cards } from "./draft.js";
import { clearNotices } from "./notices.js";
import { clearQueue, drawFilter, firstWaiting, refreshQueue, watchFilter } from "./queue.js";
import { checkFollowed, recallProblems } from "./sending.js";
import { byId, data, fill } from "./text.js";

const POLL_MS = 1500;
const NARROW = "(max-width: 45rem)"; // as in the style sheet

let caller = null;

function drawCaller() {
  byId("desk").hidden = !caller;
  byId("sign-in").hidden = Boolean(caller);
  byId("sign-out").hidden = !caller || !localStorage.token;
  fill(byId("person"), caller && data(caller.person ?? "A shared token"));
  if (!caller) byId("token").focus();
}

// Nothing of one person's is left for the next.
function clearDesk() {
  caller = null;
  sessionStorage.clear();
  clearNotices();
  clearQueue();
  closeRun();
  byId("connection").textContent = "";
}

function signOut(problem) {
  localStorage.removeItem("token");
  clearDesk();
  byId("sign-in-problem").textContent = problem;
  drawCaller();
}

async function keepUp(step) {
  if (!caller) return;
  try {
    await step();
    byId("connection").textContent = "";
  } catch (error) {
    if (error.status === 401 && localStorage.token) signOut("That token is no longer accepted.");
    else if (caller) byId("connection").textContent = `Not up to date: ${error.message}`;
  }
}

// Gives the caller, or throws with what the person should be told.
async function identify(token) {
  if (token && !/^[ -~]+$/.test(token)) throw new Refusal(401, "That token was not accepted.");
  let found;
  try {
    found = await api("caller", { token });
  } catch (error) {
    if (error.status === 401) throw new Refusal(401, token ? "That token was not accepted." : "");
    throw error;
  }
  if (found.may_decide) return found;
  throw new Refusal(403, "That token cannot decide. Use one with the scope “approvals”, such as BACTRIAN_APPROVER_TOKEN.");
}

// With no token, it finds out whether a sign-in proxy vouches for the person.
async function signIn(token) {
  try {
    const found = await identify(token);
    const identity = JSON.stringify(found);
    if (sessionStorage.identity !== identity) clearDesk();
    sessionStorage.identity = identity;
    caller = found;
  } catch (error) {
    if (error instanceof Refusal) return signOut(error.message);
    byId("sign-in-problem").textContent = `The server cannot be reached: ${error.message}`;
    return drawCaller();
  }
  if (token) localStorage.token = token;
  byId("sign-in-problem").textContent = "";
  drawCaller();
  drawFilter();
  recallProblems();
  await keepUp(refreshQueue);
  // A phone has room for the list or a run, and starts with the list.
  const first = location.hash.length > 1 || matchMedia(NARROW).matches ? null : firstWaiting();
  return first ? goTo(first) : openRun();
}

const focusedCard = () => document.activeElement.closest(".call");
const stepCall = (by) => cards()[focusedCard() ? cards().indexOf(focusedCard()) + by : 0]?.focus();

function chooseFocused(value) {
  if (!focusedCard()) return;
  choose([focusedCard()], value);
  stepCall(1);
}

const KEYS = {
  j: () => stepCall(1), k: () => stepCall(-1),
  n: () => keepUp(() => stepRun(true)), p: () => keepUp(() => stepRun(false)),
  a: () => chooseFocused("accept"), r: () => chooseFocused("refuse"),
};

// A key that is held down decides nothing, and nor does typing.
addEventListener("keydown", (event) => {
  if (!caller || event.repeat || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter") sendDecision(caller);
  } else if (!event.target.matches("textarea, #search, #reason")) {
    KEYS[event.key]?.();
  }
});
addEventListener("hashchange", () => caller && openRun());
// A link to the run that is open changes no address, and must still show what it asks now.
addEventListener("click", ({ target }) => {
  if (caller && location.hash && target.closest("a")?.hash === location.hash) openRun();
});
// Another tab has signed in or out.
addEventListener("storage", ({ key }) => key === "token" && signIn(localStorage.token));
byId("work").addEventListener("input", noteChange);
byId("accept-all").addEventListener("click", () => choose(cards(), "accept"));
byId("refuse-all").addEventListener("click", () => choose(cards(), "refuse"));
byId("send").addEventListener("click", () => sendDecision(caller));
byId("sign-out").addEventListener("click", () => {
  history.replaceState(null, "", location.pathname);
  signOut("");
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const token = byId("token").value.trim();
  byId("token").value = "";
  signIn(token);
});
watchFilter(() => keepUp(refreshQueue));

await signIn(localStorage.token);
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await keepUp(async () => {
    await checkFollowed();
    await refreshQueue();
    await refreshRun();
  });
}
