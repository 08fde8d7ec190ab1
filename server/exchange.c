/* What handlers share: reading a request, keeping callers apart, and starting runs for them. */
#include "base/text.h"
#include "server/routes.h"

#define MAX_IDEMPOTENCY_KEY 255

static bt_status refused(void) { return bt_fail(BT_USAGE, "refused"); }

bt_status exchange_parse(exchange *call, bt_span body, json_t **out) {
  bt_status status = bt_json_parse(body, out);
  if (!bt_failed(status) || status.error->kind != BT_LIMIT) return bt_within(status, "the body is not JSON");
  http_reply_error(call->request, 413, "limit", "the body: %s", status.error->message);
  return status;
}

bt_status exchange_body(exchange *call, const bt_key *keys, json_t **out) {
  bt_span body = http_body(call->request);
  BT_TRY(exchange_parse(call, body.length ? body : bt_span_of("{}"), out));
  if (!json_is_object(*out)) return bt_fail(BT_USAGE, "the body must be a JSON object");
  json_auto_t *given = bt_steal(out);
  BT_TRY(bt_json_made(json_object(), out));
  for (bt_walk field = {.object = given}; bt_walk_next(&field);) {
    if (json_is_null(field.value)) continue;
    if (json_is_string(field.value) && !bt_json_get_text(given, field.key.bytes))
      return bt_fail(BT_USAGE, "`%s` holds a NUL", field.key.bytes);
    if (json_object_setn_nocheck(*out, field.key.bytes, field.key.length, field.value))
      return bt_out_of_memory();
  }
  return keys ? bt_json_check_keys(*out, keys, BT_USAGE) : BT_OK;
}

bt_status exchange_user(exchange *call, const char *named, const char **out) {
  *out = call->who.user ? call->who.user : named;
  if (named && !bt_utf8_valid(bt_span_of(named))) return bt_fail(BT_USAGE, "`user` is not UTF-8");
  if (!named || !strcmp(named, *out)) return BT_OK;
  http_reply_error(call->request, 403, "forbidden", "this token is bound to another user");
  return refused();
}

static bt_status ask_of_visible_run(exchange *call, const char *operation, const char *run, json_t **out) {
  caller who = call->who;
  BT_TRY(exchange_user(call, http_query(call->request, "user"), &who.user));
  bt_status status =
      service_ask(call->server, operation, json_pack("{so}", "run", bt_json_string(bt_span_of(run))), out);
  if (bt_failed(status) && status.error->kind != BT_MISSING) return status;
  if (!bt_failed(status) && caller_sees(&who, *out)) return BT_OK;
  bt_status_free(status);
  return bt_fail(BT_MISSING, "there is no run %s", run);
}

bt_status exchange_report(exchange *call, const char *run, json_t **out) {
  return ask_of_visible_run(call, "report", run, out);
}

bt_status exchange_heading(exchange *call, const char *run, json_t **out) {
  return ask_of_visible_run(call, "heading", run, out);
}

bt_status exchange_number(const char *name, const char *text, long long least, long long most,
                          long long *value) {
  if (!text) return BT_OK;
  char *end;
  *value = strtoll(text, &end, 10);
  if (*text && !*end && *value >= least && *value <= most) return BT_OK;
  return bt_fail(BT_USAGE, "%s must be a whole number from %lld to %lld", name, least, most);
}

bt_status exchange_flag(exchange *call, const char *name, bool *out) {
  const char *text = http_query(call->request, name);
  *out = text && !strcmp(text, "true");
  return !text || *out || !strcmp(text, "false") ? BT_OK
                                                 : bt_fail(BT_USAGE, "%s must be true or false", name);
}

bt_status exchange_admit(exchange *call, const char *user, activity **out) {
  admission verdict = activity_admit(call->server, user, out);
  if (verdict == ADMITTED) return BT_OK;
  if (verdict == USER_FULL)
    http_reply_error(call->request, 429, "limit",
                     "this user already has %lld runs under way (max_runs_per_user)",
                     call->server->limits.max_runs_per_user);
  else if (call->server->draining)
    http_reply_error(call->request, 503, "limit", "the server is shutting down");
  else
    http_reply_error(call->request, 503, "limit", "the server already has %lld runs under way (max_runs)",
                     call->server->limits.max_runs);
  http_reply_header(call->request, "Retry-After", "1");
  return refused();
}

static bt_status bind_tools(exchange *call, json_t *job) {
  const json_t *wanted = json_object_get(job, "tools");
  if (!wanted && call->who.tools) return bt_json_set(job, "tools", bt_json_share(call->who.tools));
  for (bt_walk each = {.list = wanted}; bt_walk_next(&each);) {
    const char *tool = json_string_value(each.value);
    if (caller_may_use(&call->who, tool)) continue;
    http_reply_error(call->request, 403, "forbidden", "this token may not use the tool %s", tool);
    return refused();
  }
  return BT_OK;
}

