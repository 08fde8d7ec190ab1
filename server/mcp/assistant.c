#include "server/mcp/assistant.h"

#include "base/text.h"
#include "server/log.h"
#include "server/mcp/runs.h"

/* A handle is named after its run, so that it works in any later session. */
#define HANDLE_PREFIX "run_"
#define RUN_ID_LENGTH 20

const char mcp_instructions[] =
    "Bactrian runs your plans, written in Lua, on tools whose data may be hostile. Call `guide` first. "
    "You never see untrusted data: it comes back as a handle, which later plans can use and the person can "
    "read.";

static const char guide_ending[] =
    "\n# Here\n"
    "Pass the plan to the `exec` tool instead of replying with it. `check` tries one without running it.\n"
    "A trusted result comes back as `result`. Any other comes back as a `handle`, such as "
    "`earlier." HANDLE_PREFIX
    "ID`, which later plans can use as a value. The person reads it with `bactrian show ID`.\n"
    "A run that is `waiting` needs the person, who decides with `bactrian show ID`. You cannot approve it, "
    "so tell them, do not run it again, and call `result` afterwards.\n"
    "A run that is `running` goes on by itself. Do not run it again: `result` waits for it.\n";

typedef bt_status handler(mcp_request *request, const json_t *arguments, json_t **out);

static bool text_is(const json_t *object, const char *key, const char *text) {
  return bt_span_is(bt_json_span_at(object, key), text);
}

static bt_status give_text(const char *text, bool failed, json_t **out) {
  return bt_json_made(json_pack("{s[{ss so}] sb}", "content", "type", "text", "text",
                                bt_json_string(bt_span_of(text)), "isError", failed),
                      out);
}

static bt_status give_object(const json_t *object, bool failed, json_t **out) {
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_json_text(object, 0, &text));
  BT_TRY(give_text(text, failed, out));
  return bt_json_set(*out, "structuredContent", bt_json_share(object));
}

/* The job for a plan, with the handles that its text names. */
static bt_status make_job(const mcp_service *service, const json_t *plan, json_t **out) {
  json_auto_t *job = json_pack("{sO* s{}}", "plan", plan, "handles");
  if (json_object_update(job, (json_t *)service->job) != 0) return bt_out_of_memory();
  for (const char *at = bt_json_span(plan).bytes; (at = strstr(at, HANDLE_PREFIX)); at++) {
    char name[sizeof HANDLE_PREFIX + RUN_ID_LENGTH] = "";
    if (strspn(at + strlen(HANDLE_PREFIX), "0123456789abcdef") != RUN_ID_LENGTH) continue;
    memcpy(name, at, sizeof name - 1);
    BT_TRY(bt_json_set(json_object_get(job, "handles"), name, json_string(name + strlen(HANDLE_PREFIX))));
  }
  return bt_json_made(bt_steal(&job), out);
}

/* ---- What the assistant learns of a run ---- */

static bool is_trusted(const json_t *label) { return text_is(label, "trust", "trusted"); }

static bt_status summarise_result(const json_t *report, json_t *summary) {
  const json_t *label = json_object_get(report, "label");
  if (is_trusted(label))
    return bt_json_set(summary, "result", bt_json_share(json_object_get(report, "result")));
  /* The type comes from the plan's text and the signatures, never from the value. */
  return bt_json_set(summary, "handle",
                     json_pack("{so ss sO*}", "name",
                               bt_json_format("earlier." HANDLE_PREFIX "%s", bt_json_get_text(report, "run")),
                               "trust", text_is(label, "trust", "chosen") ? "chosen" : "untrusted", "type",
                               json_object_get(report, "returns")));
}

static bt_status summarise_error(const json_t *report, json_t *summary) {
  const json_t *error = json_object_get(report, "error");
  /* Only the checker's messages are made from the plan's text alone. */
  bool is_static = text_is(report, "status", "refused") &&
                   (text_is(error, "kind", "syntax") || text_is(error, "kind", "check"));
  return bt_json_set(summary, "error",
                     json_pack("{sO sO sO*}", "kind", json_object_get(error, "kind"), "line",
                               json_object_get(error, "line"), "message",
                               is_static ? json_object_get(error, "message") : NULL));
}

