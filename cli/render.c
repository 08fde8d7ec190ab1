#include "cli/render.h"
#include "base/text.h"
#include <time.h>

#define BRIEF_ARGUMENT_BYTES 100 /* in the list of calls; an awaited call is always shown whole */

const char *cli_time(const json_t *milliseconds, char out[static 32]) {
  time_t seconds = (time_t)(json_integer_value(milliseconds) / 1000);
  struct tm parts;
  return localtime_r(&seconds, &parts) && strftime(out, 32, "%Y-%m-%d %H:%M:%S", &parts) ? out : "?";
}

const char *cli_joined(const json_t *list, const char *joint, bt_buffer *out) {
  bt_buffer_truncate(out, 0);
  if (json_is_string(list)) return json_string_value(list);
  for (bt_walk item = {.of = list}; bt_walk_next(&item);) {
    if (item.index) bt_buffer_text(out, joint);
    bt_escape(out, bt_json_span(item.value), false);
  }
  return bt_buffer_string(out);
}

static void render_label(FILE *stream, const char *margin, const char *name, const json_t *label) {
  BT_AUTO_BUFFER bt_buffer sources = {0};
  BT_AUTO_BUFFER bt_buffer readers = {0};
  const char *who = cli_joined(json_object_get(label, "readers"), ", ", &readers);
  cli_line(stream, "%s%s: %s; from %s; readers: %s", margin, name, bt_json_text_at(label, "trust"),
           cli_joined(json_object_get(label, "sources"), ", ", &sources), *who ? who : "the user");
}

void cli_render_plan(FILE *stream, const json_t *report) {
  const char *line = bt_json_get_text(report, "plan");
  if (!line) return;
  cli_line(stream, json_integer_value(json_object_get(report, "repairs")) ? "Plan, as repaired:" : "Plan:");
  for (int number = 1; *line; number++) {
    char margin[24];
    size_t length = strcspn(line, "\n");
    snprintf(margin, sizeof margin, "%4d | ", number);
    length += line[length] == '\n';
    cli_block(stream, margin, (bt_span){line, length});
    line += length;
  }
}

/* The `why` of such a call is its grants over again, unless a rule denied it. */
static bool proposes_grants(const json_t *call) {
  return strcmp(bt_json_text_at(call, "tool"), "grant") == 0 && json_object_get(call, "grants") &&
         strcmp(bt_json_text_at(call, "verdict"), "ask") == 0;
}

static const char *fate_of(const json_t *call) {
  const json_t *decision = json_object_get(call, "decision");
  bool in_doubt = bt_json_get_flag(call, "in_doubt");
  if (!decision) return in_doubt ? "in doubt" : bt_json_text_at(call, "verdict");
  if (bt_json_get_flag(decision, "approve")) return in_doubt ? "ask, approved, in doubt" : "ask, approved";
  return in_doubt ? "ask, rejected, in doubt" : "ask, rejected";
}

static void render_decision(FILE *stream, const json_t *call) {
  static const char *const namers[] = {"accepted_by", "person", "by"};
  const json_t *decision = json_object_get(call, "decision");
  BT_AUTO_BUFFER bt_buffer text = {0};
  const char *who = "";
  char time[32];
  if (!decision) return;
  for (size_t i = 0; !*who && i < BT_COUNT(namers); i++)
    who = cli_joined(json_object_get(decision, namers[i]), " and ", &text);
  cli_line(stream, "       decided by %s at %s", *who ? who : "the host",
           cli_time(json_object_get(decision, "time"), time));
  if (*bt_json_text_at(decision, "reason"))
    cli_line(stream, "       reason: %s", bt_json_text_at(decision, "reason"));
  for (bt_walk planned = {.of = json_object_get(call, "corrected")}; bt_walk_next(&planned);) {
    bt_buffer_truncate(&text, 0);
    bt_json_write(&text, planned.value, BT_JSON_ESCAPED);
    cli_line(stream, "       corrected: %s was %s", planned.key.bytes, bt_buffer_string(&text));
  }
}

