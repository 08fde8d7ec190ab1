/** What the HTTP API takes and gives. Fields have the names that the server's /openapi.json gives them. */

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type Status = "running" | "waiting" | "done" | "failed" | "refused" | "denied";

export interface Label {
  trust: "trusted" | "chosen" | "untrusted";
  sources: string[];
  readers: "public" | string[];
}

export interface Call {
  tool: string;
  /** They may be an outsider's text: escape them wherever they are shown. */
  args: Record<string, Json>;
  verdict: "allow" | "ask" | "deny";
  ran: boolean;
  failed?: boolean;
  in_doubt?: boolean;
  why?: string | null;
  labels: Record<string, Label>;
}

export interface Failure {
  kind: string;
  line?: number | null;
  message: string;
}

/** A call that waits for one of the caller's tools. */
export interface Pending {
  tool: string;
  args: Record<string, Json>;
  key: string;
}

export interface Report {
  run: string;
  status: Status;
  /** What to approve or reject, while the run waits for a person. */
  approval: string | null;
  result: Json;
  label: Label | null;
  output: string;
  calls: Call[];
  error: Failure | null;
  user?: string;
  plan?: string | null;
  warnings?: string[];
  needs?: "secrets" | "model";
  resume_at?: number;
  pending?: Pending;
}

export interface Job {
  /** For the planner and the reader. Like the request, they are trusted: pass data in `inputs`. */
  instructions?: string;
  inputs?: Record<string, unknown>;
  trusted_inputs?: Record<string, unknown> | string[];
  requester?: string;
  user?: string;
  timezone?: string;
  /** The run whose conversation this one continues. */
  continue?: string;
  secrets?: Record<string, string>;
  audience?: string | string[];
  /** Names or patterns of the only tools that the run may use. */
  tools?: string[];
}

export interface Decision {
  /** Indexes in the report's `calls` to leave out. */
  refuse?: number[];
  done?: boolean;
  result?: unknown;
  grant?: boolean;
  set?: { call: number; parameter: string; value: unknown }[];
  reason?: string;
  by?: string;
}

export interface Filter {
  user?: string;
  status?: Status;
  tool?: string;
  search?: string;
  asking?: boolean;
  asked?: boolean;
  limit?: number;
  before?: string;
  count?: boolean;
  detail?: "brief" | "full";
}

export interface Page {
  /** A large report is abridged, and names what it lacks in `omitted`. */
  runs: (Pick<Report, "run" | "status"> & Partial<Report> & { omitted?: string[] })[];
  /** The `before` of the next page. */
  next: string | null;
  count?: number;
}

interface EventOf<Kind, Body> {
  kind: Kind;
  run: string;
  body: Body;
}

type OtherKind =
  | "pending"
  | "takeover"
  | "peek"
  | "answer"
  | "ahead"
  | "partial"
  | "pause"
  | "decision"
  | "terms"
  | "readers";

/** The "text" events since the last "retract" spell the answer. */
export type RunEvent =
  | EventOf<"text", { text: string }>
  | EventOf<"retract", Record<string, never>>
  | EventOf<"report", Report>
  | EventOf<"plan", { source: string }>
  | EventOf<"call", { call: number; course: string; record: Pick<Call, "tool" | "args" | "verdict" | "why"> }>
  | EventOf<"outcome", { call: number; kind: string; value: Json; error: Failure | null }>
  | EventOf<"ask", { approval: string; expires: number }>
  | EventOf<OtherKind, Record<string, Json>>;