static bt_status summarise_calls(const json_t *report, json_t *summary) {
  json_auto_t *ran = json_object(), *waiting = json_array();
  for (bt_walk call = {.of = json_object_get(report, "calls")}; bt_walk_next(&call);) {
    const char *tool = bt_json_get_text(call.value, "tool");
    if (bt_json_get_flag(call.value, "ran"))
      BT_TRY(bt_json_set(ran, tool, json_integer(json_integer_value(json_object_get(ran, tool)) + 1)));
    else if (text_is(call.value, "verdict", "ask") && !bt_json_has_text(waiting, tool))
      BT_TRY(bt_json_append(waiting, json_string(tool)));
  }
  if (text_is(report, "status", "waiting")) BT_TRY(bt_json_set(summary, "waiting_for", bt_steal(&waiting)));
  return bt_json_set(summary, "calls_made", bt_steal(&ran));
}

static bt_status summarise(const json_t *report, json_t **out) {
  json_auto_t *summary = json_pack("{sO sO}", "run", json_object_get(report, "run"), "status",
                                   json_object_get(report, "status"));
  const json_t *output = json_object_get(report, "output"),
               *output_label = json_object_get(report, "output_label");
  bool failed = json_is_object(json_object_get(report, "error"));
  if (!summary) return bt_out_of_memory();
  if (text_is(report, "status", "running")) {
    BT_TRY(bt_json_set(summary, "next",
                       json_string("It is still under way. Do not run it again: call `result`.")));
    return give_object(summary, false, out);
  }
  if (text_is(report, "status", "done")) BT_TRY(summarise_result(report, summary));
  if (failed) BT_TRY(summarise_error(report, summary));
  BT_TRY(summarise_calls(report, summary));
  if (json_string_length(output) > 0 && is_trusted(output_label))
    BT_TRY(bt_json_set(summary, "output", bt_json_share(output)));
  if (!json_object_get(summary, "result") || (json_string_length(output) > 0 && !is_trusted(output_label)))
    BT_TRY(bt_json_set(summary, "for_the_person",
                       bt_json_format("bactrian show %s", bt_json_get_text(report, "run"))));
  return give_object(summary, failed, out);
}

/* ---- The tools ---- */

static bt_status guide(mcp_request *request, const json_t *arguments, json_t **out) {
  json_auto_t *job = NULL, *prompt = NULL;
  BT_AUTO_FREE char *text = NULL;
  const json_t *wanted = json_object_get(arguments, "tools");
  bool asks = json_string_length(wanted) > 0;
  BT_TRY(make_job(request->service, NULL, &job));
  if (asks) BT_TRY(bt_json_set(job, "request", bt_json_share(wanted)));
  BT_TRY(bt_engine_operate(request->service->engine, "guide", job, &prompt));
  BT_TRY(bt_format(&text, "%s\n%s", bt_json_text_at(prompt, "text"), asks ? "" : guide_ending));
  return give_text(text, false, out);
}

static bt_status check(mcp_request *request, const json_t *arguments, json_t **out) {
  json_auto_t *job = NULL, *report = NULL;
  BT_TRY(make_job(request->service, json_object_get(arguments, "plan"), &job));
  BT_TRY(bt_engine_operate(request->service->engine, "check", job, &report));
  return give_object(json_object_get(report, "check"), !text_is(report, "status", "done"), out);
}

static bt_status exec(mcp_request *request, const json_t *arguments, json_t **out) {
  json_auto_t *job = NULL, *report = NULL;
  BT_TRY(make_job(request->service, json_object_get(arguments, "plan"), &job));
  if (request->traceparent) BT_TRY(bt_json_set(job, "traceparent", json_string(request->traceparent)));
  BT_TRY(mcp_run_start(request, job, &report));
  return summarise(report, out);
}

