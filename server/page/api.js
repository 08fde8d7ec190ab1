// Requests to the server. The token goes in a header, never a cookie, so no other site can make a request with it.
// Behind a sign-in proxy the page has no token: the proxy adds its own.

const PATIENCE_MS = 10000;

// The server said no, so nothing was done. Any other error leaves that open.
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// A whole number that a double would round keeps its digits.
export function parseExactly(text) {
  return JSON.parse(text, (_, value, context) =>
    context?.source && Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value);
}

export async function request(path, { body, token = localStorage.token } = {}) {
  const response = await fetch(`v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(body ? PATIENCE_MS : 6 * PATIENCE_MS),
  });
  if (response.ok) return response.text();
  const refusal = await response.json().catch(() => null);
  const message = refusal?.error?.message ?? `the server answered ${response.status}`;
  throw response.status < 500 ? new Refusal(response.status, message) : new Error(message);
}

export const api = async (path, options) => parseExactly(await request(path, options));

// The details and the timeline, which agree on what has been decided.
export async function readRun(id) {
  const run = await api(`runs/${id}/details`);
  const timeline = await api(`runs/${id}/timeline`);
  const mayBeStale = timeline.decisions.some(({ approval }) => approval === run.approval);
  return { ...(mayBeStale ? await api(`runs/${id}/details`) : run), timeline };
}
