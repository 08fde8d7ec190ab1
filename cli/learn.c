/* `bactrian tools --learn`: samples tools that only read, through the gate, and proposes their types. */
#include "cli/commands.h"
#include "cli/terminal.h"

static bool only_reads(const json_t *tool) { return strcmp(bt_json_text_at(tool, "effect"), "read") == 0; }

static const json_t *find_tool(const json_t *tools, bt_span name) {
  for (bt_walk tool = {.of = tools}; bt_walk_next(&tool);)
    if (bt_span_is(name, bt_json_text_at(tool.value, "name"))) return tool.value;
  return NULL;
}

static bt_status add_sample(const char *given, const json_t *tools, json_t *wanted) {
  size_t length = strcspn(given, "=");
  const json_t *tool = find_tool(tools, (bt_span){given, length});
  json_auto_t *arguments = NULL;
  if (!tool || !only_reads(tool))
    return bt_fail(BT_USAGE, "--sample: %.*s is not a tool whose effect is \"read\"", (int)length, given);
  BT_TRY(bt_within(bt_json_parse(bt_span_of(given[length] ? given + length + 1 : "{}"), &arguments),
                   "--sample"));
  if (!json_is_object(arguments)) return bt_fail(BT_USAGE, "--sample: the arguments must be a JSON object");
  const char *name = bt_json_text_at(tool, "name");
  if (!json_object_get(wanted, name)) BT_TRY(bt_json_set(wanted, name, json_array()));
  return bt_json_append(json_object_get(wanted, name), bt_steal(&arguments));
}

/* Gives, by tool, the lists of arguments to try. */
static bt_status choose(const cli_options *options, const json_t *tools, json_t *wanted) {
  for (bt_walk given = {.of = json_object_get(options->flags, "sample")}; bt_walk_next(&given);)
    BT_TRY(add_sample(json_string_value(given.value), tools, wanted));
  for (bt_walk tool = {.of = tools}; bt_walk_next(&tool);) {
    const char *name = bt_json_text_at(tool.value, "name");
    if (!only_reads(tool.value) || json_is_object(json_object_get(tool.value, "returns")) ||
        json_object_get(wanted, name))
      continue;
    if (json_array_size(json_object_get(json_object_get(tool.value, "params"), "required")) == 0)
      BT_TRY(add_sample(name, tools, wanted));
    else
      cli_line(stderr, "%s needs arguments: --sample '%s={...}'", name, name);
  }
  return BT_OK;
}

/* The arguments are the person's own, so they go in as a literal. */
static bt_status make_job(const cli_options *options, const char *tool, const json_t *arguments, char **out) {
  BT_AUTO_FREE char *text = NULL;
  BT_AUTO_BUFFER bt_buffer plan = {0};
  json_auto_t *job = NULL;
  BT_TRY(bt_json_text(arguments, 0, &text));
  bt_buffer_format(&plan, "return %s(json.decode(\"", tool);
  for (const char *at = text; *at; at++)
    bt_buffer_format(&plan, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
  bt_buffer_text(&plan, "\"))");
  BT_TRY(bt_buffer_check(&plan));
  BT_TRY(cli_job(options, &job));
  BT_TRY(bt_json_set(job, "plan", json_string(plan.bytes)));
  return bt_json_text(job, 0, out);
}

static bt_status sample(bt_engine *engine, const cli_options *options, const char *tool,
                        const json_t *arguments, json_t *results) {
  BT_AUTO_FREE char *job = NULL;
  json_auto_t *report = NULL, *cancelled = NULL;
  bt_run *run = NULL;
  BT_TRY(make_job(options, tool, arguments, &job));
  BT_TRY(bt_status_of(bt_run_new(engine, job, &run)));
  bt_status status = bt_run_await_report(run, &report);
  bt_run_free(run);
  BT_TRY(status);
  int code = cli_code_for(report);
  if (code == CLI_DONE) return bt_json_append(results, bt_json_share(json_object_get(report, "result")));
  cli_complain("%s was not sampled: %s", tool,
               code == CLI_WAITING ? "the call would ask"
                                   : bt_json_text_at(json_object_get(report, "error"), "message"));
  if (code != CLI_WAITING) return BT_OK;
  return cli_call(engine, "cancel", json_pack("{s:s}", "run", bt_json_text_at(report, "run")), &cancelled);
}

static bt_status propose(bt_engine *engine, const cli_options *options, const bt_walk *wanted,
                         json_t *proposals) {
  const char *tool = wanted->key.bytes;
  json_auto_t *results = json_array(), *learned = NULL;
  for (bt_walk arguments = {.of = wanted->value}; bt_walk_next(&arguments);)
    BT_TRY(sample(engine, options, tool, arguments.value, results));
  if (json_array_size(results) == 0) return BT_OK;
  BT_TRY(cli_call(engine, "mcp_learn", json_pack("{s:s,s:O}", "tool", tool, "samples", results), &learned));
  if (!cli_has(options, "json")) printf("%s\n  returns = %s,\n", tool, bt_json_text_at(learned, "text"));
  return bt_json_set(proposals, tool, bt_json_share(json_object_get(learned, "text")));
}

bt_status cli_learn(bt_engine *engine, const cli_options *options, const json_t *tools, int *code) {
  json_auto_t *wanted = json_object(), *proposals = json_object();
  BT_TRY(choose(options, tools, wanted));
  for (bt_walk tool = {.of = wanted}; bt_walk_next(&tool);)
    BT_TRY(propose(engine, options, &tool, proposals));
  if (cli_has(options, "json")) cli_json(stdout, proposals);
  fflush(stdout);
  if (json_object_size(proposals) > 0)
    cli_line(stderr,
             "To accept one, paste it among that tool's keys. Read its field names first: they come from "
             "the data, and the planner will see them.");
  else if (json_object_size(wanted) == 0)
    cli_line(stderr, "Nothing was sampled. Only tools declared with effect = \"read\" are.");
  *code = json_object_size(proposals) == json_object_size(wanted) ? CLI_DONE : CLI_FAILED;
  return BT_OK;
}
