#include "server/planning/terms.h"
#include "server/planning/sifting.h"

/* ---- Tools that do nothing ---- */

/* As Pydantic AI and Vercel's AI SDK write theirs. */
static bool is_stock_answer_tool(const json_t *tool) {
  const char *name = bt_json_text_at(tool, "name");
  return !strcmp(name, "final_result") || bt_starts_with(name, "final_result_") ||
         (!strcmp(name, "json") &&
          !strcmp(bt_json_text_at(tool, "description"), "Respond with a JSON object."));
}

/* As the OpenAI Agents SDK writes one. */
static bool is_stock_hand_off(const json_t *tool) {
  return bt_starts_with(bt_json_text_at(tool, "name"), "transfer_to_") &&
         bt_starts_with(bt_json_text_at(tool, "description"), "Handoff to the ") &&
         !json_object_size(json_object_get(json_object_get(tool, "parameters"), "properties"));
}

/* The gate does not see a call of one, so a stock name gives way to a tool that the configuration declares.
 */
static bt_status is_answer_tool(service *server, const json_t *tool, bool *out) {
  const char *name = bt_json_text_at(tool, "name");
  *out = bt_json_has_text(server->answer_tools, name);
  if (*out || !is_stock_answer_tool(tool)) return BT_OK;
  json_auto_t *declared = NULL;
  BT_TRY(service_ask(server, "declared", json_pack("{ss}", "tool", name), &declared));
  *out = json_is_false(declared);
  return BT_OK;
}

static const json_t *find_tool(const json_t *tools, const char *name) {
  for (bt_walk tool = {.of = tools}; bt_walk_next(&tool);)
    if (!strcmp(bt_json_text_at(tool.value, "name"), name)) return tool.value;
  return NULL;
}

bt_status terms_sort_tools(service *server, conversation *talk) {
  json_auto_t *offered = bt_steal(&talk->tools);
  BT_TRY(bt_json_made(json_array(), &talk->tools));
  BT_TRY(bt_json_made(json_array(), &talk->answer_tools));
  if (talk->choice == CHOICE_NAMED && !find_tool(offered, talk->chosen))
    return bt_fail(BT_USAGE, "`tool_choice` names %.80s, which is not in `tools`", talk->chosen);
  if (talk->choice == CHOICE_ANY && !json_array_size(offered))
    return bt_fail(BT_USAGE, "`tool_choice` demands a call, and there are no `tools`");
  for (bt_walk tool = {.of = offered}; talk->choice != CHOICE_NONE && bt_walk_next(&tool);) {
    bool answers;
    BT_TRY(is_answer_tool(server, tool.value, &answers));
    /* As an effect with no arguments it needs no approval, and is never handed out with a read. */
    if (is_stock_hand_off(tool.value)) BT_TRY(bt_json_set(tool.value, "effect", json_string("write")));
    BT_TRY(bt_json_append(answers ? talk->answer_tools : talk->tools, json_incref(tool.value)));
  }
  const json_t *answer = talk->choice == CHOICE_NAMED ? find_tool(talk->answer_tools, talk->chosen) : NULL;
  if (!answer) return BT_OK;
  json_array_clear(talk->tools);
  json_array_clear(talk->answer_tools);
  return bt_json_append(talk->answer_tools, bt_json_share(answer));
}

/* ---- The terms ---- */

static json_t *type_of_arguments(const json_t *tool) {
  json_t *schema = json_object_get(tool, "parameters");
  return schema ? json_pack("{sO}", "$schema", schema) : json_pack("{ss}", "$map", "any");
}

static bt_status add_returns(const conversation *talk, json_t *terms) {
  size_t count = json_array_size(talk->answer_tools);
  if (count == 1)
    return bt_json_set(terms, "returns", type_of_arguments(json_array_get(talk->answer_tools, 0)));
  if (count > 1) {
    json_auto_t *forms = json_object();
    for (bt_walk tool = {.of = talk->answer_tools}; bt_walk_next(&tool);)
      BT_TRY(bt_json_set(forms, bt_json_text_at(tool.value, "name"),
                         json_pack("{so}", "$optional", type_of_arguments(tool.value))));
    return bt_json_set(terms, "returns",
                       json_pack("{s[Os]}", "$describe", forms, "set exactly one of these fields"));
  }
  if (talk->schema) return bt_json_set(terms, "returns", json_pack("{sO}", "$schema", talk->schema));
  return talk->wants_object ? bt_json_set(terms, "returns", json_pack("{ss}", "$map", "any")) : BT_OK;
}

/* A call that gives the answer meets the demand for any call. */
static const char *first_call_of(const conversation *talk) {
  if (talk->choice == CHOICE_NAMED) return find_tool(talk->tools, talk->chosen) ? talk->chosen : NULL;
  return talk->choice == CHOICE_ANY && !json_array_size(talk->answer_tools) ? "*" : NULL;
}

/* The system messages among the first `count`, in paragraphs. Those that are data are left out, unless
 * `with_data`. */
static bt_status join_instructions(const conversation *talk, size_t count, bool with_data, bt_buffer *out) {
  for (const message *each = talk->messages; each < talk->messages + count; each++) {
    if (each->role != ROLE_SYSTEM || (each->is_data && !with_data)) continue;
    if (out->length) bt_buffer_text(out, "\n\n");
    bt_buffer_add(out, json_string_value(each->text), json_string_length(each->text));
  }
  return bt_buffer_check(out);
}

/* All but the instructions. Their digest is of those at the start, so a later reminder changes nothing. */
static bt_status make_outline(const conversation *talk, json_t **out) {
  BT_AUTO_BUFFER bt_buffer opening = {0};
  char digest[BT_DIGEST_SIZE];
  BT_TRY(join_instructions(talk, conversation_start(talk), true, &opening));
  bt_digest(bt_buffer_span(&opening), digest);
  BT_TRY(bt_json_made(json_pack("{sOss*ss}", "client_tools", talk->tools, "first_call", first_call_of(talk),
                                "digest", digest),
                      out));
  return add_returns(talk, *out);
}

bt_status terms_make(earlier_runs *earlier, conversation *talk, json_t **out) {
  BT_AUTO_BUFFER bt_buffer instructions = {0};
  BT_TRY(sift_messages(earlier, talk));
  BT_TRY(make_outline(talk, out));
  BT_TRY(join_instructions(talk, talk->count, false, &instructions));
  if (!instructions.length) return BT_OK;
  return bt_json_set(*out, "instructions", bt_json_string(bt_buffer_span(&instructions)));
}

static bool agree_on(const json_t *given, const json_t *stored, const char *key) {
  const json_t *value = json_object_get(given, key);
  return json_equal(value ? value : json_null(), json_object_get(stored, key));
}

bt_status terms_if_changed(earlier_runs *earlier, conversation *talk, const char *run, json_t **out) {
  const json_t *dialogue;
  json_auto_t *given = NULL;
  BT_TRY(earlier_dialogue(earlier, run, &dialogue));
  if (!dialogue) return BT_OK; /* an earlier version began it */
  const json_t *stored = json_object_get(dialogue, "terms");
  BT_TRY(make_outline(talk, &given));
  bool inherits_instructions = talk->is_tail && conversation_start(talk) == 0;
  /* A loop demands a call once, and then drops the demand. */
  bool is_same = agree_on(given, stored, "client_tools") && agree_on(given, stored, "returns") &&
                 (inherits_instructions || agree_on(given, stored, "digest")) &&
                 (!first_call_of(talk) || agree_on(given, stored, "first_call"));
  return is_same ? BT_OK : terms_make(earlier, talk, out);
}
