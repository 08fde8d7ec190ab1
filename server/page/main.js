// The page's behaviour. A decision names the approval that is on the screen, and only the person changes what
// is on the screen. The token goes in a header, never a cookie, so no other site can make a request with it.

import { askedCalls, data, hasExpired, outcome, queueItem, runView } from "./view.js";

const POLL_MS = 1500;
const PAGE = 50;

const byId = (id) => document.getElementById(id);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const cards =  () => [...document.querySelectorAll(".call")];
const choiceOf = (card) => card.querySelector(":checked")?.value;

let queue = [];
let queueLength = PAGE;
let shown = null;
let sending = false;

async function request(path, body) {
  const response = await fetch(`v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${sessionStorage.token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  if (response.ok) return response;
  if (response.status === 401) signOut("That token was not accepted.");
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error?.message ?? `the server answered ${response.status}`);
}

const api = async (path, body) => (await request(path, body)).json();
const tell = (text) => byId("notice").replaceChildren(...(text ? [data(text)] : []));

function showDesk() {
  const signedIn = Boolean(sessionStorage.token);
  byId("desk").hidden = byId("sign-out").hidden = !signedIn;
  byId("sign-in").hidden = signedIn;
  if (!signedIn) byId("token").focus();
}

function signOut(problem) {
  sessionStorage.clear();
  queue = [];
  drawQueue();
  drawRun(null);
  byId("sign-in-problem").textContent = problem;
  showDesk();
}

// Items that have not changed stay as they are, so that the keyboard's focus does too.
function drawQueue() {
  const list = byId("queue");
  const old = new Map([...list.children].map((item) => [item.dataset.run + item.textContent, item]));
  const items = queue.map(queueItem).map((item) => old.get(item.dataset.run + item.textContent) ?? item);
  for (const item of old.values()) if (!items.includes(item)) item.remove();
  items.forEach((item, index) => {
    if (list.children[index] !== item) list.insertBefore(item, list.children[index] ?? null);
    item.firstChild.ariaCurrent = item.dataset.run === shown?.run ? "true" : null;
  });
  byId("queue-title").textContent = queue.length ? `Waiting (${queue.length})` : "Nothing is waiting";
  document.title = `${queue.length ? `(${queue.length}) ` : ""}Bactrian approvals`;
}

async function refreshQueue() {
  const found = [];
  let next = null;
  for (let read = 0; read < queueLength && (read === 0 || next); read += PAGE) {
    const page = await api(`runs?asking=true&status=waiting&limit=${PAGE}${next ? `&before=${next}` : ""}`);
    found.push(...page.runs);
    next = page.next;
  }
  queue = found;
  byId("more").hidden = !next;
  drawQueue();
}

async function noticeIfDecided() {
  const watched = shown;
  if (!watched?.approval || queue.some((report) => report.approval === watched.approval)) return;
  const now = await api(`runs/${watched.run}`);
  if (shown !== watched || sending || now.approval === watched.approval) return;
  shown = { ...watched, approval: null };
  tell(`This was settled elsewhere. ${outcome(now)}`);
  drawDecision();
}

async function poll() {
  if (!sessionStorage.token) return;
  try {
    await refreshQueue();
    await noticeIfDecided();
    byId("connection").textContent = "";
  } catch (error) {
    byId("connection").textContent = sessionStorage.token ? `Not up to date: ${error.message}` : "";
  }
}

function drawDecision() {
  const choices = cards().map(choiceOf);
  const count = (value) => choices.filter((choice) => choice === value).length;
  const expired = Boolean(shown) && hasExpired(shown);
  const parts = ["accept", "done", "refuse"].map((value) => count(value) && `${value} ${count(value)}`);
  byId("decision").hidden = !shown?.approval;
  byId("accept-all").hidden = byId("refuse-all").hidden = choices.length < 2 || expired;
  byId("send").disabled = sending || (!expired && count(undefined) > 0);
  if (expired) byId("send").textContent = "Expired: ask again";
  else if (count(undefined)) byId("send").textContent = `${count(undefined)} left to decide`;
  else byId("send").textContent = `Send: ${parts.filter(Boolean).join(", ")}`;
}

function drawRun(run, svg) {
  shown = run;
  byId("run").replaceChildren(...(run ? runView(run, svg) : []));
  document.body.classList.toggle("showing", Boolean(run));
  drawDecision();
  drawQueue();
  (cards()[0] ?? document.querySelector("#run h2"))?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function openRun() {
  const id = location.hash.slice(1);
  drawRun(null);
  if (!/^[\w-]+$/.test(id) || !sessionStorage.token) return;
  try {
    const picture = request(`runs/${id}/graph`).then((response) => response.text()).catch(() => null);
    const [run, svg] = await Promise.all([api(`runs/${id}/details`), picture]);
    if (location.hash === `#${id}`) drawRun(run, svg);
  } catch (error) {
    tell(`Cannot show that run: ${error.message}`);
  }
}

