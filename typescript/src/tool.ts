/** Tools that run in the caller's process, once the server's gate has allowed the call. */

import type { Json, Pending } from "./types.js";

export type JsonSchema = Record<string, unknown>;

type Validation<Value> =
  | { readonly value: Value; readonly issues?: undefined }
  | { readonly issues: readonly { readonly message: string }[] };

/** A schema of any library that implements Standard Schema and Standard JSON Schema, as Zod does. */
export interface StandardSchema<Value = unknown> {
  readonly "~standard": {
    readonly types?: { readonly output: Value } | undefined;
    readonly validate: (value: unknown) => Validation<Value> | Promise<Validation<Value>>;
    readonly jsonSchema: Record<"input" | "output", (options: { target: "draft-2020-12" }) => JsonSchema>;
  };
}

/** These are keys of a configuration's `tool`. One of the same name there overrides them. */
export interface Policy<Parameter extends string = string> {
  /** Without one, every call asks. */
  effect?: "read" | "write" | "irreversible";
  audience?: "user" | "public" | Parameter[];
  free?: Parameter[];
  discloses?: Parameter[];
  trusted?: boolean | string[];
  readers?: string | string[];
  lookup?: boolean;
}

export interface CallContext {
  /** The same if this call is ever tried again. */
  key: string;
  run: string;
  user: string | undefined;
  signal: AbortSignal | undefined;
}

export interface ToolDefinition<Args> extends Policy<Extract<keyof NoInfer<Args>, string>> {
  description?: string;
  parameters?: StandardSchema<Args> | (JsonSchema & { "~standard"?: never });
  returns?: StandardSchema | JsonSchema;
  run: (args: Args, context: CallContext) => unknown;
}

export interface Tool {
  /** What the server is told. */
  readonly spec: Policy & { description?: string; parameters?: JsonSchema; returns?: JsonSchema };
  readonly call: (args: Record<string, Json>, context: CallContext) => Promise<unknown>;
}

/** For a tool to throw when it cannot tell whether it had its effect. The same call then asks a person. */
export class InDoubt extends Error {
  override name = "InDoubt";
}

function isStandard<Value>(schema: StandardSchema<Value> | JsonSchema): schema is StandardSchema<Value> {
  return "~standard" in schema;
}

function asJsonSchema(schema: StandardSchema | JsonSchema | undefined, side: "input" | "output") {
  return schema && isStandard(schema) ? schema["~standard"].jsonSchema[side]({ target: "draft-2020-12" }) : schema;
}

/** Whether `judged` has all that `used` has. A schema may drop a field, but not add or change one. */
function covers(judged: unknown, used: unknown): boolean {
  if (typeof used !== "object" || used === null) return judged === used;
  if (typeof judged !== "object" || judged === null) return false;
  return Object.entries(used).every(([key, part]) => covers(Reflect.get(judged, key), part));
}

async function validated<Args>(schema: StandardSchema<Args>, args: Record<string, Json>): Promise<Args> {
  const result = await schema["~standard"].validate(structuredClone(args));
  if (result.issues) throw new TypeError(result.issues.map((issue) => issue.message).join("; "));
  if (!covers(args, JSON.parse(JSON.stringify(result.value))))
    throw new TypeError("its schema gave other arguments than the gate was shown; transform them inside `run`");
  return result.value;
}

export function tool<Args = Record<string, Json>>(definition: ToolDefinition<Args>): Tool {
  const { run, parameters, returns, ...rest } = definition;
  return {
    spec: { ...rest, parameters: asJsonSchema(parameters, "input"), returns: asJsonSchema(returns, "output") },
    call: async (args, context) =>
      run(parameters && isStandard<Args>(parameters) ? await validated(parameters, args) : (args as Args), context),
  };
}

export type Outcome = { value: Json } | { failure: string; doubt: boolean };

const DOUBTFUL = /InDoubt|Time(d)?_?Out|Abort|ECONNRESET|EPIPE|UND_ERR_SOCKET|Connection/i;
const MAX_CAUSES = 16;

/** Whether it is, or came from, a timeout or a lost connection. */
function leavesDoubt(error: unknown): boolean {
  for (let depth = 0; error instanceof Error && depth < MAX_CAUSES; depth++, error = error.cause) {
    const names = [error.name, error.constructor.name, String(Reflect.get(error, "code"))];
    if (names.some((name) => DOUBTFUL.test(name))) return true;
  }
  return false;
}

/** JSON would write bytes as a record of numbers, and a Map or a Set as an empty one. */
function refuseLossy(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (ArrayBuffer.isView(original) || original instanceof ArrayBuffer)
    throw new TypeError("give bytes as { media_type, base64 }");
  if (original instanceof Map || original instanceof Set) throw new TypeError("give a record or an array");
  return value;
}

export async function perform(tool: Tool, call: Pending, context: CallContext): Promise<Outcome> {
  let value: unknown;
  try {
    value = await tool.call(call.args, context);
  } catch (error) {
    return { failure: String(error), doubt: leavesDoubt(error) };
  }
  try {
    return { value: JSON.parse(JSON.stringify(value ?? null, refuseLossy)) as Json };
  } catch (error) {
    return { failure: `it ran, but its result is not JSON: ${String(error)}`, doubt: true };
  }
}