void cli_render_calls(FILE *stream, const json_t *report, size_t first, bool labels) {
  for (bt_walk each = {.of = json_object_get(report, "calls")}; bt_walk_next(&each);) {
    const json_t *call = each.value;
    if (each.index < first || cli_is_awaited(call)) continue;
    BT_AUTO_BUFFER bt_buffer args = {0};
    bt_json_write(&args, json_object_get(call, "args"), BT_JSON_ESCAPED);
    if (!labels && args.length > BRIEF_ARGUMENT_BYTES) {
      bt_buffer_truncate(&args, bt_utf8_length_within(bt_buffer_span(&args), BRIEF_ARGUMENT_BYTES));
      bt_buffer_text(&args, "...");
    }
    cli_line(stream, "%3zu. [%s] %s %s", each.index + 1, fate_of(call), bt_json_text_at(call, "tool"),
             bt_buffer_string(&args));
    const json_t *grants = json_object_get(call, "grants");
    if (*bt_json_text_at(call, "why") && !proposes_grants(call))
      cli_line(stream, "       %s", bt_json_text_at(call, "why"));
    for (bt_walk grant = {.of = labels || proposes_grants(call) ? grants : NULL}; bt_walk_next(&grant);)
      cli_line(stream, "       grant: %s", json_string_value(grant.value));
    if (bt_json_get_flag(json_object_get(call, "decision"), "grant"))
      cli_line(stream, "       the agent was also granted this call's host");
    if (bt_json_get_flag(call, "failed")) cli_line(stream, "       it failed");
    if (!labels) continue;
    render_decision(stream, call);
    if (*bt_json_text_at(call, "isolation"))
      cli_line(stream, "       isolation: %s", bt_json_text_at(call, "isolation"));
    for (bt_walk label = {.of = json_object_get(call, "labels")}; bt_walk_next(&label);)
      render_label(stream, "       ", label.key.bytes, label.value);
  }
}

void cli_render_warnings(FILE *stream, const json_t *warnings) {
  for (bt_walk warning = {.of = warnings}; bt_walk_next(&warning);)
    cli_line(stream, "Warning: %s", json_string_value(warning.value));
}

static void render_result(FILE *stream, const json_t *report) {
  const json_t *result = json_object_get(report, "result");
  if (!result || json_is_null(result)) return;
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (!json_is_string(result)) bt_json_write(&text, result, BT_JSON_ESCAPED | BT_JSON_PRETTY);
  cli_line(stream, "Result (%s):", bt_json_text_at(json_object_get(report, "label"), "trust"));
  cli_block(stream, "  | ", json_is_string(result) ? bt_json_span(result) : bt_buffer_span(&text));
}

static void render_error(FILE *stream, const json_t *error) {
  const char *message = bt_json_text_at(error, "message"), *kind = bt_json_text_at(error, "kind");
  json_int_t line = json_integer_value(json_object_get(error, "line"));
  int first = (int)strcspn(message, "\n");
  if (line && strcmp(kind, "config") != 0)
    cli_line(stream, "Error (%s) on line %lld: %.*s", kind, line, first, message);
  else
    cli_line(stream, "Error (%s): %.*s", kind, first, message);
  if (message[first]) cli_block(stream, "  | ", bt_span_of(message + first + 1));
}

/* Without --by the name is the login name, which is seldom one that a rule lists. */
static bool awaits_named_approvers(const json_t *report) {
  for (bt_walk call = {.list = json_object_get(report, "calls")}; bt_walk_next(&call);)
    if (cli_is_awaited(call.value) && json_object_get(call.value, "approvers")) return true;
  return false;
}

void cli_render_ending(FILE *stream, const json_t *report) {
  const char *run = bt_json_text_at(report, "run"), *approval = bt_json_text_at(report, "approval"),
             *status = bt_json_text_at(report, "status");
  char time[32];
  cli_render_warnings(stream, json_object_get(report, "warnings"));
  render_result(stream, report);
  if (json_is_object(json_object_get(report, "error")))
    render_error(stream, json_object_get(report, "error"));
  if (*run) cli_line(stream, "Run %s: %s", run, status);
  if (*approval) {
    cli_line(stream, "Decide before %s:", cli_time(json_object_get(report, "expires"), time));
    cli_line(stream, "  bactrian approve %s%s", approval, awaits_named_approvers(report) ? " --by NAME" : "");
    cli_line(stream, "  bactrian reject %s", approval);
  } else if (strcmp(bt_json_text_at(report, "needs"), "model") == 0) {
    cli_line(stream, "It is paused, and keeps every answer so far. After %s: bactrian resume %s",
             cli_time(json_object_get(report, "resume_at"), time), run);
  } else if (json_object_get(report, "resume_at")) {
    cli_line(stream, "It was stopped between two calls: bactrian resume %s", run);
  } else if (*bt_json_text_at(report, "needs")) {
    cli_line(stream, "It needs its secrets, which are never stored: bactrian resume %s --secret NAME", run);
  } else if (strcmp(status, "running") == 0) {
    cli_line(stream, "If its process has died: bactrian resume %s", run);
  }
}