function decide(run) {
  if (hasExpired(run)) return api(`runs/${run.run}/resume`, { wait: false });
  const refuse = cards().filter((card) => choiceOf(card) === "refuse").map((card) => Number(card.dataset.index));
  const by = sessionStorage.name || undefined;
  if (refuse.length === askedCalls(run).length) return api(`approvals/${run.approval}/reject`, { by, wait: false });
  const done = cards().some((card) => choiceOf(card) === "done");
  return api(`approvals/${run.approval}/approve`, { by, refuse, done, wait: false });
}

// Reports how a decided run goes on, until something else is said.
async function follow(report) {
  for (let pause = 100; ; pause = Math.min(pause * 2, POLL_MS)) {
    tell(`Sent for run ${report.run}. ${outcome(report)}`);
    const said = byId("notice").firstChild;
    if (report.status !== "running") return;
    await sleep(pause);
    report = await api(`runs/${report.run}`).catch(() => report);
    if (!said.isConnected || !sessionStorage.token) return;
  }
}

async function send() {
  if (!shown?.approval || byId("send").disabled) return;
  const run = shown;
  sending = true;
  drawDecision();
  try {
    follow(await decide(run));
    await poll();
    if (shown === run) {
      history.replaceState(null, "", `#${queue[0]?.run ?? ""}`);
      await openRun();
    }
  } catch (error) {
    tell(`Not sent: ${error.message}`);
  }
  sending = false;
  drawDecision();
}

function choose(chosen, value) {
  for (const card of chosen) card.querySelector(`[value=${value}]`).checked = true;
  drawDecision();
}

const focusedCard = () => document.activeElement.closest(".call");
const stepCall = (by) => cards()[focusedCard() ? cards().indexOf(focusedCard()) + by : 0]?.focus();

function stepRun(by) {
  const report = queue[Math.max(0, queue.findIndex(({ run }) => run === shown?.run) + by)];
  if (report) location.hash = report.run;
}

function chooseFocused(value) {
  if (!focusedCard()) return;
  choose([focusedCard()], value);
  stepCall(1);
}

const KEYS = {
  j: () => stepCall(1), k: () => stepCall(-1), n: () => stepRun(1), p: () => stepRun(-1),
  a: () => chooseFocused("accept"), r: () => chooseFocused("refuse"),
};

// A key that is held down decides nothing.
addEventListener("keydown", (event) => {
  if (byId("desk").hidden || event.repeat || event.altKey) return;
  if (!event.ctrlKey && !event.metaKey) KEYS[event.key]?.();
  else if (event.key === "Enter") send();
});
addEventListener("hashchange", () => {
  tell("");
  openRun();
});
byId("run").addEventListener("change", drawDecision);
byId("accept-all").addEventListener("click", () => choose(cards(), "accept"));
byId("refuse-all").addEventListener("click", () => choose(cards(), "refuse"));
byId("send").addEventListener("click", send);
byId("sign-out").addEventListener("click", () => signOut(""));
byId("more").addEventListener("click", () => {
  queueLength += PAGE;
  poll();
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.token = byId("token").value.trim();
  sessionStorage.name = byId("name").value.trim();
  byId("token").value = "";
  start();
});

async function start() {
  showDesk();
  await poll();
  if (!location.hash && queue.length) history.replaceState(null, "", `#${queue[0].run}`);
  await openRun();
}

await start();
for (;;) {
  await sleep(POLL_MS);
  await poll();
}
