/* The routes that start, read, stop and decide runs. */
#include "server/routes.h"

#define DEFAULT_PAGE 50
#define MAX_PAGE 500
#define CANCEL_WAIT_SECONDS 5

static bt_status reply_report(exchange *call, const json_t *report) {
  bool malformed =
      report_is(report, "refused") && !strcmp(text_at(json_object_get(report, "error"), "kind"), "usage");
  http_reply_json(call->request, malformed ? 400 : report_is(report, "running") ? 202 : 200, report);
  return BT_OK;
}

/* Takes "wait" out of a body, since it is the server's and not the run's. */
static bool take_wait(json_t *body) {
  bool wait = !json_is_false(json_object_get(body, "wait"));
  json_object_del(body, "wait");
  return wait;
}

static bt_status carry_on(exchange *call, activity **place, bool wait) {
  json_auto_t *report = NULL;
  if (wait) {
    BT_TRY(exchange_finish(call, place, &report));
  } else {
    BT_TRY(service_report(call->server, activity_run(*place), &report));
    if (report_is(report, "running")) activity_detach(place);
  }
  return reply_report(call, report);
}

bt_status route_start_run(exchange *call) {
  static const bt_key keys[] = {
      {"request", BT_IS_TEXT},
      {"plan", BT_IS_TEXT},
      {"inputs", BT_IS_OBJECT},
      {"user", BT_IS_TEXT},
      {"continue", BT_IS_TEXT},
      {"secrets", BT_IS_OBJECT},
      {"audience", BT_IS_TEXT | BT_IS_TEXTS},
      {"tools", BT_IS_TEXTS},
      {"wait", BT_IS_FLAG},
      {0},
  };
  json_auto_t *job = NULL;
  BT_TRY(exchange_body(call, keys, &job));
  if (!json_object_get(job, "request") == !json_object_get(job, "plan"))
    return bt_fail(BT_USAGE, "give either `request` or `plan`");
  bool wait = take_wait(job);
  if (!wait) BT_TRY(bt_json_set(job, "durable", json_true()));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_begin(call, job, &place));
  return carry_on(call, &place, wait);
}

static bt_status read_filter(exchange *call, long long *limit, json_t **out) {
  static const char statuses[] = " running waiting done failed refused denied ";
  const char *user, *status = http_query(call->request, "status"),
                    *before = http_query(call->request, "before");
  BT_TRY(exchange_user(call, http_query(call->request, "user"), &user));
  BT_TRY(exchange_number("limit", http_query(call->request, "limit"), 1, MAX_PAGE, limit));
  BT_AUTO_FREE char *word = NULL;
  if (status) BT_TRY(bt_format(&word, " %s ", status));
  if (status && (strchr(status, ' ') || !strstr(statuses, word)))
    return bt_fail(BT_USAGE, "status must be one of:%.*s", (int)sizeof statuses - 2, statuses);
  if (before && !bt_utf8_valid(bt_span_of(before))) return bt_fail(BT_USAGE, "before must be a run's id");
  return bt_json_made(json_pack("{ss*ss*ss*}", "user", user, "status", status, "before", before), out);
}

/* Adds the caller's runs to `visible` until there are `wanted`, or no more. The journal knows nothing of
 * tokens, so one that sees only its own runs has to read past the others. */
static bt_status collect_runs(exchange *call, json_t *filter, size_t wanted, json_t *visible) {
  for (size_t batch = wanted;; batch = MAX_PAGE) {
    json_auto_t *found = NULL;
    BT_TRY(bt_json_set(filter, "limit", json_integer((json_int_t)batch)));
    BT_TRY(service_ask(call->server, "runs", json_incref(filter), &found));
    for (size_t i = 0; i < json_array_size(found) && json_array_size(visible) < wanted; i++)
      if (caller_sees(&call->who, json_array_get(found, i)))
        BT_TRY(bt_json_append(visible, json_incref(json_array_get(found, i))));
    if (json_array_size(found) < batch || json_array_size(visible) == wanted) return BT_OK;
    if (http_client_left(call->request)) return bt_fail(BT_USAGE, "the client has left");
    BT_TRY(bt_json_set(filter, "before", json_string(text_at(json_array_get(found, batch - 1), "run"))));
  }
}

