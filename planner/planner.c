/* The planner's conversation. It is stored without the first prompt, which the brief gives again.
 * An entry is a message, {"role", "content"}, or a choice from the index of tools, {"tools": [NAME]}. */
#include "planner/planner.h"

#include "planner/catalogue.h"
#include "planner/reply.h"
#include "planner/small/small.h"

#define TRIES_FOR_A_FENCE 2
#define MAX_ASKS_FOR_TOOLS 3
#define MAX_QUOTED_REPLY 300 /* bytes of a reply with no plan that the error repeats */
#define WHOLE_PLAN "Reply with the whole plan in one ```lua block."

static bt_status add_message(json_t *messages, const char *role, bt_span text) {
  return bt_json_append(messages, json_pack("{ss so}", "role", role, "content", bt_json_string(text)));
}

static bt_status tell(json_t *messages, const bt_buffer *text) {
  BT_TRY(bt_buffer_check(text));
  return add_message(messages, "user", bt_buffer_span(text));
}

typedef struct {
  bt_model *model;
  const bt_brief *brief;
  json_t *conversation;
  bt_deadline deadline;
  bt_usage *usage;
} exchange;

static const json_t *choice_in(const json_t *entry) { return json_object_get(entry, "tools"); }

/* The names of the tools that were last chosen, or NULL. */
static const json_t *last_choice(const json_t *conversation) {
  const json_t *last = NULL;
  for (bt_walk entry = {.of = conversation}; bt_walk_next(&entry);)
    if (choice_in(entry.value)) last = choice_in(entry.value);
  return last;
}

/* A conversation that has choices starts with one. */
static bt_choice_turn turn_of_last_choice(const json_t *conversation) {
  bool is_first = last_choice(conversation) == choice_in(json_array_get(conversation, 0));
  return is_first ? BT_FIRST_CHOICE : BT_LATER_CHOICE;
}

static bt_status complete(const exchange *work, const bt_buffer *system, const bt_buffer *grammar,
                          char **reply) {
  BT_AUTO_BUFFER bt_buffer task = {0};
  bt_planner_write_task(&task, work->brief);
  BT_TRY(bt_buffer_check(system));
  BT_TRY(bt_buffer_check(grammar));
  json_auto_t *messages = NULL;
  BT_TRY(bt_json_made(json_array(), &messages));
  BT_TRY(tell(messages, &task));
  for (bt_walk entry = {.of = work->conversation}; bt_walk_next(&entry);)
    if (!choice_in(entry.value)) BT_TRY(bt_json_append(messages, json_incref(entry.value)));
  bt_prompt prompt = {.system = bt_buffer_string(system),
                      .messages = messages,
                      .grammar = grammar->bytes,
                      .cacheable = true,
                      .user = work->brief->user,
                      .run = work->brief->run};
  return bt_model_complete(work->model, &prompt, work->deadline, work->usage, reply);
}

/* What `ask` wants goes first, so that it can push out an earlier choice where both do not fit. */
static bt_status note_choice(const exchange *work, const char *ask) {
  json_auto_t *names = NULL;
  BT_TRY(bt_catalogue_choose(work->brief, ask, last_choice(work->conversation), &names));
  return bt_json_append(work->conversation, json_pack("{sO}", "tools", names));
}

static bt_status choose_from_index(const exchange *work) {
  BT_AUTO_BUFFER bt_buffer system = {0};
  BT_AUTO_BUFFER bt_buffer grammar = {0};
  BT_AUTO_FREE char *reply = NULL;
  bt_planner_write_system(&system, work->brief);
  if (bt_model_takes_grammar(work->model)) bt_small_write_choice_grammar(&grammar, work->brief);
  BT_TRY(complete(work, &system, &grammar, &reply));
  return note_choice(work, bt_reply_after_thinking(reply));
}

static bt_status converse(const exchange *work, char **reply) {
  const json_t *choice = last_choice(work->conversation);
  BT_AUTO_FREE bt_signature *chosen = NULL;
  bt_brief shown = *work->brief;
  if (choice) {
    BT_TRY(bt_catalogue_signatures(work->brief, choice, &chosen, &shown.tool_count));
    bt_catalogue_shorten(work->brief, turn_of_last_choice(work->conversation), chosen, shown.tool_count);
    shown.tools = chosen;
  }
  BT_AUTO_BUFFER bt_buffer system = {0};
  BT_AUTO_BUFFER bt_buffer grammar = {0};
  bt_planner_write_plan_system(&system, &shown, choice != NULL);
  if (shown.grammar) bt_buffer_text(&grammar, shown.grammar);
  if (shown.short_guide && bt_model_takes_grammar(work->model)) bt_small_write_grammar(&grammar, &shown);
  BT_TRY(complete(work, &system, &grammar, reply));
  const char *said = bt_reply_after_thinking(*reply);
  bool blank = said[strspn(said, " \t\r\n")] == '\0'; /* providers reject a blank turn */
  return add_message(work->conversation, "assistant", bt_span_of(blank ? "(nothing)" : said));
}

