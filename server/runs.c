/* The routes that start, read, stop and decide runs. */
#include "server/routes.h"

#define CANCEL_WAIT_SECONDS 5

static bt_status reply_report(exchange *call, const json_t *report) {
  bool malformed = report_is(report, "refused") &&
                   !strcmp(bt_json_text_at(json_object_get(report, "error"), "kind"), "usage");
  int code = report_is_running(report) ? 202 : 200;
  http_reply_json(call->request, malformed ? 400 : code, report);
  return BT_OK;
}

typedef enum { WHEN_STOPPED, AT_ONCE, AS_IT_GOES } reply_time;
#define REPLY_KEYS                                                                                           \
  {"wait", BT_IS_FLAG}, { "stream", BT_IS_FLAG }

/* Takes those keys out of a body, since they are the server's and not the run's. */
static reply_time take_reply_time(json_t *body) {
  reply_time when = bt_json_get_flag(body, "stream") ? AS_IT_GOES : WHEN_STOPPED;
  if (json_is_false(json_object_get(body, "wait"))) when = AT_ONCE;
  json_object_del(body, "wait");
  json_object_del(body, "stream");
  return when;
}

static bt_status carry_on(exchange *call, activity **place, reply_time when) {
  json_auto_t *report = NULL;
  if (when == WHEN_STOPPED) {
    BT_TRY(exchange_finish(call, place, &report));
    return reply_report(call, report);
  }
  /* A request that is repeated may find that its run has stopped. */
  BT_TRY(service_report(call->server, activity_run(*place), &report));
  if (report_is(report, "running") && when == AS_IT_GOES) return exchange_stream(call, place);
  if (report_is(report, "running")) activity_detach(place);
  return reply_report(call, report);
}

bt_status route_start_run(exchange *call) {
  static const bt_key keys[] = {
      {"request", BT_IS_TEXT},
      {"plan", BT_IS_TEXT},
      {"instructions", BT_IS_TEXT},
      {"inputs", BT_IS_OBJECT},
      {"trusted_inputs", BT_IS_OBJECT | BT_IS_TEXTS},
      {"requester", BT_IS_TEXT},
      {"user", BT_IS_TEXT},
      {"timezone", BT_IS_TEXT},
      {"continue", BT_IS_TEXT},
      {"secrets", BT_IS_OBJECT},
      {"audience", BT_IS_TEXT | BT_IS_TEXTS},
      {"tools", BT_IS_TEXTS},
      {"caller_tools", BT_IS_LIST},
      REPLY_KEYS,
      {0},
  };
  json_auto_t *job = NULL;
  BT_TRY(exchange_body(call, keys, &job));
  if (!json_object_get(job, "request") == !json_object_get(job, "plan"))
    return bt_fail(BT_USAGE, "give either `request` or `plan`");
  reply_time when = take_reply_time(job);
  if (when == AT_ONCE) BT_TRY(bt_json_set(job, "durable", json_true()));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_begin(call, job, &place));
  return carry_on(call, &place, when);
}

bt_status route_get_run(exchange *call) {
  json_auto_t *report = NULL;
  BT_TRY(exchange_report(call, call->id, &report));
  http_reply_json(call->request, 200, report);
  return BT_OK;
}

static bt_status ask_about_run(exchange *call, const char *operation, json_t **out) {
  json_auto_t *heading = NULL;
  BT_TRY(exchange_heading(call, call->id, &heading));
  return service_ask(call->server, operation, json_pack("{ss}", "run", call->id), out);
}

bt_status route_run_details(exchange *call) {
  json_auto_t *details = NULL;
  BT_TRY(ask_about_run(call, "show", &details));
  http_reply_json(call->request, 200, details);
  return BT_OK;
}

bt_status route_run_timeline(exchange *call) {
  json_auto_t *timeline = NULL;
  BT_TRY(ask_about_run(call, "timeline", &timeline));
  http_reply_json(call->request, 200, timeline);
  return BT_OK;
}

bt_status route_run_graph(exchange *call) {
  json_auto_t *graph = NULL;
  BT_TRY(ask_about_run(call, "graph", &graph));
  http_reply(call->request, 200, "image/svg+xml", bt_json_span_at(graph, "svg"));
  http_reply_header(call->request, "Content-Security-Policy",
                    "default-src 'none'; style-src 'unsafe-inline'; sandbox");
  return BT_OK;
}

static bool is_unfinished(const json_t *report) {
  return report_is(report, "running") || report_is(report, "waiting");
}

static bt_status find_unfinished(exchange *call, json_t **report) {
  BT_TRY(exchange_report(call, call->id, report));
  if (is_unfinished(*report)) return BT_OK;
  return bt_fail(BT_CONFLICT, "run %s has already ended as %s", call->id, bt_json_text_at(*report, "status"));
}

bt_status route_cancel_run(exchange *call) {
  json_auto_t *report = NULL, *ignored = NULL;
  BT_TRY(find_unfinished(call, &report));
  BT_TRY(service_ask(call->server, "cancel", json_pack("{ss}", "run", call->id), &ignored));
  activity_cancel(call->server, call->id);
  BT_TRY(exchange_await(call, is_unfinished, CANCEL_WAIT_SECONDS, &report));
  return reply_report(call, report);
}

