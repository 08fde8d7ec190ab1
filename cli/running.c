/* The commands that drive a run: run, exec, chat, approve, reject and resume. */
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/memory.h"
#include "cli/prompt.h"
#include "cli/render.h"

static bt_status follow_for_code(bt_engine *engine, const cli_options *options, cli_run_opener *open_run,
                                 const json_t *request, int *code) {
  json_auto_t *report = NULL;
  cli_set_memory_for_one_run();
  BT_TRY(cli_follow(engine, options, open_run, request, &report));
  *code = cli_code_for(report);
  return BT_OK;
}

bt_status cli_run(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *job = NULL;
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(cli_job(options, &job));
  BT_TRY(bt_json_set(job, "request", bt_json_format("%s", cli_operand(options, 0))));
  return follow_for_code(engine, options, bt_run_new, job, code);
}

bt_status cli_exec(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *job = NULL;
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(cli_job(options, &job));
  BT_TRY(cli_add_plan(cli_operand(options, 0), job));
  return follow_for_code(engine, options, bt_run_new, job, code);
}

bt_status cli_chat(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  BT_AUTO_BUFFER bt_buffer line = {0};
  json_auto_t *job = NULL;
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(cli_job(options, &job));
  if (cli_is_interactive()) cli_line(stderr, "Type a request; Ctrl-D ends the conversation.");
  while (!cli_was_terminated() && cli_read_line(cli_is_interactive() ? "> " : "", &line)) {
    if (line.length == strspn(bt_buffer_string(&line), " \t")) continue;
    json_auto_t *report = NULL;
    BT_TRY(bt_json_set(job, "request", bt_json_string(bt_buffer_span(&line))));
    BT_TRY(cli_follow(engine, options, bt_run_new, job, &report));
    BT_TRY(bt_json_set(job, "continue", json_incref(json_object_get(report, "run"))));
  }
  *code = CLI_DONE;
  return BT_OK;
}

/* People count calls from 1, as they are printed. */
static bt_status add_refusals(const cli_options *options, json_t *decision) {
  json_auto_t *refused = json_array();
  for (bt_walk given = {.of = json_object_get(options->flags, "refuse")}; bt_walk_next(&given);) {
    char *rest = (char *)json_string_value(given.value);
    do {
      long number = strtol(rest, &rest, 10);
      if (number < 1 || (*rest && *rest != ','))
        return bt_fail(BT_USAGE, "--refuse takes the numbers of calls, such as 3,5");
      BT_TRY(bt_json_append(refused, json_integer(number - 1)));
    } while (*rest++);
  }
  return bt_json_set(decision, "refuse", bt_steal(&refused));
}

static bt_status decide(const cli_options *options, bool approve, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *job = NULL, *decision = NULL;
  BT_TRY(cli_job(options, &job));
  BT_TRY(cli_decision_new(options, cli_operand(options, 0), job, &decision));
  BT_TRY(bt_json_set(decision, "approve", json_boolean(approve)));
  BT_TRY(bt_json_set(decision, "done", json_boolean(cli_has(options, "done"))));
  BT_TRY(bt_json_set(decision, "grant", json_boolean(cli_has(options, "grant"))));
  BT_TRY(add_refusals(options, decision));
  for (bt_walk given = {.of = json_object_get(options->flags, "set")}; bt_walk_next(&given);)
    BT_TRY(bt_within(cli_add_correction(json_string_value(given.value), decision), "--set"));
  if (cli_has(options, "reason"))
    BT_TRY(bt_json_set(decision, "reason", bt_json_format("%s", cli_value(options, "reason"))));
  BT_TRY(cli_open_for(options, NULL, cli_operand(options, 0), &engine));
  if (cli_has(options, "result")) BT_TRY(cli_add_result(cli_value(options, "result"), decision));
  bt_status status = follow_for_code(engine, options, bt_run_decide, decision, code);
  /* It is the person who was turned away. The run still waits, and the exit code must not say that it was
   * denied. */
  return bt_failed(status) && status.error->kind == BT_REJECTED ? bt_as_kind(status, BT_USAGE) : status;
}

bt_status cli_approve(const cli_options *options, int *code) { return decide(options, true, code); }
bt_status cli_reject(const cli_options *options, int *code) { return decide(options, false, code); }

bt_status cli_resume(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *which = NULL;
  BT_TRY(cli_job(options, &which));
  BT_TRY(bt_json_set(which, "run", bt_json_format("%s", cli_operand(options, 0))));
  BT_TRY(cli_open_for(options, cli_operand(options, 0), NULL, &engine));
  return follow_for_code(engine, options, bt_run_resume, which, code);
}
