/* The planner's conversation. It is stored without the first prompt, which the brief gives again. */
#include "planner/planner.h"

#include "planner/reply.h"

#define TRIES_FOR_A_FENCE 2
#define MAX_QUOTED_REPLY 300 /* bytes of a reply with no plan that the error repeats */
#define WHOLE_PLAN "Reply with the whole plan in one ```lua block."

static bt_status add_message(json_t *messages, const char *role, bt_span text) {
  return bt_json_append(messages, json_pack("{ss so}", "role", role, "content", bt_json_string(text)));
}

static bt_status tell(json_t *messages, const bt_buffer *text) {
  BT_TRY(bt_buffer_check(text));
  return add_message(messages, "user", bt_buffer_span(text));
}

static bt_status converse(bt_model *model, const bt_brief *brief, json_t *conversation, bt_deadline deadline,
                          bt_usage *usage, char **reply) {
  BT_AUTO_BUFFER bt_buffer system = {0};
  BT_AUTO_BUFFER bt_buffer task = {0};
  bt_planner_write_system(&system, brief);
  bt_planner_write_task(&task, brief);
  BT_TRY(bt_buffer_check(&system));
  json_auto_t *messages = NULL;
  BT_TRY(bt_json_made(json_array(), &messages));
  BT_TRY(tell(messages, &task));
  if (json_array_extend(messages, conversation) != 0) return bt_out_of_memory();

  bt_prompt prompt = {.system = bt_buffer_string(&system),
                      .messages = messages,
                      .grammar = brief->grammar,
                      .cacheable = true,
                      .user = brief->user};
  BT_TRY(bt_model_complete(model, &prompt, deadline, usage, reply));
  const char *said = bt_reply_after_thinking(*reply);
  bool blank = said[strspn(said, " \t\r\n")] == '\0'; /* providers reject a blank turn */
  return add_message(conversation, "assistant", bt_span_of(blank ? "(nothing)" : said));
}

bt_status bt_planner_plan(bt_model *model, const bt_brief *brief, json_t *conversation, bt_deadline deadline,
                          bt_usage *usage, char **out) {
  *out = NULL;
  for (int tries = 1;; tries++) {
    BT_AUTO_FREE char *reply = NULL;
    BT_TRY(converse(model, brief, conversation, deadline, usage, &reply));
    bt_span plan;
    if (bt_reply_find_plan(reply, &plan)) return bt_format(out, "%.*s", (int)plan.length, plan.bytes);
    if (tries == TRIES_FOR_A_FENCE)
      return bt_fail(BT_MODEL, "the planner wrote no plan. It said: %.*s", MAX_QUOTED_REPLY,
                     bt_reply_after_thinking(reply));
    BT_TRY(add_message(conversation, "user",
                       bt_span_of("That holds no plan. If the task cannot be done, let the plan return a "
                                  "sentence that says why. " WHOLE_PLAN)));
  }
}

static const char *text_at(const json_t *object, const char *key) {
  return bt_json_span(json_object_get(object, key)).bytes;
}

static int line_of(const json_t *entry) { return (int)json_integer_value(json_object_get(entry, "line")); }

bt_status bt_planner_tell_errors(json_t *conversation, const json_t *errors) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_text(&text, "The checker refused that plan, so none of it ran.\n");
  size_t index;
  const json_t *error;
  json_array_foreach (errors, index, error) {
    bt_buffer_format(&text, "line %d: %s\n", line_of(error), text_at(error, "message"));
    if (*text_at(error, "excerpt")) bt_buffer_format(&text, "%s\n", text_at(error, "excerpt"));
  }
  bt_buffer_text(&text, "Mend every error. " WHOLE_PLAN);
  return tell(conversation, &text);
}

bt_status bt_planner_tell_previews(json_t *conversation, const json_t *calls, bool *told) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_text(&text, "That plan is valid and has not run yet, but it may wait for the user's approval.\n");
  *told = false;
  size_t index;
  const json_t *call;
  json_array_foreach (calls, index, call) {
    if (!bt_json_get_flag(call, "avoidable")) continue;
    bt_buffer_format(&text, "line %d: %s %s: %s\n", line_of(call), text_at(call, "tool"),
                     text_at(call, "preview"), text_at(call, "why"));
    *told = true;
  }
  bt_buffer_text(&text, "If literals, llm.pick or oneof can do the same task without that, use them. If the "
                        "task needs it, change nothing. " WHOLE_PLAN);
  return *told ? tell(conversation, &text) : BT_OK;
}

static const char *advice_for(bt_kind kind) {
  switch (kind) {
  case BT_TOOL: return "The tool failed: its arguments may have been wrong, or what they name may not exist.";
  case BT_UNKNOWN: return "The reader found no answer: give it other data, or make the type optional.";
  case BT_MODEL: return "The reader gave no usable answer: try less data at a time, or a simpler type.";
  case BT_LIMIT: return "The plan used too much time, memory or calls.";
  case BT_FLOW:
    return "The plan changed a table or variable in a way that could not be followed: simplify it.";
  default: return "A value may have been nil, empty or of another type than the plan assumed.";
  }
}

bt_status bt_planner_tell_failure(json_t *conversation, bt_kind kind, int line, const bt_call_site *ran,
                                  size_t ran_count) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_format(&text, "That plan failed on line %d with an error of the kind \"%s\". ", line,
                   bt_kind_name(kind));
  bt_buffer_format(&text, "You cannot see its message. %s\n", advice_for(kind));
  bt_buffer_text(&text, ran_count ? "These calls ran:\n" : "No call ran.\n");
  for (size_t i = 0; i < ran_count; i++) bt_buffer_format(&text, "line %d: %s\n", ran[i].line, ran[i].tool);
  bt_buffer_text(&text, "Write a new plan that finishes the task. It starts afresh, with no variables. Read "
                        "again what it needs, but repeat no change that was already made. " WHOLE_PLAN);
  return tell(conversation, &text);
}
