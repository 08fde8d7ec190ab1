#include "planner/grants.h"
#include "base/embed.h"
#include "planner/reply.h"

#define TRIES 2

BT_EMBED(grants_guide, "planner/grants.md")

static bt_status add_message(json_t *messages, const char *role, json_t *text) {
  return bt_json_append(messages, json_pack("{ss so}", "role", role, "content", text));
}

static bt_status write_task(const bt_grants_brief *brief, json_t *messages) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (brief->user) bt_buffer_format(&text, "The user is %s.\n\n", brief->user);
  for (bt_walk message = {.of = brief->earlier}; bt_walk_next(&message);)
    bt_buffer_format(&text, "Earlier message:\n%s\n\n", bt_json_span(message.value).bytes);
  for (bt_walk message = {.of = brief->messages}; bt_walk_next(&message);)
    bt_buffer_format(&text, "New message:\n%s\n\n", bt_json_span(message.value).bytes);
  BT_TRY(bt_buffer_check(&text));
  return add_message(messages, "user", bt_json_string(bt_buffer_span(&text)));
}

static bt_status read_reply(const bt_grants_brief *brief, const char *reply, json_t **out) {
  const char *start = strchr(bt_reply_after_thinking(reply), '{'), *end = strrchr(reply, '}');
  json_auto_t *answer = NULL;
  if (start && end > start) BT_TRY(bt_json_parse((bt_span){start, (size_t)(end + 1 - start)}, &answer));
  json_t *grants = json_object_get(answer, "grants");
  if (!json_is_array(grants)) return bt_fail(BT_USAGE, "the reply must be {\"grants\": [...]}");
  for (bt_walk grant = {.of = grants}; bt_walk_next(&grant);)
    BT_TRY(brief->check(brief->context, grant.value));
  *out = json_incref(grants);
  return BT_OK;
}

bt_status bt_planner_grants(bt_model *model, const bt_grants_brief *brief, json_t **out) {
  BT_AUTO_BUFFER bt_buffer system = {0};
  json_auto_t *messages = json_array();
  bt_usage usage = {0};
  bt_buffer_text(&system, grants_guide().bytes);
  bt_planner_write_signatures(&system, brief->tools, brief->tool_count);
  BT_TRY(bt_buffer_check(&system));
  BT_TRY(write_task(brief, messages));
  bt_prompt prompt = {.system = bt_buffer_string(&system), .messages = messages, .user = brief->user};
  for (int tries = 1;; tries++) {
    BT_AUTO_FREE char *reply = NULL;
    BT_TRY(bt_model_complete(model, &prompt, brief->deadline, &usage, &reply));
    bt_status fault = read_reply(brief, reply, out);
    if (!bt_failed(fault) || fault.error->kind != BT_USAGE) return fault;
    if (tries == TRIES) return bt_as_kind(fault, BT_MODEL);
    json_auto_t *advice = bt_json_format("%s. Reply with all the grants again.", fault.error->message);
    bt_status_free(fault);
    BT_TRY(add_message(messages, "assistant", bt_json_string(bt_span_of(reply))));
    BT_TRY(add_message(messages, "user", bt_steal(&advice)));
  }
}
