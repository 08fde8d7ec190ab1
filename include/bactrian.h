/* Bactrian: run an agent's tools on hostile data without being hijacked by it.
 *
 * Everything structured goes in and out as UTF-8 JSON text; docs/library.md gives each object's keys.
 * A function that can fail returns NULL, or an error for the caller to free. Text that comes back through a
 * `char **` is the caller's, to free with bt_free.
 *
 * There is no global state. Add tools and models before an engine's first run or query; from then on any
 * number of threads may use it. A run belongs to one thread at a time, except for bt_run_cancel and
 * bt_run_suspend. */
#ifndef BACTRIAN_H
#define BACTRIAN_H

#ifdef __cplusplus
extern "C" {
#endif

#define BT_API __attribute__((visibility("default")))

typedef struct bt_engine bt_engine;
typedef struct bt_run bt_run;
typedef struct bt_reply bt_reply;
typedef struct bt_error bt_error;

BT_API const char *bt_version(void);
BT_API void bt_free(char *text);

BT_API const char *bt_error_kind(const bt_error *error); /* "usage", "config", "state" and so on */
BT_API const char *bt_error_message(const bt_error *error);
BT_API int bt_error_line(const bt_error *error); /* 0 when there is none */
BT_API void bt_error_free(bt_error *error);

/* options: {"config": a file, or "config_text": Lua source; "state": a folder or postgresql:// URL}.
 * All are optional, and so is `options`. */
BT_API bt_error *bt_engine_new(const char *options, bt_engine **out);
BT_API void bt_engine_free(bt_engine *engine); /* Free its runs first. */

/* Answers `request` by calling bt_reply_value or bt_reply_error before it returns. It is called on the thread
 * that drives the run; a reader, or a tool that is `concurrent`, may be called on several at once. */
typedef void (*bt_callback)(void *context, const char *request, bt_reply *reply);
BT_API void bt_reply_value(bt_reply *reply, const char *json);
BT_API void bt_reply_error(bt_reply *reply, const char *message);
/* An error with one of the codes in the tool's `errors`, which is its word that it changed nothing. */
BT_API void bt_reply_code(bt_reply *reply, const char *code, const char *message);
/* An error after which the tool may have had its effect all the same, such as a timeout. The same call then
 * asks before it runs again. No reply, or a value that is not JSON, counts as this. */
BT_API void bt_reply_doubt(bt_reply *reply, const char *message);

/* Optional, for a model: the next whole characters of its text, as they are written. The reply is still due.
 */
BT_API void bt_reply_piece(bt_reply *reply, const char *text);

/* spec: the keys of a configuration's `tool`. A `tool` of that name in the configuration overrides them.
 * The request is {"tool", "args", "run", "user", "key", "secrets"}, and the reply is the result. */
BT_API bt_error *bt_engine_add_tool(bt_engine *engine, const char *name, const char *spec,
                                    bt_callback callback, void *context);
/* role: "planner" or "quarantine". The request is {"system", "messages": [{"role", "content"}], "schema",
 * "run"}, and the reply is the model's text as a JSON string, or {"text", "input_tokens", "output_tokens"}.
 */
BT_API bt_error *bt_engine_set_model(bt_engine *engine, const char *role, bt_callback callback,
                                     void *context);

/* Reads or checks without running anything: "check", "tools", "runs", "report", "show". */
BT_API bt_error *bt_engine_query(bt_engine *engine, const char *name, const char *arguments, char **out);

/* Each of these three stores its request and gives a run that is ready to go on.
 *   job:      {"request" or "plan", "instructions", "inputs", "user", "continue", "secrets", "audience",
 *              "idempotency_key"}
 *   decision: {"approval", "approve": true or false, "refuse": [indexes in the report's calls], "by",
 *              "reason", "set": [{"call": index, "parameter", "value"}], "done", "result", "grant",
 *              "secrets", "known_calls"}
 *   which:    {"run", "secrets"} */
BT_API bt_error *bt_run_new(bt_engine *engine, const char *job, bt_run **out);
BT_API bt_error *bt_run_decide(bt_engine *engine, const char *decision, bt_run **out);
BT_API bt_error *bt_run_resume(bt_engine *engine, const char *which, bt_run **out);

BT_API const char *bt_run_id(const bt_run *run);
/* Is told of each of the run's events as it happens, and of the answer as it is written: {"kind", "run",
 * "body"}, as in docs/events.md. The run waits for it. Calls come on any thread, but one at a time. Set it
 * before the run is started or waited for. */
typedef void (*bt_event_callback)(void *context, const char *event);
BT_API void bt_run_on_event(bt_run *run, bt_event_callback callback, void *context);
/* For an event loop: drives the run on a thread of its own. *fd, which the run owns, becomes readable when
 * bt_run_wait would not block. */
BT_API bt_error *bt_run_start(bt_run *run, int *fd);
/* Gives the report once the run has ended or waits for a person. Unless it was started, the run is driven on
 * this thread. A plan that fails is a report, not an error. */
BT_API bt_error *bt_run_wait(bt_run *run, char **report);
/* Stops the run soon, as failed with the kind "cancelled". Safe in any thread and in a signal handler. */
BT_API void bt_run_cancel(bt_run *run);
/* Puts the run down between two calls, for any process to resume. Its report has the status "running". Safe
 * where bt_run_cancel is. */
BT_API void bt_run_suspend(bt_run *run);
BT_API void bt_run_free(bt_run *run); /* Cancels a started run, and waits for it. Accepts NULL. */

#ifdef __cplusplus
}
#endif
#endif
