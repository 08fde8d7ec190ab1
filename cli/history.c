/* The commands that read the journal: runs, show, replay, audit and prune. */
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/render.h"
#include <fcntl.h>

#define SUMMARY_BYTES 60

/* Takes `arguments`. */
static bt_status query(const cli_options *options, const char *name, json_t *arguments, json_t **out) {
  json_auto_t *held = arguments;
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  BT_TRY(cli_open(options, CLI_NO_CONFIG, &engine));
  return cli_call(engine, name, bt_steal(&held), out);
}

static json_t *one_run(const cli_options *options) {
  return json_pack("{s:s,s:s*}", "run", cli_operand(options, 0), "user", cli_value(options, "user"));
}

/* Prints `value` if JSON was asked for, and says whether it was. */
static bool printed_json(const cli_options *options, const json_t *value) {
  if (cli_has(options, "json")) cli_json(stdout, value);
  return cli_has(options, "json");
}

bt_status cli_runs(const cli_options *options, int *code) {
  json_auto_t *reports = NULL;
  double limit = -1;
  BT_TRY(cli_number(options, "limit", &limit));
  BT_TRY(query(options, "runs",
               json_pack("{s:s*,s:s*,s:s*,s:s*,s:s*,s:s*,s:o*}", "search", cli_value(options, "search"),
                         "tool", cli_value(options, "tool"), "detail",
                         cli_has(options, "full") ? "full" : NULL, "user", cli_value(options, "user"),
                         "status", cli_value(options, "status"), "before", cli_value(options, "before"),
                         "limit", limit < 0 ? NULL : json_integer((json_int_t)limit)),
               &reports));
  *code = CLI_DONE;
  if (printed_json(options, reports)) return BT_OK;
  if (json_array_size(reports) == 0) cli_line(stderr, "There are no runs.");
  for (bt_walk each = {.of = reports}; bt_walk_next(&each);) {
    char time[32];
    const char *summary = bt_json_text_at(each.value, "request");
    if (!*summary) summary = bt_json_text_at(each.value, "plan");
    size_t length = bt_utf8_length_within((bt_span){summary, strcspn(summary, "\r\n")}, SUMMARY_BYTES);
    cli_line(stdout, "%s  %s  %-7s  %.*s", bt_json_text_at(each.value, "run"),
             cli_time(json_object_get(each.value, "created"), time), bt_json_text_at(each.value, "status"),
             (int)length, summary);
  }
  return BT_OK;
}

bt_status cli_show(const cli_options *options, int *code) {
  json_auto_t *shown = NULL;
  BT_TRY(query(options, cli_has(options, "graph") ? "graph" : "show", one_run(options), &shown));
  *code = CLI_DONE;
  if (printed_json(options, shown)) return BT_OK;
  if (cli_has(options, "graph")) {
    fputs(bt_json_text_at(shown, "svg"), stdout);
    return BT_OK;
  }
  if (*bt_json_text_at(shown, "request")) cli_line(stdout, "Request:");
  cli_block(stdout, "  | ", bt_json_span_at(shown, "request"));
  cli_render_plan(stdout, shown);
  cli_render_calls(stdout, shown, 0, true);
  if (*bt_json_text_at(shown, "output")) cli_line(stdout, "Output:");
  cli_block(stdout, "  | ", bt_json_span_at(shown, "output"));
  cli_render_awaited(stdout, shown);
  cli_render_ending(stdout, shown);
  return BT_OK;
}

bt_status cli_replay(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *replayed = NULL;
  BT_TRY(cli_open_for(options, cli_operand(options, 0), NULL, &engine));
  BT_TRY(cli_call(engine, "replay", one_run(options), &replayed));
  *code = CLI_DONE;
  if (printed_json(options, replayed)) return BT_OK;
  const json_t *changes = json_object_get(replayed, "changes");
  for (bt_walk each = {.of = changes}; bt_walk_next(&each);) {
    const json_t *call = each.value;
    cli_line(stdout, "%3lld. %s, on line %lld: was %s, now %s",
             json_integer_value(json_object_get(call, "index")) + 1, bt_json_text_at(call, "tool"),
             json_integer_value(json_object_get(call, "line")), bt_json_text_at(call, "was"),
             bt_json_text_at(call, "verdict"));
    if (*bt_json_text_at(call, "why")) cli_line(stdout, "       %s", bt_json_text_at(call, "why"));
  }
  cli_line(stdout, "Verdicts that change under today's rules: %zu of %lld. Nothing was run.",
           json_array_size(changes), json_integer_value(json_object_get(replayed, "judged")));
  return BT_OK;
}

/* Checks an exported file, or for a NULL `path` the journal. */
static bt_status verify_audit(const cli_options *options, const char *path, json_t **counts) {
  if (!path) return query(options, "verify", json_object(), counts);
  BT_AUTO_FD int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return bt_fail_errno(BT_USAGE, "cannot open %s", path);
  return query(options, "verify", json_pack("{s:i}", "fd", file), counts);
}

bt_status cli_audit(const cli_options *options, int *code) {
  const char *path = cli_operand(options, 0);
  json_auto_t *counts = NULL;
  bool verify = cli_has(options, "verify");
  if (path && !verify)
    return bt_fail(BT_USAGE, "a FILE goes with --verify; to export, write: bactrian audit > FILE");
  BT_TRY(verify ? verify_audit(options, path, &counts)
                : query(options, "audit", json_pack("{s:i}", "fd", STDOUT_FILENO), &counts));
  *code = CLI_DONE;
  if (verify && printed_json(options, counts)) return BT_OK;
  const char *hash = bt_json_text_at(counts, "hash");
  cli_line(verify ? stdout : stderr, "%s: %lld runs, %lld records, %lld pruned%s%s",
           verify ? "Intact" : "Exported", json_integer_value(json_object_get(counts, "runs")),
           json_integer_value(json_object_get(counts, "records")),
           json_integer_value(json_object_get(counts, "pruned")), *hash ? "; the last hash is " : "", hash);
  return BT_OK;
}

bt_status cli_prune(const cli_options *options, int *code) {
  json_auto_t *pruned = NULL;
  double days = -1;
  BT_TRY(cli_number(options, "days", &days));
  if (days < 0) return bt_fail(BT_USAGE, "say how much to keep, as in: bactrian prune --days 90");
  BT_TRY(query(options, "prune",
               json_pack("{s:I}", "before", (json_int_t)(bt_wall_ms() + 1 - (int64_t)(days * 86400e3))),
               &pruned));
  *code = CLI_DONE;
  if (!printed_json(options, pruned))
    cli_line(stdout, "Runs pruned: %lld", json_integer_value(json_object_get(pruned, "pruned")));
  return BT_OK;
}
