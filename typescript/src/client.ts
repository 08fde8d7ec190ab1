/** A client for `bactrian serve`. */

import { Drive, runPath, type Connection, type DriveOptions } from "./drive.js";
import { send } from "./http.js";
import type { Tool } from "./tool.js";
import type { Decision, Filter, Job, Json, Page, Report, RunEvent } from "./types.js";

export type { DriveOptions };

export interface ClientOptions {
  /** The default is http://127.0.0.1:8420. */
  url?: string;
  token: string;
  /** For `approve` and `reject`, if `token` cannot decide. */
  approverToken?: string;
  /** By name. They run in this process, beside the server's own. */
  tools?: Record<string, Tool>;
  /** For each run that has none of its own. */
  instructions?: string;
  fetch?: typeof fetch;
}

export interface RunOptions extends Job, DriveOptions {
  /** A second run with the same key is the first one again. */
  idempotencyKey?: string;
}

export class Bactrian {
  readonly #options: ClientOptions;
  readonly #connection: Connection;

  constructor(options: ClientOptions) {
    if (!options.token) throw new TypeError("a token is needed, such as the server's BACTRIAN_TOKEN");
    const url = new URL(options.url ?? "http://127.0.0.1:8420").href.replace(/\/$/, "");
    this.#options = options;
    this.#connection = {
      send: (request) => send(url, options.fetch ?? fetch, { ...request, token: request.token ?? options.token }),
      tools: new Map(Object.entries(options.tools ?? {})),
    };
  }

  #start(work: { request: string } | { plan: string }, options: RunOptions): Promise<Report> {
    const { onEvent, signal, traceparent, secrets, idempotencyKey = crypto.randomUUID(), ...job } = options;
    const drive = new Drive(this.#connection, { onEvent, signal, traceparent, secrets });
    const tools = [...this.#connection.tools].map(([name, { spec }]) => ({ ...spec, name }));
    const body = { instructions: this.#options.instructions, ...job, ...work, caller_tools: tools };
    return drive.from(() => drive.post({ path: "/v1/runs", body, headers: { "Idempotency-Key": idempotencyKey } }));
  }

  /** Plans the request, and runs the plan until it ends or waits. */
  run(request: string, options: RunOptions = {}): Promise<Report> {
    return this.#start({ request }, options);
  }

  /** Runs a saved plan. */
  exec(plan: string, options: RunOptions = {}): Promise<Report> {
    return this.#start({ plan }, options);
  }

  /** The events of `run`, of which the last is its report. Leaving the loop early cancels the run. */
  async *stream(request: string, options: Omit<RunOptions, "onEvent"> = {}): AsyncGenerator<RunEvent> {
    const leaving = new AbortController();
    const signal = AbortSignal.any(options.signal ? [options.signal, leaving.signal] : [leaving.signal]);
    const queued: RunEvent[] = [];
    let wake = (): void => undefined;
    const onEvent = (event: RunEvent): void => {
      queued.push(event);
      wake();
    };
    const running = this.run(request, { ...options, signal, onEvent });
    const settled = running.catch(() => undefined);
    try {
      for (;;) {
        if (queued.length === 0) await Promise.race([running, new Promise<void>((resolve) => (wake = resolve))]);
        for (const event of queued.splice(0)) {
          yield event;
          if (event.kind === "report") return;
        }
      }
    } finally {
      leaving.abort();
      await settled;
    }
  }

  #decide(verb: string, approval: string, options: Decision & DriveOptions): Promise<Report> {
    const { onEvent, signal, traceparent, secrets, ...body } = options;
    const drive = new Drive(this.#connection, { onEvent, signal, traceparent, secrets });
    const path = `/v1/approvals/${encodeURIComponent(approval)}/${verb}`;
    return drive.from(() => drive.post({ path, body, token: this.#options.approverToken, once: true }));
  }

  /** Accepts what a run waits on, and carries on. */
  approve(approval: string, options: Decision & DriveOptions = {}): Promise<Report> {
    return this.#decide("approve", approval, options);
  }

  reject(approval: string, options: Pick<Decision, "reason" | "by"> & DriveOptions = {}): Promise<Report> {
    return this.#decide("reject", approval, options);
  }

  /** Follows a run to its end, through decisions that people make elsewhere, and runs its calls here. */
  wait(run: string, options: DriveOptions = {}): Promise<Report> {
    const drive = new Drive(this.#connection, options);
    return drive.from(() => drive.fetch(run), true);
  }

  /** Gives a run its secrets again, ends a pause early, or renews an approval that expired. */
  resume(run: string, options: DriveOptions = {}): Promise<Report> {
    const drive = new Drive(this.#connection, options);
    return drive.from(() => drive.post({ path: runPath(run, "/resume") }));
  }

  /** For a call whose process died while running it: puts it in doubt, so that a person decides. */
  abandon(run: string, options: DriveOptions = {}): Promise<Report> {
    const drive = new Drive(this.#connection, options);
    const outcome = { failure: "the process that was running it did not answer", doubt: true };
    return drive.from(async () => {
      const report = await drive.fetch(run);
      return report.pending ? drive.giveOutcome(run, report.pending, outcome) : report;
    });
  }

  async #json<Answer>(path: string, body?: object): Promise<Answer> {
    return (await (await this.#connection.send({ path, body })).json()) as Answer;
  }

  cancel(run: string): Promise<Report> {
    return this.#json(runPath(run, "/cancel"), {});
  }

  get(run: string): Promise<Report> {
    return this.#json(runPath(run));
  }

  /** The report, with the run's inputs and progress. */
  details(run: string): Promise<Report & Record<string, Json>> {
    return this.#json(runPath(run, "/details"));
  }

  /** Newest first. */
  list(filter: Filter = {}): Promise<Page> {
    const given = Object.entries(filter).filter(([, value]) => value !== undefined);
    const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
    return this.#json(`/v1/runs?${query.toString()}`);
  }
}
