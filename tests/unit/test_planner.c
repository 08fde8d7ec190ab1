/* What the planner is told, and how its plan is found. The model is a script. */
#include "model/wire.h"
#include "planner/planner.h"
#include "planner/reply.h"

#include <setjmp.h>

#include <cmocka.h>

#define OK(call) assert_true(bt_succeeded(call))
#define HOLDS(text, part)                                                                                    \
  if (!strstr(text, part)) fail_msg("no \"%s\" in: %s", part, text)

static json_t *parsed(const char *text) {
  json_t *value = NULL;
  OK(bt_json_parse(bt_span_of(text), &value));
  return value;
}

static bt_type *type_of(const char *text) {
  json_auto_t *notation = parsed(text);
  bt_type *type = NULL;
  OK(bt_type_parse(notation, &type));
  return type;
}

typedef struct {
  const char *const *replies;
  json_t *last_request;
} script;

static bt_status scripted(void *context, const char *request, const bt_listener *listener, json_t **reply) {
  (void)listener;
  script *model = context;
  json_decref(model->last_request);
  model->last_request = parsed(request);
  return bt_json_made(json_pack("{ss si}", "text", *model->replies++, "input_tokens", 7), reply);
}

static const char *message_at(const json_t *messages, size_t index) {
  return bt_json_get_text(json_array_get(messages, index), "content");
}

static void the_plan_is_found_however_it_is_wrapped(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"```lua\nreturn 1\n```", "return 1\n"},
      {"```lua\nreturn 1```", "return 1"},
      {"Here: ```Lua \r\nreturn 1\r\n```\r\nDone.", "return 1\r\n"},
      {"```\nreturn 1\n```", "return 1\n"},
      {"```lua\ndraft\n```\nBetter:\n```lua\nreturn 1\n```\n```\noutput\n```", "return 1\n"},
      {"One ```lua block follows.\n```json\n{}\n```\n```lua\nreturn 1\n```", "return 1\n"},
      {"```lua\nreturn '```' .. x\n```", "return '```' .. x\n"},
      {"````lua\nreturn [[\n```\n]]\n````", "return [[\n```\n]]\n"},
      {"```lua\nreturn 1", NULL},
      {"```python\nprint(1)\n```", NULL},
      {"return 1", NULL},
  };
  for (size_t i = 0; i < BT_COUNT(cases); i++) {
    bt_span plan = {0};
    bool found = bt_reply_find_plan(cases[i][0], &plan);
    if (cases[i][1] ? !found || !bt_span_is(plan, cases[i][1]) : found)
      fail_msg("wrong for: %s", cases[i][0]);
  }
}

static void signatures_say_what_is_guarded_and_trusted(void **state) {
  (void)state;
  BT_AUTO(bt_type_free_at) bt_type *none = type_of("[]");
  BT_AUTO(bt_type_free_at) bt_type *letter = type_of("{\"to\": \"email\", \"body\": \"string?\"}");
  BT_AUTO(bt_type_free_at)
  bt_type *mails = type_of("[{\"id\": \"string\", \"subject\": \"string\", \"attachments\": [\"string\"]}]");
  json_auto_t *id = parsed("[\"id\"]"), *to = parsed("[\"to\"]"), *body = parsed("[\"body\"]");
  const bt_signature tools[] = {
      {"inbox", "Unread mail.\nNewest first.", none, mails, "read", "user", .trusted_paths = id},
      {"send", "", letter, mails->element, "write", "parameters", .recipients = to, .free = body},
  };
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_planner_write_signatures(&text, tools, BT_COUNT(tools));
  assert_string_equal(
      bt_buffer_string(&text),
      "inbox{} -> { { id = \"string\", subject = \"string\", attachments = { \"string\" } } }\n"
      "  [read; trusted fields: id]\n  Unread mail.\n  Newest first.\n"
      "send{ to = \"email\", body = \"string?\" } -> <an element of inbox>\n"
      "  [write; sent to: to; free: body]\n");
}

