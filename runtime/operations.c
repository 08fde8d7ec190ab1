/* Everything that a front end can ask of an engine, besides starting and deciding runs. None runs a tool for
 * a plan. */
#include "runtime/operations.h"
#include "runtime/frontend.h"

#define KEYS(...) ((const bt_key[]){__VA_ARGS__, {0}})
#define NO_KEYS ((const bt_key[]){{0}})
#define ONE_RUN                                                                                              \
  {"run", BT_IS_TEXT | BT_IS_REQUIRED}, { "user", BT_IS_TEXT }
#define ONE_ACCOUNT                                                                                          \
  {"server", BT_IS_TEXT | BT_IS_REQUIRED}, { "user", BT_IS_TEXT }

#define ONE_SESSION                                                                                          \
  {"session", BT_IS_TEXT}, {"user", BT_IS_TEXT}, {"token", BT_IS_TEXT}, { "joined", BT_IS_FLAG }

static const bt_key filter_keys[] = {{"user", BT_IS_TEXT},
                                     {"status", BT_IS_TEXT},
                                     {"tool", BT_IS_TEXT},
                                     {"asking", BT_IS_FLAG},
                                     {"asked", BT_IS_FLAG},
                                     {"abandoned", BT_IS_FLAG},
                                     {"before", BT_IS_TEXT},
                                     {"limit", BT_IS_NUMBER},
                                     {"detail", BT_IS_TEXT},
                                     {"search", BT_IS_TEXT},
                                     {0}};

