/* Which run a conversation is in. The ids that we hand out name it, so any replica can take the next turn. */
#include "server/chat.h"
#include "server/inert.h"
#include <strings.h>

#define CALL_PREFIX "call_"
#define PAUSE_WAIT_SECONDS 60

static bool is_from(const json_t *message, const char *role) {
  return !strcmp(text_at(message, "role"), role);
}

static bool says_continue(const json_t *message) {
  const char *text = text_at(message, "content");
  text += strspn(text, " \t\r\n\"");
  if (!is_from(message, "user") || strncasecmp(text, "continue", strlen("continue"))) return false;
  text += strlen("continue");
  return !text[strspn(text, " \t\r\n\".!")];
}

/* The last message before *index that is a turn, and not a reminder that the loop has put in. */
static const json_t *turn_before(const json_t *messages, size_t *index) {
  while (*index > 0)
    if (!is_from(json_array_get(messages, --*index), "system")) return json_array_get(messages, *index);
  return NULL;
}

static bt_span run_in_call_id(const char *id) {
  const char *digest = strrchr(id, '_');
  if (strncmp(id, CALL_PREFIX, strlen(CALL_PREFIX)) || digest <= id + strlen(CALL_PREFIX))
    return (bt_span){0};
  if (strlen(digest + 1) != CHAT_CALL_DIGITS || strspn(digest + 1, "0123456789abcdef") != CHAT_CALL_DIGITS)
    return (bt_span){0};
  return (bt_span){id + strlen(CALL_PREFIX), (size_t)(digest - id) - strlen(CALL_PREFIX)};
}

static bt_span run_in_notice(const json_t *message) {
  const char *text = text_at(message, "content");
  if (!is_from(message, "assistant") || strncmp(text, CHAT_NOTICE, strlen(CHAT_NOTICE))) return (bt_span){0};
  text += strlen(CHAT_NOTICE);
  return (bt_span){text, strcspn(text, ",")};
}

/* The run that the conversation goes on with, or nothing for a new request. Any call or notice of ours since
 * the user last asked for something shows that the request has its run, even if that has ended: planning it
 * again would hand out its calls again. An id that turns out not to be one of this caller's runs makes it
 * missing, so forged text gains nothing. */
static bt_span run_named(const json_t *messages) {
  size_t index = json_array_size(messages);
  for (const json_t *message; (message = turn_before(messages, &index));) {
    if (says_continue(message)) return run_in_notice(turn_before(messages, &index));
    if (is_from(message, "user")) break;
    bt_span run = run_in_call_id(text_at(message, "call_id"));
    if (!run.length) run = run_in_notice(message);
    if (run.length) return run;
  }
  return (bt_span){0};
}

static const json_t *result_of_call(const json_t *messages, const char *id) {
  for (bt_walk message = {.of = messages}; bt_walk_next(&message);)
    if (is_from(message.value, "tool") && !strcmp(text_at(message.value, "call_id"), id))
      return message.value;
  return NULL;
}

/* Gives the run the client's result, if it has the one that the run waits for. A repeat changes nothing. */
static bt_status answer_pending(exchange *call, const json_t *messages, json_t **report) {
  const json_t *pending = json_object_get(*report, "pending");
  if (!json_is_object(pending)) return BT_OK;
  BT_AUTO_FREE char *awaited = NULL;
  BT_TRY(chat_call_id(*report, &awaited));
  const json_t *message = result_of_call(messages, awaited);
  if (!message) return BT_OK;
  json_auto_t *answer = NULL, *before = bt_steal(report);
  BT_TRY(
      bt_json_made(json_pack("{sOsOsO}", "run", json_object_get(before, "run"), "key",
                             json_object_get(pending, "key"), "result", json_object_get(message, "content")),
                   &answer));
  BT_AUTO(activity_free_at) activity *place = NULL;
  bt_status status = exchange_reopen(call, before, bt_run_resume, answer, &place);
  if (!bt_failed(status)) return exchange_finish(call, &place, report);
  if (status.error->kind != BT_CONFLICT) return status;
  bt_status_free(status); /* a repeat of this request came first */
  return service_report(call->server, text_at(before, "run"), report);
}

