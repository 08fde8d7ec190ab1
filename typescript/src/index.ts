export { Bactrian } from "./client.js";
export type { ClientOptions, DriveOptions, RunOptions } from "./client.js";
export { BactrianError } from "./http.js";
export { InDoubt, tool } from "./tool.js";
export type { CallContext, JsonSchema, Policy, StandardSchema, Tool, ToolDefinition } from "./tool.js";
export type * from "./types.js";