bt_status bt_planner_plan(bt_model *model, const bt_brief *brief, json_t *conversation, bt_deadline deadline,
                          bt_usage *usage, char **out) {
  exchange work = {model, brief, conversation, deadline, usage};
  *out = NULL;
  if (!last_choice(conversation) && bt_catalogue_is_needed(brief)) BT_TRY(choose_from_index(&work));
  for (int tries = 0, asks = 0;;) {
    BT_AUTO_FREE char *reply = NULL;
    BT_TRY(converse(&work, &reply));
    bt_span plan;
    if (bt_reply_find_plan(reply, &plan)) return bt_format(out, "%.*s", (int)plan.length, plan.bytes);
    const char *said = bt_reply_after_thinking(reply), *ask = strstr(said, BT_TOOLS_FENCE);
    const char *next =
        "That holds no plan. If the task cannot be done, let the plan return a sentence that says "
        "why. " WHOLE_PLAN;
    if (ask && last_choice(conversation) && asks++ < MAX_ASKS_FOR_TOOLS) {
      BT_TRY(note_choice(&work, ask + strlen(BT_TOOLS_FENCE)));
      next = "Whatever was found is now among your tools. " WHOLE_PLAN;
    } else if (++tries == TRIES_FOR_A_FENCE) {
      return bt_fail(BT_MODEL, "the planner wrote no plan. It said: %.*s", MAX_QUOTED_REPLY, said);
    }
    BT_TRY(add_message(conversation, "user", bt_span_of(next)));
  }
}

static int line_of(const json_t *entry) { return (int)json_integer_value(json_object_get(entry, "line")); }

static bt_status tell_findings(json_t *conversation, const char *opening, const json_t *findings,
                               const char *ending) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_text(&text, opening);
  for (bt_walk each = {.of = findings}; bt_walk_next(&each);) {
    bt_buffer_format(&text, "line %d: %s\n", line_of(each.value), bt_json_text_at(each.value, "message"));
    if (*bt_json_text_at(each.value, "excerpt"))
      bt_buffer_format(&text, "%s\n", bt_json_text_at(each.value, "excerpt"));
  }
  bt_buffer_format(&text, "%s " WHOLE_PLAN, ending);
  return tell(conversation, &text);
}

bt_status bt_planner_tell_errors(json_t *conversation, const json_t *errors) {
  return tell_findings(conversation, "The checker refused that plan, so none of it ran.\n", errors,
                       "Mend every error.");
}

bt_status bt_planner_tell_doubts(json_t *conversation, const json_t *doubts) {
  return tell_findings(conversation, "That plan has not run yet, and looks wrong.\n", doubts, "Mend it.");
}

bt_status bt_planner_tell_previews(json_t *conversation, const json_t *calls, bool *told) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_text(&text, "That plan is valid and has not run yet, but it may wait for the user's approval.\n");
  *told = false;
  for (bt_walk call = {.list = calls}; bt_walk_next(&call);) {
    if (!bt_json_get_flag(call.value, "avoidable")) continue;
    bt_buffer_format(&text, "line %d: %s %s: %s\n", line_of(call.value), bt_json_text_at(call.value, "tool"),
                     bt_json_text_at(call.value, "preview"), bt_json_text_at(call.value, "why"));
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

bt_status bt_planner_tell_failure(json_t *conversation, bt_kind kind, int line, const char *cause,
                                  const bt_call_site *ran, size_t ran_count) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_format(&text, "That plan failed on line %d with an error of the kind \"%s\". ", line,
                   bt_kind_name(kind));
  bt_buffer_format(&text, "You cannot see its message. %s\n", advice_for(kind));
  if (cause) bt_buffer_format(&text, "%s%s.\n", kind == BT_REJECTED ? "A rule denied the call: " : "", cause);
  bt_buffer_text(&text, ran_count ? "These calls ran:\n" : "No call ran.\n");
  for (size_t i = 0; i < ran_count; i++) bt_buffer_format(&text, "line %d: %s\n", ran[i].line, ran[i].tool);
  bt_buffer_text(&text, "Write a new plan that finishes the task. It starts afresh, with no variables. Read "
                        "again what it needs, but repeat no change that was already made. " WHOLE_PLAN);
  return tell(conversation, &text);
}
