/* What a provider's error means, whichever provider it is from. Few errors have a code of their own, so many
 * are known by their words. */
#include "base/text.h"
#include "model/format.h"

#define MAX_WAIT_SECONDS 86400

typedef struct {
  int status;
  const json_t *error;
  bt_span message;
} report;

static bool is_named(const report *found, const char *const *names, size_t count) {
  return bt_is_among(bt_json_span_at(found->error, "type"), names, count) ||
         bt_is_among(bt_json_span_at(found->error, "code"), names, count) ||
         bt_is_among(bt_json_span_at(json_object_get(found->error, "details"), "error_code"), names, count);
}

static bool mentions(const report *found, const char *const *phrases, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strcasestr(found->message.bytes, phrases[i]) ||
        strcasestr(bt_json_span_at(found->error, "param").bytes, phrases[i]))
      return true;
  return false;
}

static bool is_spent_quota(const report *found) {
  static const char *const names[] = {"insufficient_quota",
                                      "billing_error",
                                      "credit_balance_exhausted",
                                      "organization_usage_limit_exceeded",
                                      "organization_spend_limit_exceeded",
                                      "project_spend_limit_exceeded",
                                      "enforced_spend_limit_reached"};
  static const char *const phrases[] = {"credit balance", "usage limits"};
  return found->status == 402 || is_named(found, names, BT_COUNT(names)) ||
         (found->status == 400 && mentions(found, phrases, BT_COUNT(phrases)));
}

/* "Request too large" comes with a 429 when one request is over the limit for a whole minute. */
static bool is_too_long(const report *found) {
  static const char *const names[] = {"context_length_exceeded", "exceed_context_size_error"};
  static const char *const phrases[] = {"prompt is too long", "maximum context length", "request too large",
                                        "exceeds the maximum number of tokens"};
  return found->status == 413 || is_named(found, names, BT_COUNT(names)) ||
         mentions(found, phrases, BT_COUNT(phrases));
}

static bt_cause cause_of_rejection(const report *found) {
  static const char *const misfits[] = {"json_validate_failed"};
  static const char *const limit[] = {"max_completion_tokens"};
  static const char *const this_schema[] = {
      "invalid schema", "invalid json schema", "too complex", "too large", "too many", "format.schema"};
  static const char *const schemas[] = {"response_format", "response format",  "schema",
                                        "output_config",   "text.format",      "json_object",
                                        "json mode",       "structured output"};
  if (is_named(found, misfits, BT_COUNT(misfits))) return BT_CAUSE_CHANCE;
  if (mentions(found, limit, BT_COUNT(limit))) return BT_CAUSE_LIMIT_NAME;
  if (!mentions(found, schemas, BT_COUNT(schemas))) return BT_CAUSE_LASTING;
  return mentions(found, this_schema, BT_COUNT(this_schema)) ? BT_CAUSE_THIS_SCHEMA : BT_CAUSE_NO_SCHEMAS;
}

static bt_cause cause_of(const report *found) {
  switch (found->status) {
  case 200: return BT_CAUSE_CHANCE;
  case 400:
  case 422: return cause_of_rejection(found);
  case 408:
  case 409:
  case 429: return BT_CAUSE_OUTAGE;
  default: return found->status >= 500 ? BT_CAUSE_OUTAGE : BT_CAUSE_LASTING;
  }
}

static const char *meaning_of(int status) {
  if (status == 401) return "the key was refused; check that it is set, whole and not revoked";
  if (status == 403) return "the key is not permitted to do this";
  if (status == 404) return "there is no such model or endpoint; check the model's name and the url";
  if (status == 429) return "the rate limit was reached";
  if (status == 503 || status == 529) return "the provider is overloaded";
  if (status >= 300 && status < 400)
    return "the endpoint redirects, which is never followed; put the final url";
  return status >= 400 && status < 500 ? "the request was rejected" : "the provider failed";
}

/* The status that an error inside a 200 stands for, or 200 if it does not say. */
static int status_within(const report *found) {
  static const char *const limits[] = {"rate_limit_exceeded", "rate_limit_error"};
  static const char *const faults[] = {"server_error", "api_error", "overloaded_error"};
  json_int_t code = json_integer_value(json_object_get(found->error, "code"));
  if (code >= 400 && code < 600) return (int)code;
  if (is_named(found, limits, BT_COUNT(limits))) return 429;
  return is_named(found, faults, BT_COUNT(faults)) ? 500 : 200;
}

/* Google gives the wait in the body, as "retryDelay": "12s". */
static bt_status note_wait(json_t *reading, const json_t *error) {
  for (bt_walk detail = {.of = json_object_get(error, "details")}; bt_walk_next(&detail);) {
    long seconds = strtol(bt_json_span_at(detail.value, "retryDelay").bytes, NULL, 10);
    if (seconds > 0 && seconds <= MAX_WAIT_SECONDS)
      return bt_json_set(reading, "wait_ms", json_integer((json_int_t)seconds * 1000));
  }
  return BT_OK;
}

/* A server that validates with pydantic lists each field's place and fault. It also echoes the input, which
 * is left out. */
static void write_field_faults(bt_buffer *out, const json_t *holder) {
  for (bt_walk fault = {.list = json_object_get(holder, "detail")}; bt_walk_next(&fault);) {
    if (out->length > 0) bt_buffer_text(out, "; ");
    for (bt_walk step = {.list = json_object_get(fault.value, "loc")}; bt_walk_next(&step);)
      if (json_is_string(step.value)) bt_buffer_format(out, "%s: ", json_string_value(step.value));
    bt_buffer_text(out, bt_json_span_at(fault.value, "msg").bytes);
  }
}

/* A router puts the words of the provider behind it in metadata.raw. */
static void write_message(bt_buffer *out, const json_t *error) {
  bt_span own = json_is_string(error) ? bt_json_span(error) : bt_json_span_at(error, "message");
  bt_span passed_on = bt_json_span_at(json_object_get(error, "metadata"), "raw");
  if (own.length == 0) own = bt_json_span_at(error, "detail");
  bt_buffer_add(out, own.bytes, own.length);
  write_field_faults(out, error);
  write_field_faults(out, json_object_get(error, "message"));
  if (passed_on.length > 0) bt_buffer_format(out, ": %s", passed_on.bytes);
}

bt_status bt_reading_failure(json_t *reading, int code, const json_t *error) {
  BT_AUTO_BUFFER bt_buffer message = {0};
  write_message(&message, error);
  BT_TRY(bt_buffer_check(&message));
  report found = {code, error, bt_buffer_span(&message)};
  if (code == 200) found.status = status_within(&found);

  bt_cause cause = cause_of(&found);
  const char *meaning = meaning_of(found.status);
  if (is_spent_quota(&found)) {
    cause = BT_CAUSE_FINAL;
    meaning = "the quota is spent; add credit, or raise the spending limit";
  } else if (is_too_long(&found)) {
    cause = BT_CAUSE_FINAL;
    meaning = "the text is too long for the model";
  }
  BT_AUTO_FREE char *what = NULL;
  BT_TRY(bt_format(&what, "HTTP %d: %s", found.status, meaning));
  BT_TRY(note_wait(reading, error));
  return bt_reading_fail(reading, cause, what, found.message);
}