static const struct {
  const char *name;
  bt_operation *operate;
  const bt_key *keys; /* NULL where the arguments are a job's */
  bool for_hosts;     /* part of the public interface */
} operations[] = {
    {"check", bt_check_plan, NULL, true},
    {"tools", bt_list_tools, NULL, true},
    {"prompt", bt_write_prompt, NULL, true},
    {"guide", bt_write_guide, NULL, false},
    {"lint", bt_lint_configuration, NO_KEYS, true},
    {"runs", bt_list_runs, filter_keys, true},
    {"count", bt_count_runs, filter_keys, false},
    {"progress", bt_give_progress, KEYS({"run", BT_IS_TEXT | BT_IS_REQUIRED}), false},
    {"report", bt_give_report, KEYS(ONE_RUN), true},
    {"heading", bt_give_heading, KEYS({"run", BT_IS_TEXT | BT_IS_REQUIRED}), false},
    {"show", bt_show_run, KEYS(ONE_RUN), true},
    {"events", bt_list_events,
     KEYS({"run", BT_IS_TEXT | BT_IS_REQUIRED}, {"after", BT_IS_NUMBER},
          {"limit", BT_IS_NUMBER | BT_IS_REQUIRED}),
     false},
    {"dialogue", bt_give_dialogue, KEYS(ONE_RUN), false},
    {"heard", bt_give_heard, KEYS(ONE_RUN), false},
    {"declared", bt_tell_if_declared, KEYS({"tool", BT_IS_TEXT | BT_IS_REQUIRED}), false},
    {"graph", bt_draw_run, KEYS(ONE_RUN), false},
    {"timeline", bt_give_timeline, KEYS(ONE_RUN), false},
    {"approval", bt_give_approval, KEYS({"approval", BT_IS_TEXT | BT_IS_REQUIRED}), false},
    {"flush_traces", bt_flush_traces, NO_KEYS, true},
    {"claim", bt_claim_call,
     KEYS({"run", BT_IS_TEXT | BT_IS_REQUIRED}, {"key", BT_IS_TEXT | BT_IS_REQUIRED},
          {"claimant", BT_IS_NUMBER | BT_IS_REQUIRED}),
     false},
    {"cancel", bt_cancel_run, KEYS(ONE_RUN), false},
    {"replay", bt_rejudge_run, KEYS(ONE_RUN), false},
    {"audit", bt_export_audit, KEYS({"fd", BT_IS_NUMBER | BT_IS_REQUIRED}), false},
    {"verify", bt_verify_audit, KEYS({"fd", BT_IS_NUMBER}), false},
    {"prune", bt_prune_runs, KEYS({"before", BT_IS_NUMBER | BT_IS_REQUIRED}), false},
    {"settings", bt_give_settings, KEYS({"reload", BT_IS_FLAG}, {"digest", BT_IS_TEXT}), false},
    {"trust", bt_grant_trust, NO_KEYS, false},
    {"doctor", bt_diagnose, NO_KEYS, false},
    {"guard_find", bt_guard_find, KEYS(ONE_SESSION, {"clues", BT_IS_LIST}), false},
    {"guard_show", bt_guard_show, KEYS(ONE_SESSION, {"events", BT_IS_LIST}, {"bookmark", BT_IS_TEXT}), true},
    {"sync_ahead", bt_sync_ahead, NO_KEYS, false},
    {"guard_hear", bt_guard_hear, KEYS(ONE_SESSION, {"texts", BT_IS_LIST}, {"ids", BT_IS_OBJECT}), false},
    {"guard_judge", bt_guard_judge,
     KEYS(ONE_SESSION, {"calls", BT_IS_LIST | BT_IS_REQUIRED}, {"tools", BT_IS_LIST}, {"only", BT_IS_TEXTS},
          {"blind", BT_IS_FLAG}, {"prompt", BT_IS_TEXT}, {"link", BT_IS_FLAG}, {"traceparent", BT_IS_TEXT}),
     true},
    {"guard_decide", bt_guard_decide,
     KEYS(ONE_SESSION, {"call", BT_IS_TEXT | BT_IS_REQUIRED}, {"approve", BT_IS_FLAG | BT_IS_REQUIRED},
          {"grants", BT_IS_FLAG}, {"by", BT_IS_TEXT}, {"reason", BT_IS_TEXT}),
     true},
    {"mcp_review", bt_review_servers,
     KEYS({"glance", BT_IS_FLAG}, {"update", BT_IS_FLAG}, {"user", BT_IS_TEXT}), false},
    {"mcp_login_begin", bt_begin_login, KEYS(ONE_ACCOUNT, {"redirect_uri", BT_IS_TEXT | BT_IS_REQUIRED}),
     false},
    {"mcp_login_finish", bt_finish_login,
     KEYS(ONE_ACCOUNT, {"pending", BT_IS_OBJECT | BT_IS_REQUIRED}, {"answer", BT_IS_OBJECT | BT_IS_REQUIRED}),
     false},
    {"mcp_logout", bt_end_login, KEYS(ONE_ACCOUNT), false},
    {"mcp_accept", bt_accept_servers, KEYS({"pins", BT_IS_OBJECT | BT_IS_REQUIRED}), false},
    {"mcp_import", bt_import_servers, KEYS({"text", BT_IS_TEXT | BT_IS_REQUIRED}, {"tools", BT_IS_OBJECT}),
     false},
    {"mcp_learn", bt_learn_type,
     KEYS({"tool", BT_IS_TEXT | BT_IS_REQUIRED}, {"samples", BT_IS_LIST | BT_IS_REQUIRED}), false},
};

static bt_status operate(bt_engine *engine, const char *name, const json_t *arguments, bool for_host,
                         json_t **out) {
  *out = NULL;
  for (size_t i = 0; i < BT_COUNT(operations); i++) {
    if (strcmp(name, operations[i].name) != 0 || (for_host && !operations[i].for_hosts)) continue;
    if (operations[i].keys) BT_TRY(bt_json_check_keys(arguments, operations[i].keys, BT_USAGE));
    BT_TRY(bt_engine_seal(engine));
    return operations[i].operate(engine, arguments, out);
  }
  return bt_fail(BT_USAGE,
                 "unknown query '%.80s'; the queries are check, tools, prompt, lint, runs, report and show",
                 name);
}

bt_status bt_engine_operate(bt_engine *engine, const char *name, const json_t *arguments, json_t **out) {
  return operate(engine, name, arguments, false, out);
}

bt_status bt_engine_operate_for_host(bt_engine *engine, const char *name, const json_t *arguments,
                                     json_t **out) {
  return operate(engine, name, arguments, true, out);
}
