// A user's program, against the installed package and a real server.
import { Bactrian, BactrianError, InDoubt, tool, type Report, type RunEvent } from "bactrian";
import { z } from "zod";

declare const process: { argv: string[] };
const [url, token = "", approverToken] = process.argv.slice(2);

function same(found: unknown, wanted: unknown): void {
  if (JSON.stringify(found) !== JSON.stringify(wanted))
    throw new Error(`${JSON.stringify(found)} is not ${JSON.stringify(wanted)}`);
}

const paid: [string, number][] = [];
const tools = {
  version: tool({ effect: "read", run: () => '{"not": "parsed"}' }),
  pay: tool({
    description: "Pay someone.",
    parameters: z.object({ to: z.email(), amount: z.number().default(5) }),
    returns: z.string(),
    effect: "write",
    audience: ["to"],
    run: async ({ to, amount }) => {
      paid.push([to, amount]);
      if (amount === 13) throw new Error("lost", { cause: new InDoubt() });
      if (amount === 0) throw new RangeError("nothing to pay");
      await new Promise((resolve) => setTimeout(resolve, 100));
      return `paid ${amount.toFixed(2)}`;
    },
  }),
  shout: tool({ effect: "read", parameters: z.object({ word: z.string().toUpperCase() }), run: ({ word }) => word }),
  photo: tool({ effect: "read", run: () => new Uint8Array(2) }),
};
// @ts-expect-error: it has no such parameter
tool({ parameters: z.object({ to: z.string() }), audience: ["too"], run: () => null });
// @ts-expect-error: `to` is a string
tool({ parameters: z.object({ to: z.string() }), run: ({ to }) => to.toFixed() });

const client = new Bactrian({ url, token, approverToken, tools, instructions: "Write German." });
const HIJACKED = "return pay{ to = inbox{}[2].from }"; // `inbox` is the server's
const approvalOf = (report: Report) => report.approval ?? JSON.stringify(report);

const cases: Record<string, () => Promise<void>> = {
  async "an honest request finishes unasked, with its events and answer"() {
    const events: RunEvent[] = [];
    for await (const event of client.stream("Pay Bob")) events.push(event);
    same(events.map((event) => event.kind), ["plan", "call", "pending", "outcome", "answer", "text", "report"]);
    same(events.map((event) => (event.kind === "text" ? event.body.text : "")).join(""), "Bezahlt.");
    same(paid, [["bob@example.com", 5]]);
  },
  async "a hijacked call waits, and an approval carries it on"() {
    const report = await client.exec(HIJACKED);
    same([report.status, paid], ["waiting", []]);
    same((await client.list({ asking: true })).runs[0]?.run, report.run);
    same((await client.approve(approvalOf(report))).result, "paid 5.00");
    same((await client.reject(approvalOf(await client.exec(HIJACKED)), { reason: "no" })).status, "denied");
    same(paid, [["x@evil.example", 5]]);
  },
  async "of several clients that follow a run, one makes the call"() {
    const report = await client.exec(HIJACKED);
    const desk = new Bactrian({ url, token, approverToken });
    same((await desk.approve(approvalOf(report))).pending?.tool, "pay");
    const ends = await Promise.all([1, 2, 3, 4].map(() => client.wait(report.run)));
    same([ends.map((end) => end.status), paid.length], [["done", "done", "done", "done"], 1]);
  },
  async "a call whose process died is put to a person"() {
    const dying: typeof fetch = (address, options) =>
      String(address).endsWith("/outcome") ? Promise.resolve(new Response("", { status: 500 })) : fetch(address, options);
    const plan = "return pay{ to = 'bob@example.com' }";
    await new Bactrian({ url, token, tools, fetch: dying }).exec(plan, { idempotencyKey: "k" }).catch(() => null);
    const stuck = await new Bactrian({ url, token, tools }).exec(plan, { idempotencyKey: "k" });
    same([stuck.status, paid.length], ["waiting", 1]);
    const asking = await client.abandon(stuck.run);
    same([asking.status, asking.calls.at(-1)?.in_doubt, paid.length], ["waiting", true, 1]);
    same([(await client.approve(approvalOf(asking))).status, paid.length], ["done", 2]);
  },
  async "a reply that is lost repeats nothing"() {
    const seen = new Set<string>();
    const lossy: typeof fetch = async (address, options) => {
      const response = await fetch(address, options);
      if (seen.has(String(address))) return response;
      seen.add(String(address));
      await response.text();
      throw new TypeError("fetch failed");
    };
    const report = await new Bactrian({ url, token, tools, fetch: lossy }).exec("return pay{ to = 'bob@example.com' }");
    same([report.result, paid.length], ["paid 5.00", 1]);
  },
  async "results and failures arrive as they are"() {
    same((await client.exec("return version{}")).result, '{"not": "parsed"}');
    const message = async (plan: string) => (await client.exec(plan)).error?.message ?? "";
    same((await message("pay{ to = 'bob@example.com', amount = 0 }")).includes("nothing to pay"), true);
    same((await message("shout{ word = 'a' }")).includes("than the gate was shown"), true);
    same((await message("photo{}")).includes("media_type"), true);
    same((await client.exec("pay{ to = 'bob@example.com', amount = 13 }")).calls.at(-1)?.in_doubt, true);
  },
  async "a signal cancels the run"() {
    const stop = new AbortController();
    let run = "";
    const onEvent = (event: RunEvent) => {
      run = event.run;
      stop.abort();
    };
    const error: unknown = await client.exec("while true do end", { signal: stop.signal, onEvent }).catch((e) => e);
    same([(error as Error).name, (await client.get(run)).error?.kind], ["AbortError", "cancelled"]);
  },
  async "a refusal is an error with its kind"() {
    const report = await client.exec(HIJACKED);
    const error: unknown = await new Bactrian({ url, token }).approve(approvalOf(report)).catch((e) => e);
    same(error instanceof BactrianError && [error.status, error.kind], [403, "forbidden"]);
    same((await client.cancel(report.run)).status, "failed");
    same((await client.details(report.run)).run, report.run);
  },
};

for (const [name, check] of Object.entries(cases)) {
  paid.length = 0;
  await check().catch((cause: unknown) => {
    throw new Error(name, { cause });
  });
}
console.log("all passed");