static void the_task_has_handles_and_earlier_turns(void **state) {
  (void)state;
  json_auto_t *turns = parsed("[{\"request\": \"Count\", \"plan\": \"return 1\", \"name\": \"r1\"}]");
  const bt_planner_handle handle = {"input", "ticket", "untrusted", NULL};
  bt_brief brief = {"Go on", .handles = &handle, .handle_count = 1, .turns = turns, .today = "2026-03-02"};
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_planner_write_task(&text, &brief);
  HOLDS(text.bytes, "Count\n```lua\nreturn 1\n```\nIts result is earlier.r1.");
  HOLDS(text.bytes, "input.ticket (untrusted): \"any\"\nToday: 2026-03-02\nRequest: Go on");
}

static void a_stored_conversation_carries_on(void **state) {
  (void)state;
  script replies = {(const char *const[]){"", "```lua\nfirst\n```", "```lua\nsecond\n```"}, NULL};
  bt_model *model = NULL;
  OK(bt_model_from_callback(scripted, &replies, &model));
  bt_brief brief = {.request = "Do it"};
  bt_usage usage = {0};
  json_auto_t *conversation = json_array();
  BT_AUTO_FREE char *first = NULL;
  OK(bt_planner_plan(model, &brief, conversation, (bt_deadline){0}, &usage, &first));
  assert_string_equal(first, "first\n");

  BT_AUTO_FREE char *stored = NULL;
  BT_AUTO_FREE char *second = NULL;
  OK(bt_json_text(conversation, 0, &stored));
  json_auto_t *restored = parsed(stored);
  OK(bt_planner_tell_failure(restored, BT_TOOL, 3, NULL, &(bt_call_site){"inbox", 1}, 1));
  OK(bt_planner_plan(model, &brief, restored, (bt_deadline){0}, &usage, &second));
  assert_string_equal(second, "second\n");
  const json_t *sent = json_object_get(replies.last_request, "messages");
  assert_int_equal(json_array_size(sent), 5);
  HOLDS(message_at(sent, 2), "holds no plan");
  HOLDS(message_at(sent, 4), "on line 3 with an error of the kind \"tool\"");
  HOLDS(message_at(sent, 4), "line 1: inbox\n");
  assert_int_equal(usage.input, 21);
  json_decref(replies.last_request);
  bt_model_free(model);
}

static void only_an_avoidable_ask_is_worth_a_message(void **state) {
  (void)state;
  json_auto_t *conversation = json_array();
  json_auto_t *calls =
      parsed("[{\"tool\": \"pay\", \"line\": 1, \"preview\": \"will ask\", \"why\": \"effect\"}]");
  bool told = true;
  OK(bt_planner_tell_previews(conversation, calls, &told));
  assert_false(told);
  assert_int_equal(json_array_size(conversation), 0);
  OK(bt_json_set(json_array_get(calls, 0), "avoidable", json_true()));
  OK(bt_planner_tell_previews(conversation, calls, &told));
  assert_true(told);
  HOLDS(message_at(conversation, 0), "line 1: pay will ask: effect\n");
}

static void a_request_that_offers_the_model_anything_is_not_plain(void **state) {
  (void)state;
  static const char *const bodies[] = {
      "{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"hi\"}]}",
      "{\"model\": \"m\", \"messages\": [], \"tools\": []}",
      "{\"model\": \"another\", \"messages\": []}",
      "{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": [{\"type\": \"image_url\"}]}]}",
  };
  for (size_t i = 0; i < BT_COUNT(bodies); i++) {
    json_auto_t *body = parsed(bodies[i]);
    assert_int_equal(bt_wire_is_plain(&(bt_dialect){.model = "m"}, body, false), i == 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_plan_is_found_however_it_is_wrapped),
      cmocka_unit_test(signatures_say_what_is_guarded_and_trusted),
      cmocka_unit_test(the_task_has_handles_and_earlier_turns),
      cmocka_unit_test(a_stored_conversation_carries_on),
      cmocka_unit_test(only_an_avoidable_ask_is_worth_a_message),
      cmocka_unit_test(a_request_that_offers_the_model_anything_is_not_plain),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