bt_status route_resume_run(exchange *call) {
  static const bt_key keys[] = {{"secrets", BT_IS_OBJECT}, REPLY_KEYS, {0}};
  json_auto_t *which = NULL, *report = NULL;
  BT_TRY(exchange_body(call, keys, &which));
  BT_TRY(find_unfinished(call, &report));
  reply_time when = take_reply_time(which);
  BT_TRY(bt_json_set(which, "run", json_string(call->id)));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_reopen(call, report, bt_run_resume, which, &place));
  return carry_on(call, &place, when);
}

bt_status route_claim_call(exchange *call) {
  static const bt_key keys[] = {
      {"key", BT_IS_TEXT | BT_IS_REQUIRED}, {"claimant", BT_IS_NUMBER | BT_IS_REQUIRED}, {0}};
  json_auto_t *claim = NULL, *report = NULL, *granted = NULL;
  BT_TRY(exchange_body(call, keys, &claim));
  BT_TRY(find_unfinished(call, &report));
  BT_TRY(bt_json_set(claim, "run", json_string(call->id)));
  BT_TRY(service_ask(call->server, "claim", bt_steal(&claim), &granted));
  http_reply_json(call->request, 200, granted);
  return BT_OK;
}

/* An outcome that the run already has gives the report as it stands, so it is safe to send again. */
bt_status route_give_outcome(exchange *call) {
  static const bt_key keys[] = {{"key", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"outcome", BT_IS_OBJECT | BT_IS_REQUIRED},
                                {"secrets", BT_IS_OBJECT},
                                REPLY_KEYS,
                                {0}};
  static const bt_key outcome_keys[] = {
      {"value", BT_IS_ANYTHING}, {"failure", BT_IS_TEXT}, {"doubt", BT_IS_FLAG}, {0}};
  json_auto_t *which = NULL, *report = NULL;
  BT_TRY(exchange_body(call, keys, &which));
  BT_TRY(exchange_report(call, call->id, &report));
  reply_time when = take_reply_time(which);
  json_auto_t *outcome = json_incref(json_object_get(which, "outcome"));
  BT_TRY(bt_json_check_keys(outcome, outcome_keys, BT_USAGE));
  json_object_del(which, "outcome");
  for (bt_walk field = {.of = outcome}; bt_walk_next(&field);)
    BT_TRY(bt_json_set(which, field.key.bytes, json_incref(field.value)));
  BT_TRY(bt_json_set(which, "run", json_string(call->id)));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_reopen(call, report, bt_run_resume, which, &place));
  return carry_on(call, &place, when);
}

/* Another user's approval is as missing as one that never was. */
static bt_status find_approved_run(exchange *call, json_t **report) {
  json_auto_t *approval = NULL;
  bt_status status =
      service_ask(call->server, "approval", json_pack("{ss}", "approval", call->id), &approval);
  if (!bt_failed(status)) status = exchange_heading(call, bt_json_text_at(approval, "run"), report);
  if (!bt_failed(status) || status.error->kind != BT_MISSING) return status;
  bt_status_free(status);
  return bt_fail(BT_MISSING, "there is no approval %s", call->id);
}

/* The record always names the token. What a shared token's holder says of whom it acts for is noted beside
 * that, and is never taken for a person's name. */
static bt_status name_decider(const caller *who, json_t *decision) {
  const char *claim = who->person ? NULL : bt_json_get_text(decision, "by");
  BT_TRY(bt_json_set(decision, "by",
                     claim ? bt_json_format("token %s, for %s", who->name, claim)
                           : bt_json_format("token %s", who->name)));
  return bt_json_set(decision, "person", json_string(who->person ? who->person : ""));
}

static bt_status decide(exchange *call, bool approve) {
  static const bt_key keys[] = {{"refuse", BT_IS_LIST},
                                {"done", BT_IS_FLAG},
                                {"result", BT_IS_ANYTHING},
                                {"grant", BT_IS_FLAG},
                                {"set", BT_IS_LIST},
                                {"reason", BT_IS_TEXT},
                                {"by", BT_IS_TEXT},
                                {"secrets", BT_IS_OBJECT},
                                REPLY_KEYS,
                                {0}};
  json_auto_t *decision = NULL, *report = NULL;
  BT_TRY(exchange_body(call, keys, &decision));
  BT_TRY(find_approved_run(call, &report));
  reply_time when = take_reply_time(decision);
  BT_TRY(name_decider(&call->who, decision));
  BT_TRY(bt_json_set(decision, "approval", json_string(call->id)));
  BT_TRY(bt_json_set(decision, "approve", json_boolean(approve)));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_reopen(call, report, bt_run_decide, decision, &place));
  if (approve)
    call->server->metrics.approved++;
  else
    call->server->metrics.rejected++;
  return carry_on(call, &place, when);
}

bt_status route_approve(exchange *call) { return decide(call, true); }
bt_status route_reject(exchange *call) { return decide(call, false); }
