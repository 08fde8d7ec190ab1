#include "policy/functions.h"
#include "policy/groups.h"
#include "taint/name.h"
#include <strings.h>

#define DISGUISE 'q' /* in place of a keyword's last letter */

static bt_status call(const bt_tool_functions *tool, const char *key, const json_t *arguments, json_t **out) {
  if (!arguments) return bt_out_of_memory();
  return tool->evaluate(tool->context, json_object_get(tool->spec, key), arguments, out);
}

static bool is_list_of_texts(const json_t *list) {
  for (bt_walk member = {.of = list}; bt_walk_next(&member);)
    if (!json_is_string(member.value)) return false;
  return json_is_array(list);
}

/* ---- Telling a function's own word from data ---- */

static bool has_word_at(bt_span text, size_t at, bt_span word) {
  return word.length <= text.length - at && strncasecmp(text.bytes + at, word.bytes, word.length) == 0;
}

/* Whether a string anywhere in `data` holds `word`, in any case. */
static bool mentions(const json_t *data, bt_span word) {
  bt_span text = bt_json_span(data);
  for (size_t at = 0; at < text.length; at++)
    if (has_word_at(text, at, word)) return true;
  for (bt_walk part = {.of = data}; bt_walk_next(&part);)
    if (mentions(part.value, word)) return true;
  return false;
}

static bt_status disguise_text(json_t *string, bt_span word) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_add(&text, json_string_value(string), json_string_length(string));
  BT_TRY(bt_buffer_check(&text));
  for (size_t at = 0; at < text.length; at++)
    if (has_word_at(bt_buffer_span(&text), at, word)) text.bytes[at + word.length - 1] = DISGUISE;
  return json_string_setn_nocheck(string, bt_buffer_string(&text), text.length) ? bt_out_of_memory() : BT_OK;
}

/* Misspells `word` wherever a string in `data` holds it. */
static bt_status disguise(json_t *data, bt_span word) {
  if (json_is_string(data)) return disguise_text(data, word);
  for (bt_walk part = {.of = data}; bt_walk_next(&part);) BT_TRY(disguise(part.value, word));
  return BT_OK;
}

/* The function gave `keyword`. To learn whether it merely passed that on from its arguments, it is called
 * again with the word misspelt in them: the misspelling then comes back. One that fails on it proves nothing,
 * and is not believed. */
static bt_status came_from_data(const bt_tool_functions *tool, const char *key, const json_t *arguments,
                                const json_t *keyword, bool *out) {
  bt_span word = bt_json_span(keyword);
  *out = mentions(arguments, word);
  if (!*out) return BT_OK;
  json_auto_t *altered = json_deep_copy(arguments), *misspelt = json_deep_copy(keyword), *answer = NULL;
  if (!altered || !misspelt) return bt_out_of_memory();
  BT_TRY(disguise(altered, word));
  BT_TRY(disguise(misspelt, word));
  bt_status status = call(tool, key, altered, &answer);
  if (bt_failed(status) && status.error->kind != BT_TOOL) return status;
  if (bt_succeeded(status)) *out = mentions(answer, bt_json_span(misspelt));
  return BT_OK;
}

/* ---- The functions ---- */

bt_status bt_functions_audience(const bt_tool_functions *tool, json_t **out) {
  json_auto_t *arguments = json_pack("[O]", tool->args), *answer = NULL;
  BT_TRY(call(tool, "audience", arguments, &answer));
  if (!json_is_string(answer) && !json_is_array(answer))
    return bt_fail(BT_TOOL, "it must give \"user\", \"public\", a name or a list of names");
  bool is_name = false;
  if (bt_span_is(bt_json_span(answer), "user"))
    BT_TRY(came_from_data(tool, "audience", arguments, answer, &is_name));
  return bt_json_made(is_name ? json_pack("[O]", answer) : json_incref(answer), out);
}

static bt_status list_readers(const bt_tool_functions *tool, const json_t *arguments, const json_t *given,
                              json_t **out) {
  json_auto_t *names = json_array();
  if (!is_list_of_texts(given)) return bt_fail(BT_TOOL, "it must give \"public\" or a list of names");
  for (bt_walk name = {.of = given}; bt_walk_next(&name);) {
    bt_span text = bt_json_span(name.value);
    if (!bt_name_is_wildcard(text) || !mentions(arguments, text))
      BT_TRY(bt_json_append(names, json_incref(name.value)));
  }
  return bt_groups_expand(tool->groups, names, out);
}

static bt_status find_readers(const bt_tool_functions *tool, const json_t *value, json_t **out) {
  json_auto_t *arguments = json_pack("[O,O]", value, tool->args), *answer = NULL;
  BT_TRY(call(tool, "readers", arguments, &answer));
  bt_span word = bt_json_span(answer);
  if (json_is_null(answer) || bt_span_is(word, "user")) return bt_json_made(json_array(), out);
  bool is_name = true;
  if (bt_span_is(word, "public")) BT_TRY(came_from_data(tool, "readers", arguments, answer, &is_name));
  if (!is_name) return bt_json_made(bt_steal(&answer), out);
  json_auto_t *given = json_is_string(answer) ? json_pack("[O]", answer) : json_incref(answer);
  return given ? list_readers(tool, arguments, given, out) : bt_out_of_memory();
}

bt_status bt_functions_readers(const bt_tool_functions *tool, const json_t *value, json_t **out) {
  return bt_within(find_readers(tool, value, out), "its readers function");
}

bt_status bt_functions_trusted(const bt_tool_functions *tool, const json_t *value, json_t **out) {
  json_auto_t *arguments = json_pack("[O,O]", value, tool->args), *answer = NULL;
  BT_TRY(bt_within(call(tool, "trusted", arguments, &answer), "its trusted function"));
  if (json_is_null(answer) || json_is_false(answer)) return bt_json_made(json_array(), out);
  if (!json_is_true(answer) && (!is_list_of_texts(answer) || bt_json_has_text(answer, "")))
    return bt_fail(BT_TOOL, "its trusted function must give true, false or a list of paths");
  return bt_json_made(bt_steal(&answer), out);
}

bt_status bt_functions_is_owner(const bt_tool_functions *tool, const char *name, bool *out) {
  *out = false;
  if (!bt_json_is_function(json_object_get(tool->spec, "owner"))) return BT_OK;
  json_auto_t *arguments = json_pack("[O]", tool->args), *answer = NULL, *owners = NULL;
  BT_TRY(call(tool, "owner", arguments, &answer));
  if (json_is_null(answer) || json_is_false(answer)) return BT_OK;
  json_auto_t *given = json_is_string(answer) ? json_pack("[O]", answer) : json_incref(answer);
  if (!is_list_of_texts(given)) return bt_fail(BT_TOOL, "it must give a name, a list of names or nil");
  BT_TRY(bt_groups_expand(tool->groups, given, &owners));
  for (bt_walk owner = {.of = owners}; bt_walk_next(&owner);)
    *out |= bt_names_are_same(bt_json_span(owner.value), bt_span_of(name));
  return BT_OK;
}