/* Each token has keys of its own, or one could guess its way to another's report. */
static bt_status bind_key(exchange *call, json_t *job) {
  const char *key = http_header(call->request, "Idempotency-Key");
  if (!key) return BT_OK;
  if (!*key || strlen(key) > MAX_IDEMPOTENCY_KEY || !bt_utf8_valid(bt_span_of(key)))
    return bt_fail(BT_USAGE, "Idempotency-Key must be 1 to %d bytes of UTF-8", MAX_IDEMPOTENCY_KEY);
  return bt_json_set(job, "idempotency_key", bt_json_format("%s/%s", call->who.name, key));
}

static bt_status join_trace(exchange *call, json_t *arguments) {
  const char *traceparent = http_header(call->request, "traceparent");
  return traceparent ? bt_json_set(arguments, "traceparent", bt_json_string(bt_span_of(traceparent))) : BT_OK;
}

/* A database that crashes forgets a run that it had not synced: one that was not accepted, and had no effect.
 */
static bt_status unless_forgotten(bt_status status) {
  if (!bt_failed(status) || status.error->kind != BT_MISSING) return status;
  bt_status_free(status);
  return bt_fail(BT_STATE, "the database restarted before this run had any effect; send it again");
}

bt_status exchange_begin(exchange *call, json_t *job, activity **out) {
  const char *user, *earlier = bt_json_get_text(job, "continue");
  BT_TRY(exchange_user(call, bt_json_get_text(job, "user"), &user));
  if (call->who.user) BT_TRY(bt_json_set(job, "user", json_string(user)));
  json_auto_t *continued = NULL;
  if (earlier) BT_TRY(exchange_report(call, earlier, &continued));
  BT_TRY(bind_tools(call, job));
  BT_TRY(bind_key(call, job));
  BT_TRY(join_trace(call, job));
  if (!json_object_get(job, "tag")) BT_TRY(bt_json_set(job, "tag", json_object()));
  BT_TRY(bt_json_set(json_object_get(job, "tag"), "token", json_string(call->who.name)));
  BT_TRY(exchange_admit(call, user ? user : "", out));
  bt_status status = activity_open(*out, bt_run_new, NULL, job);
  return earlier ? status : unless_forgotten(status);
}

bt_status exchange_reopen(exchange *call, const json_t *report, run_opener opener, json_t *arguments,
                          activity **out) {
  BT_TRY(exchange_admit(call, bt_json_text_at(report, "user"), out));
  BT_TRY(join_trace(call, arguments));
  return activity_open(*out, opener, bt_json_text_at(report, "run"), arguments);
}

static bt_status watch_while(exchange *call, bool (*unsettled)(const json_t *report), long long seconds,
                             json_t **report) {
  int64_t until_ms = bt_monotonic_ms() + seconds * 1000;
  json_int_t events = -1; /* when a waiting run was last read: it may have moved on to another wait */
  for (unsigned looks = 0; unsettled(*report) && bt_monotonic_ms() < until_ms; looks++) {
    if (!service_pause(call->server, looks) || http_client_left(call->request)) break;
    json_auto_t *progress = NULL;
    BT_TRY(unless_forgotten(service_progress(call->server, bt_json_text_at(*report, "run"), &progress)));
    json_int_t events_now = json_integer_value(json_object_get(progress, "events"));
    if (report_is(*report, bt_json_text_at(progress, "status")) &&
        (report_is(*report, "running") || events_now == events))
      continue;
    events = events_now;
    json_auto_t *before = bt_steal(report);
    BT_TRY(unless_forgotten(service_report(call->server, bt_json_text_at(before, "run"), report)));
  }
  return BT_OK;
}

bt_status exchange_await(exchange *call, bool (*unsettled)(const json_t *report), long long seconds,
                         json_t **report) {
  if (!seconds || !unsettled(*report)) return BT_OK;
  BT_AUTO_FREE char *user = strdup(bt_json_text_at(*report, "user"));
  if (!user) return bt_out_of_memory();
  if (watcher_admit(call->server, user) != ADMITTED) return BT_OK;
  bt_status status = watch_while(call, unsettled, seconds, report);
  watcher_leave(call->server, user);
  return status;
}

bt_status exchange_finish(exchange *call, activity **place, json_t **report) {
  /* A repeated request gets the stored report, and nothing is counted or announced again. */
  if (http_header(call->request, "Idempotency-Key"))
    BT_TRY(unless_forgotten(service_report(call->server, activity_run(*place), report)));
  if (!*report || report_is_running(*report)) {
    json_decref(bt_steal(report));
    BT_TRY(unless_forgotten(activity_finish(*place, report)));
  }
  activity_free(bt_steal(place));
  return exchange_await(call, report_is_running, EXCHANGE_AWAIT_SECONDS, report);
}