bt_status route_list_runs(exchange *call) {
  long long limit = DEFAULT_PAGE;
  json_auto_t *filter = NULL, *visible = NULL, *page = NULL;
  BT_TRY(read_filter(call, &limit, &filter));
  BT_TRY(bt_json_made(json_array(), &visible));
  size_t size = (size_t)limit;
  BT_TRY(
      collect_runs(call, filter, size + 1, visible)); /* one more, to learn whether there is another page */
  const json_t *last = json_array_remove(visible, size) == 0 ? json_array_get(visible, size - 1) : NULL;
  BT_TRY(bt_json_made(json_pack("{sOsO?}", "runs", visible, "next", json_object_get(last, "run")), &page));
  http_reply_json(call->request, 200, page);
  return BT_OK;
}

bt_status route_get_run(exchange *call) {
  json_auto_t *report = NULL;
  BT_TRY(exchange_report(call, call->id, &report));
  http_reply_json(call->request, 200, report);
  return BT_OK;
}

static bt_status ask_about_run(exchange *call, const char *operation, json_t **out) {
  json_auto_t *report = NULL;
  BT_TRY(exchange_report(call, call->id, &report));
  return service_ask(call->server, operation, json_pack("{ss}", "run", call->id), out);
}

bt_status route_run_details(exchange *call) {
  json_auto_t *details = NULL;
  BT_TRY(ask_about_run(call, "show", &details));
  http_reply_json(call->request, 200, details);
  return BT_OK;
}

bt_status route_run_graph(exchange *call) {
  json_auto_t *graph = NULL;
  BT_TRY(ask_about_run(call, "graph", &graph));
  http_reply(call->request, 200, "image/svg+xml", bt_json_span(json_object_get(graph, "svg")));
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
  return bt_fail(BT_CONFLICT, "run %s has already ended as %s", call->id, text_at(*report, "status"));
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
  static const bt_key keys[] = {{"secrets", BT_IS_OBJECT}, {"wait", BT_IS_FLAG}, {0}};
  json_auto_t *which = NULL, *report = NULL;
  BT_TRY(exchange_body(call, keys, &which));
  BT_TRY(find_unfinished(call, &report));
  bool wait = take_wait(which);
  BT_TRY(bt_json_set(which, "run", json_string(call->id)));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_reopen(call, report, bt_run_resume, which, &place));
  return carry_on(call, &place, wait);
}

/* Another user's approval is as missing as one that never was. */
static bt_status find_approved_run(exchange *call, json_t **report) {
  json_auto_t *approval = NULL;
  bt_status status =
      service_ask(call->server, "approval", json_pack("{ss}", "approval", call->id), &approval);
  if (!bt_failed(status)) status = exchange_report(call, text_at(approval, "run"), report);
  if (!bt_failed(status) || status.error->kind != BT_MISSING) return status;
  bt_status_free(status);
  return bt_fail(BT_MISSING, "there is no approval %s", call->id);
}

/* The record always names the token. A person's name beside it is only the token holder's word. */
static json_t *decider(const exchange *call, const char *person) {
  return person ? bt_json_format("token %s, for %s", call->who.name, person)
                : bt_json_format("token %s", call->who.name);
}

static bt_status decide(exchange *call, bool approve) {
  static const bt_key keys[] = {{"refuse", BT_IS_LIST},    {"done", BT_IS_FLAG}, {"by", BT_IS_TEXT},
                                {"secrets", BT_IS_OBJECT}, {"wait", BT_IS_FLAG}, {0}};
  json_auto_t *decision = NULL, *report = NULL;
  BT_TRY(exchange_body(call, keys, &decision));
  BT_TRY(find_approved_run(call, &report));
  bool wait = take_wait(decision);
  BT_TRY(bt_json_set(decision, "by", decider(call, bt_json_get_text(decision, "by"))));
  BT_TRY(bt_json_set(decision, "approval", json_string(call->id)));
  BT_TRY(bt_json_set(decision, "approve", json_boolean(approve)));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_reopen(call, report, bt_run_decide, decision, &place));
  ++*(approve ? &call->server->metrics.approved : &call->server->metrics.rejected);
  return carry_on(call, &place, wait);
}

bt_status route_approve(exchange *call) { return decide(call, true); }
bt_status route_reject(exchange *call) { return decide(call, false); }
