/** Takes one run as far as it can go without a person, running the caller's tools on the way. */

import { BactrianError, events, pause, type Request } from "./http.js";
import { perform, type Outcome, type Tool } from "./tool.js";
import type { Pending, Report, RunEvent } from "./types.js";

const FIRST_POLL_MS = 50;
const LAST_POLL_MS = 2000;

export interface DriveOptions {
  /** Is told of each event in order, and awaited. If it throws, the run is cancelled. */
  onEvent?: (event: RunEvent) => unknown;
  /** Cancels the run. */
  signal?: AbortSignal;
  /** The W3C trace context to join. */
  traceparent?: string;
  secrets?: Record<string, string>;
}

export interface Connection {
  send: (request: Omit<Request, "token"> & { token?: string }) => Promise<Response>;
  tools: ReadonlyMap<string, Tool>;
}

export function runPath(run: string, rest = ""): string {
  return `/v1/runs/${encodeURIComponent(run)}${rest}`;
}

function hasStatus(error: unknown, ...statuses: number[]): error is BactrianError {
  return error instanceof BactrianError && statuses.includes(error.status);
}

export class Drive {
  #run: string | undefined;
  #told = ""; // of the answer
  #watchFailed = false;
  /** Until the server has named the run, there would be nothing to cancel, so only then is the signal heeded. */
  #signal: AbortSignal | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly options: DriveOptions,
  ) {}

  #name(run: string): void {
    this.#run = run;
    this.#signal = this.options.signal;
    this.#signal?.throwIfAborted();
  }

  async #tell(event: RunEvent): Promise<void> {
    if (event.kind === "text") this.#told += event.body.text;
    if (event.kind === "retract") this.#told = "";
    try {
      await this.options.onEvent?.(event);
    } catch (error) {
      this.#watchFailed = true;
      throw error;
    }
  }

  async fetch(run: string): Promise<Report> {
    this.#name(run);
    return (await (await this.connection.send({ path: runPath(run), signal: this.#signal })).json()) as Report;
  }

  /** Makes a request that carries the run on. It is always streamed, so that no timeout cuts a long run short. */
  async post(request: Omit<Request, "token"> & { token?: string }): Promise<Report> {
    const { traceparent, secrets, signal } = this.options;
    const response = await this.connection.send({
      ...request,
      body: { ...request.body, secrets, stream: true },
      headers: { ...request.headers, ...(traceparent && { traceparent }) },
    });
    const run = response.headers.get("Bactrian-Run");
    if (!run || !response.body) return (await response.json()) as Report;
    this.#run = run;
    for await (const { name, data } of events(response.body.pipeThrough(new TransformStream(), { signal }))) {
      if (name === "report") return data as Report;
      await this.#tell(data as RunEvent);
    }
    return this.fetch(run); // the stream broke, and the run goes on without it
  }

  async giveOutcome(run: string, call: Pending, outcome: Outcome): Promise<Report> {
    try {
      return await this.post({ path: runPath(run, "/outcome"), body: { key: call.key, outcome } });
    } catch (error) {
      if (!hasStatus(error, 400, 413) || !("value" in outcome)) throw error;
      const failure = `it ran, but the server refused its result: ${error.message}`;
      return this.giveOutcome(run, call, { failure, doubt: true });
    }
  }

  /** Of the processes that find a call with an effect waiting, only one may run it. */
  async #claim(run: string, call: Pending): Promise<boolean> {
    const [random = 0n] = crypto.getRandomValues(new BigUint64Array(1));
    const claimant = Number(random % BigInt(Number.MAX_SAFE_INTEGER)) + 1;
    try {
      await (await this.connection.send({ path: runPath(run, "/claim"), body: { key: call.key, claimant } })).text();
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw error;
    }
  }

  /** Gives nothing unless the run waits for a call that is this process's to make. */
  async #serve({ run, user, status, pending }: Report): Promise<Report | undefined> {
    const tool = pending && status === "waiting" ? this.connection.tools.get(pending.tool) : undefined;
    if (!pending || !tool) return undefined;
    if (tool.spec.effect !== "read" && !(await this.#claim(run, pending))) return undefined;
    const outcome = await perform(tool, pending, { key: pending.key, run, user, signal: this.#signal });
    return this.giveOutcome(run, pending, outcome).catch((error: unknown) => {
      if (hasStatus(error, 409)) return this.fetch(run); // another process has the run just now
      throw error;
    });
  }

  /** Whatever became of the streams, the text that was told ends as the result. */
  async #finish(report: Report): Promise<void> {
    const { run, result } = report;
    const whole = typeof result === "string" ? result : "";
    if (!whole.startsWith(this.#told)) await this.#tell({ kind: "retract", run, body: {} });
    if (whole !== this.#told) await this.#tell({ kind: "text", run, body: { text: whole.slice(this.#told.length) } });
    await this.#tell({ kind: "report", run, body: report });
  }

  async #follow(report: Report, throughWaits: boolean): Promise<Report> {
    for (let pauseMs = FIRST_POLL_MS; ; ) {
      this.#name(report.run);
      const served = await this.#serve(report);
      if (served) {
        report = served;
        pauseMs = FIRST_POLL_MS;
        continue;
      }
      if (report.status !== "running" && !(throughWaits && report.status === "waiting")) break;
      await pause(pauseMs, this.#signal);
      pauseMs = Math.min(2 * pauseMs, LAST_POLL_MS);
      report = await this.fetch(report.run);
    }
    await this.#finish(report);
    return report;
  }

  /** `first` gives the run's present report. */
  async from(first: () => Promise<Report>, throughWaits = false): Promise<Report> {
    this.options.signal?.throwIfAborted();
    try {
      return await this.#follow(await first(), throughWaits);
    } catch (error) {
      if (this.#run && (this.#watchFailed || this.options.signal?.aborted))
        await this.connection.send({ path: runPath(this.#run, "/cancel"), body: {} }).catch(() => undefined);
      throw error;
    }
  }
}