static bt_status result(mcp_request *request, const json_t *arguments, json_t **out) {
  const char *user = bt_json_get_text(request->service->job, "user");
  json_auto_t *which =
      json_pack("{sO ss}", "run", json_object_get(arguments, "run"), "user", user ? user : "");
  json_auto_t *report = NULL;
  BT_TRY(mcp_run_await(request, bt_json_get_text(arguments, "run"), &report));
  if (!report) BT_TRY(bt_engine_operate(request->service->engine, "report", which, &report));
  return summarise(report, out);
}

static const struct tool {
  const char *name, *description;
  const char *parameter; /* its one string */
  bool read_only;
  handler *handle;
  bool optional; /* the parameter may be left out */
} tools[] = {
    {"guide",
     "Gives the plan language and the signatures of the tools that plans can call. Read it first. "
     "With `tools`, which holds names or words to search for, it gives only those tools' signatures.",
     "tools", true, guide, true},
    {"check", "Checks a Lua plan without running it: its errors, and which calls would ask the person.",
     "plan", true, check, false},
    {"exec", "Runs a Lua plan. Gives a trusted result as a value, and any other as a handle for later plans.",
     "plan", false, exec, false},
    {"result",
     "Gives the outcome of an earlier run, such as one that was still running or waited for the person.",
     "run", true, result, false},
};

static json_t *schema_of(const struct tool *tool) {
  return json_pack("{ss s{s{ss}} s[s*] sb}", "type", "object", "properties", tool->parameter, "type",
                   "string", "required", tool->optional ? NULL : tool->parameter, "additionalProperties",
                   false);
}

bt_status mcp_list_tools(mcp_request *request, const json_t *params, json_t **out) {
  (void)request, (void)params;
  BT_TRY(bt_json_made(json_pack("{s[]}", "tools"), out));
  for (const struct tool *tool = tools; tool < tools + BT_COUNT(tools); tool++)
    BT_TRY(bt_json_append(json_object_get(*out, "tools"),
                          json_pack("{ss ss so s{sb}}", "name", tool->name, "description", tool->description,
                                    "inputSchema", schema_of(tool), "annotations", "readOnlyHint",
                                    tool->read_only)));
  return BT_OK;
}

static bt_status use(const struct tool *tool, mcp_request *request, const json_t *given, json_t **out) {
  json_auto_t *arguments = given && !json_is_null(given) ? bt_json_share(given) : json_object();
  const bt_key keys[] = {{tool->parameter, BT_IS_TEXT | (tool->optional ? 0 : BT_IS_REQUIRED)}, {0}};
  BT_TRY(bt_json_check_keys(arguments, keys, BT_USAGE));
  return tool->handle(request, arguments, out);
}

bt_status mcp_call_tool(mcp_request *request, const json_t *params, json_t **out) {
  const struct tool *tool = tools;
  while (tool < tools + BT_COUNT(tools) && !text_is(params, "name", tool->name)) tool++;
  if (tool == tools + BT_COUNT(tools))
    return bt_fail(BT_USAGE, "Unknown tool; there are guide, check, exec and result");
  request->traceparent = bt_json_get_text(json_object_get(params, "_meta"), "traceparent");
  bt_status status = use(tool, request, json_object_get(params, "arguments"), out);
  if (!bt_failed(status)) return BT_OK;

  /* These two kinds concern the assistant's own arguments. Any other is for the person's eyes. */
  bool own_fault = status.error->kind == BT_USAGE || status.error->kind == BT_MISSING;
  BT_AUTO_BUFFER bt_buffer shown = {0};
  bt_escape(&shown, bt_span_of(status.error->message), false);
  if (!own_fault) log_line("%s", status.error->message);
  bt_status_free(status);
  json_decref(bt_steal(out));
  return give_text(own_fault ? bt_buffer_string(&shown) : "Bactrian failed; its log has the cause.", true,
                   out);
}
