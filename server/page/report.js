// What a run's report says, in words.

export const hasExpired = (report) => Boolean(report.approval) && report.expires <= Date.now();
export const hasEnded = (report) => !["running", "waiting"].includes(report.status);
export const userOf = (report) => report.user || "the default user";
export const isAsked = (call) => Boolean(call.parts) && !call.decision;

// Each with its place in the report's `calls`.
export const numberedCalls = (report) => report.calls.map((call, index) => ({ ...call, index }));
export const askedCalls = (report) => (report.approval ? numberedCalls(report).filter(isAsked) : []);

// `times` is the call's entry in the timeline. Only a success or a person's word ends a doubt: a refusal does not.
export const hasSucceeded = (call, times) => call.ran && Boolean(times?.ended) && !times.error;
export const isStillInDoubt = (call, times) => Boolean(call.in_doubt) && !times?.done && !hasSucceeded(call, times);

export function decider(decision) {
  if (decision.accepted_by) return decision.accepted_by.join(" and ");
  return decision.person ?? decision.by ?? "the host";
}

export function verb(decision) {
  if (!decision.approve) return "Refused";
  if (decision.done) return "Marked as done";
  if (decision.set) return "Corrected and approved";
  return decision.refuse ? "Approved in part" : "Approved";
}

export function standing(report) {
  if (report.approval) return "It is waiting for another decision.";
  if (report.needs === "model") return "It is waiting for a model that cannot be reached.";
  if (report.needs) return `It is waiting for its client to send its ${report.needs} again.`;
  if (report.status === "waiting") return "It is waiting for its client.";
  if (report.status === "running") return "It is running.";
  return report.error ? `It ended as ${report.status}: ${report.error.message}` : `It ended as ${report.status}.`;
}
