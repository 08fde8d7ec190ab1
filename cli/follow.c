#include "cli/follow.h"

#include "base/system.h"
#include "cli/prompt.h"
#include "cli/render.h"
#include <poll.h>
#include <pwd.h>
#include <signal.h>

#define TERMINAL_PATIENCE_SECONDS 600

static bt_run *_Atomic interruptible;
static atomic_bool terminated;

static void interrupt(int signal) {
  (void)signal;
  bt_run *run = interruptible;
  if (run) bt_run_cancel(run);
}

static void terminate(int signal) {
  (void)signal;
  terminated = true;
  bt_run *run = interruptible;
  if (run) bt_run_suspend(run);
}

bool cli_was_terminated(void) { return terminated; }

static void handle_once(int signal, void (*handler)(int), struct sigaction *previous) {
  sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
            previous);
}

static void flush_traces(bt_engine *engine) {
  json_auto_t *flushed = NULL;
  if (bt_succeeded(cli_call(engine, "flush_traces", json_object(), &flushed)))
    cli_render_warnings(stderr, json_object_get(flushed, "warnings"));
}

/* Ctrl-C cancels the run, and SIGTERM puts it down before its next call. A second of either ends the process,
 * and leaves the run to be resumed. */
static bt_status make_pass(bt_engine *engine, cli_run_opener *open_run, const json_t *request,
                           json_t **report) {
  BT_AUTO_FREE char *text = NULL;
  bt_run *run;
  struct sigaction on_interrupt, on_terminate;
  json_auto_t *traced = json_copy((json_t *)request);
  const char *traceparent = getenv("TRACEPARENT");
  if (traceparent) BT_TRY(bt_json_set(traced, "traceparent", bt_json_string(bt_span_of(traceparent))));
  BT_TRY(traced ? bt_json_text(traced, 0, &text) : bt_out_of_memory());
  BT_TRY(bt_status_of(open_run(engine, text, &run)));
  interruptible = run;
  handle_once(SIGINT, interrupt, &on_interrupt);
  handle_once(SIGTERM, terminate, &on_terminate);
  bt_status status = bt_run_await_report(run, report);
  sigaction(SIGINT, &on_interrupt, NULL);
  sigaction(SIGTERM, &on_terminate, NULL);
  interruptible = NULL;
  bt_run_free(run);
  flush_traces(engine);
  return status;
}

static json_t *decider(const cli_options *options) {
  if (cli_has(options, "by")) return bt_json_format("%s", cli_value(options, "by"));
  const struct passwd *account = getpwuid(getuid());
  return account ? bt_json_format("%s", account->pw_name) : bt_json_format("uid %u", getuid());
}

bt_status cli_decision_new(const cli_options *options, const char *approval, const json_t *job,
                           json_t **out) {
  json_t *by = decider(options);
  return bt_json_made(json_pack("{s:o,s:o,s:O*,s:O*}", "approval", bt_json_format("%s", approval), "by", by,
                                "user", json_object_get(job, "user"), "secrets",
                                json_object_get(job, "secrets")),
                      out);
}

/* How much of a run a person has already been shown. */
typedef struct {
  size_t calls, output;
  json_int_t plans;
} progress;

/* Before a prompt, output could pass for part of it or hide it. So on a terminal it goes behind a margin, and
 * for a pipe, which may lead to the same terminal, it waits. */
static void show_output(const json_t *report, bool before_prompt, progress *shown) {
  bt_span output = bt_json_span_at(report, "output");
  if (output.length <= shown->output || (before_prompt && !isatty(STDOUT_FILENO))) return;
  bt_span fresh = {output.bytes + shown->output, output.length - shown->output};
  shown->output = output.length;
  if (before_prompt)
    cli_block(stdout, "  | ", fresh);
  else
    cli_output(fresh);
  fflush(stdout);
}

static void show_calls(const json_t *report, bool with_plan, progress *shown) {
  json_int_t plans = json_integer_value(json_object_get(report, "repairs")) + 1;
  if (with_plan && plans > shown->plans) cli_render_plan(stderr, report);
  shown->plans = plans;
  cli_render_calls(stderr, report, shown->calls, false);
  shown->calls = 0;
  for (bt_walk call = {.of = json_object_get(report, "calls")}; bt_walk_next(&call);)
    shown->calls += !cli_is_awaited(call.value);
}

/* Carries on after each of a model's pauses, while they add up to no more than the patience. */
static bt_status outwait_pauses(bt_engine *engine, const json_t *request, int64_t patience_ms,
                                json_t **report) {
  int64_t waited_ms = 0;
  while (strcmp(bt_json_text_at(*report, "needs"), "model") == 0 && !terminated) {
    int64_t pause_ms = json_integer_value(json_object_get(*report, "resume_at")) - bt_wall_ms();
    if (pause_ms < 1) pause_ms = 1;
    waited_ms += pause_ms;
    if (waited_ms > patience_ms) break;
    cli_line(stderr, "The model is not answering. Run %s goes on in %lld s; Ctrl-C leaves it paused.",
             bt_json_text_at(*report, "run"), (long long)(pause_ms + 999) / 1000);
    poll(NULL, 0, (int)pause_ms);
    json_auto_t *paused = bt_steal(report);
    json_auto_t *which = json_pack("{s:O,s:O*}", "run", json_object_get(paused, "run"), "secrets",
                                   json_object_get(request, "secrets"));
    BT_TRY(which ? make_pass(engine, bt_run_resume, which, report) : bt_out_of_memory());
  }
  return BT_OK;
}

bt_status cli_follow(bt_engine *engine, const cli_options *options, cli_run_opener *open_run,
                     const json_t *request, json_t **out) {
  json_auto_t *report = NULL;
  progress shown = {0};
  bool json = cli_has(options, "json");
  double patience = cli_is_interactive() ? TERMINAL_PATIENCE_SECONDS : 0;
  BT_TRY(cli_number(options, "patience", &patience));
  BT_TRY(make_pass(engine, open_run, request, &report));
  for (;;) {
    BT_TRY(outwait_pauses(engine, request, (int64_t)(patience * 1000), &report));
    bool asks = *bt_json_text_at(report, "approval") && cli_is_interactive() && !terminated;
    if (!json || asks) show_calls(report, json_object_get(request, "request"), &shown);
    if (!json) show_output(report, asks, &shown);
    if (!json || asks) cli_render_awaited(stderr, report);
    if (!asks) break;
    json_auto_t *decision = NULL;
    cli_render_warnings(stderr, json_object_get(report, "warnings"));
    BT_TRY(cli_decision_new(options, bt_json_text_at(report, "approval"), request, &decision));
    BT_TRY(cli_prompt(report, decision));
    if (!json_object_get(decision, "approve")) break;
    json_t *next = NULL;
    bt_status status = make_pass(engine, bt_run_decide, decision, &next);
    if (bt_failed(status) && (status.error->kind == BT_USAGE || status.error->kind == BT_REJECTED)) {
      cli_complain("%s", status.error->message); /* the approval is still open, so they are asked again */
      bt_status_free(status);
      continue;
    }
    BT_TRY(status);
    /* The same approval still needs other people. */
    bool needs_others = json_equal(json_object_get(report, "approval"), json_object_get(next, "approval"));
    json_decref(report);
    report = next;
    if (needs_others) {
      cli_line(stderr, "That is recorded. It needs someone else to accept too.");
      break;
    }
  }
  if (json) {
    cli_json(stdout, report);
  } else {
    show_output(report, false, &shown);
    cli_render_ending(stderr, report);
  }
  *out = bt_steal(&report);
  return BT_OK;
}