static bt_status go_on(exchange *call, bt_span named, const char *user, const json_t *messages,
                       json_t **report) {
  BT_AUTO_FREE char *run = strndup(named.bytes, named.length);
  if (!run) return bt_out_of_memory();
  BT_TRY(exchange_report(call, run, report));
  if (strcmp(text_at(*report, "user"), user ? user : ""))
    return bt_fail(BT_MISSING, "there is no run %s", run);
  return answer_pending(call, messages, report);
}

static bt_status begin(exchange *call, const json_t *body, const char *user, const json_t *messages,
                       json_t **report) {
  json_auto_t *job = NULL;
  BT_TRY(chat_job(body, messages, &job));
  if (user) BT_TRY(bt_json_set(job, "user", json_string(user)));
  BT_AUTO(activity_free_at) activity *place = NULL;
  BT_TRY(exchange_begin(call, job, &place));
  return exchange_finish(call, &place, report);
}

static bool awaits_a_person(const json_t *report) {
  return report_is(report, "running") || bt_json_get_text(report, "approval");
}

static bool awaits_its_model(const json_t *report) {
  return report_is_running(report) || report_is_paused(report);
}

static bool has_nothing_to_lose(const json_t *report) {
  return !json_array_size(json_object_get(report, "calls")) && !bt_json_get_text(report, "plan");
}

/* A chat client has its own way to wait and try again. Without a key its next try starts another run. */
static bt_status pass_on_outage(exchange *call, const json_t *report) {
  json_auto_t *ignored = NULL;
  if (!http_header(call->request, "Idempotency-Key"))
    BT_TRY(service_ask(call->server, "cancel", json_pack("{ss}", "run", text_at(report, "run")), &ignored));
  const json_t *warnings = json_object_get(report, "warnings");
  BT_AUTO_BUFFER bt_buffer message = {0};
  inert_write(&message, bt_json_span(json_array_get(warnings, json_array_size(warnings) - 1)), false);
  http_reply_error(call->request, 502, "model", "%s", bt_buffer_string(&message));
  return BT_OK;
}

bt_status route_chat(exchange *call) {
  json_auto_t *body = NULL, *messages = NULL, *report = NULL;
  BT_TRY(exchange_body(call, NULL, &body));
  BT_TRY(chat_read_messages(json_object_get(body, "messages"), &messages));
  const json_t *choices = json_object_get(body, "n"), *named_user = json_object_get(body, "user");
  if (choices && json_number_value(choices) != 1) return bt_fail(BT_USAGE, "`n` must be 1");
  if (named_user && !json_is_string(named_user)) return bt_fail(BT_USAGE, "`user` must be text");
  const char *user;
  BT_TRY(exchange_user(call, json_string_value(named_user), &user));
  bt_span named = run_named(messages);
  BT_TRY(named.length ? go_on(call, named, user, messages, &report)
                      : begin(call, body, user, messages, &report));
  BT_TRY(exchange_await(call, report_is_running, EXCHANGE_AWAIT_SECONDS, &report));
  if (report_is_paused(report) && has_nothing_to_lose(report)) return pass_on_outage(call, report);
  BT_TRY(exchange_await(call, awaits_its_model, PAUSE_WAIT_SECONDS, &report));
  BT_TRY(exchange_await(call, awaits_a_person, call->server->limits.chat_wait_seconds, &report));
  return chat_reply(call, body, report);
}

bt_status route_models(exchange *call) {
  json_auto_t *list = NULL;
  BT_TRY(bt_json_made(json_pack("{ss s[{ss ss si ss}]}", "object", "list", "data", "id", "bactrian", "object",
                                "model", "created", 0, "owned_by", "bactrian"),
                      &list));
  http_reply_json(call->request, 200, list);
  return BT_OK;
}
