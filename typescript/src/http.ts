/** Requests, their retries, and server-sent events. */

import type { Failure } from "./types.js";

const TRIES = 4;
const FIRST_PAUSE_MS = 250;

/** A request that the server refused. A plan that fails is a report, not an error. */
export class BactrianError extends Error {
  override name = "BactrianError";

  constructor(
    readonly status: number,
    readonly kind: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Request {
  path: string;
  token: string;
  /** With one it is a POST. */
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** It must not be sent again once the server may have acted on it. */
  once?: boolean;
}

export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener("abort", end);
  });
}

async function refusal(response: Response): Promise<BactrianError> {
  const body = (await response.json().catch(() => null)) as { error?: Failure } | null;
  const message = body?.error?.message ?? `HTTP ${String(response.status)}`;
  return new BactrianError(response.status, body?.error?.kind ?? "http", message);
}

function mayPass(error: unknown, once: boolean): boolean {
  if (!(error instanceof BactrianError)) return !once;
  return error.status === 429 || (!once && [502, 503, 504].includes(error.status));
}

export async function send(url: string, fetcher: typeof fetch, request: Request): Promise<Response> {
  const { path, token, body, headers, signal, once = false } = request;
  const options: RequestInit = {
    method: body ? "POST" : "GET",
    headers: { ...headers, Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    redirect: "error",
    signal,
  };
  for (let tries = 1; ; tries++) {
    try {
      const response = await fetcher(url + path, options);
      if (!response.ok) throw await refusal(response);
      return response;
    } catch (error) {
      if (signal?.aborted || tries === TRIES || !mayPass(error, once)) throw error;
    }
    await pause(FIRST_PAUSE_MS * 2 ** tries * (1 - Math.random() / 2), signal);
  }
}

/**
 * The server writes each event's data on one line, so no general parser of server-sent events is needed.
 * A stream that breaks simply ends.
 */
export async function* events(body: ReadableStream<BufferSource>): AsyncGenerator<{ name: string; data: unknown }> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unended = "";
  let name = "";
  try {
    for (;;) {
      const chunk = await reader.read().catch(() => undefined);
      if (!chunk || chunk.done) return;
      const [first = "", ...others] = chunk.value.split("\n");
      const lines = [unended + first, ...others];
      unended = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("event: ")) name = line.slice("event: ".length);
        if (line.startsWith("data: ")) yield { name, data: JSON.parse(line.slice("data: ".length)) };
      }
    }
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}
