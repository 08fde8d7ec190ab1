// The list of runs: those that wait for a person, or all that ever did. The server searches and counts.

import { api } from "./api.js";
import { hasExpired, userOf } from "./report.js";
import { ago, byId, data, element } from "./text.js";

const PAGE = 50;
const LARGEST_PAGE = 500;
const TYPING_MS = 80;

let runs = [];
let wanted = PAGE;
let current = null;
let latest = 0; // the number of the last refresh, so that a slower, earlier one is dropped

const isHistory = () => sessionStorage.list === "history";
const search = () => sessionStorage.search ?? "";

function readPage(parameters) {
  const filter = { [isHistory() ? "asked" : "asking"]: true, search: search(), detail: "brief" };
  return api(`runs?${new URLSearchParams({ ...filter, ...parameters })}`);
}

function badge({ outline, approval, status, ...report }) {
  if (approval && outline.in_doubt) return element("span", { class: "badge bad" }, "in doubt");
  if (hasExpired({ approval, ...report })) return element("span", { class: "badge" }, "expired");
  if (outline.failed?.length) return element("span", { class: "badge bad" }, "a call failed");
  return isHistory() && element("span", { class: `badge${status === "failed" ? " bad" : ""}` }, status);
}

function itemView(report) {
  const { awaiting, decided = [], tools, decided_by: deciders } = report.outline;
  const names = [awaiting, decided, tools].find((list) => list.length > 0) ?? [];
  return element("li", { "data-run": report.run }, element("a", { href: `#${report.run}` },
    element("span", {}, element("strong", {}, data(names.join(", "))), " ", badge(report)),
    element("span", { class: "quiet" }, data(userOf(report)), ` · ${ago(report.created)}`),
    isHistory() && deciders.length > 0 && element("span", { class: "quiet" }, "decided by ", data(deciders.join(", ")))));
}

// Items that have not changed stay as they are, so that the keyboard's focus does too.
function drawItems() {
  const list = byId("queue");
  const old = new Map([...list.children].map((item) => [item.dataset.run + item.textContent, item]));
  const items = new Set(runs.map(itemView).map((item) => old.get(item.dataset.run + item.textContent) ?? item));
  for (const item of old.values()) if (!items.has(item)) item.remove();
  [...items].forEach((item, index) => {
    if (list.children[index] !== item) list.insertBefore(item, list.children[index] ?? null);
    item.firstChild.ariaCurrent = item.dataset.run === current ? "true" : null;
  });
}

function title(count) {
  const number = count.toLocaleString("en");
  if (search()) return `${isHistory() ? "History" : "Waiting"}: ${number} found`;
  if (isHistory()) return `History (${number})`;
  return count ? `Waiting (${number})` : "Nothing is waiting";
}

export async function refreshQueue() {
  const number = ++latest;
  const first = await readPage({ limit: Math.min(wanted, LARGEST_PAGE), count: true });
  let { runs: found, next } = first;
  while (next && found.length < wanted) {
    const page = await readPage({ limit: Math.min(wanted - found.length, LARGEST_PAGE), before: next });
    [found, next] = [[...found, ...page.runs], page.next];
  }
  if (number !== latest) return;
  runs = found;
  byId("more").hidden = !next;
  byId("queue-title").textContent = title(first.count);
  if (!isHistory() && !search()) document.title = `${first.count ? `(${first.count}) ` : ""}Bactrian approvals`;
  drawItems();
}

export function markCurrent(run) {
  current = run;
  drawItems();
}

export function clearQueue() {
  latest++;
  runs = [];
  byId("queue-title").textContent = "";
  document.title = "Bactrian approvals";
  drawItems();
}

export const listed = (run) => runs.find((report) => report.run === run);
export const firstWaiting = () => (isHistory() ? undefined : runs[0]?.run);
export const runAbove = (run) => runs[runs.indexOf(listed(run)) - 1]?.run;

// The one that follows in the list as it is searched, whether or not that has been loaded.
export async function runBelow(run) {
  return run ? (await readPage({ limit: 1, before: run })).runs[0]?.run : runs[0]?.run;
}

export const movesOn = () => !isHistory();

export function drawFilter() {
  byId("show-waiting").ariaPressed = String(!isHistory());
  byId("show-history").ariaPressed = String(isHistory());
  byId("search").value = search();
}

// `refresh` is called whenever the person asks for another list.
export function watchFilter(refresh) {
  let typing;
  const change = (key, value) => {
    sessionStorage[key] = value;
    wanted = PAGE;
    latest++;
  };
  for (const list of ["waiting", "history"]) {
    byId(`show-${list}`).addEventListener("click", () => {
      change("list", list);
      drawFilter();
      refresh();
    });
  }
  byId("search").addEventListener("input", ({ target }) => {
    change("search", target.value.trim());
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_MS);
  });
  byId("more").addEventListener("click", () => {
    wanted += PAGE;
    refresh();
  });
}
