#include "tools/builtin/shell_plain.h"

#include "base/system.h"

#define SEPARATORS " \t\n;&|"

static const char *const parts[] = {"exported", "local"};

/* Reads one word without its quotes, and gives the rest. What a shell would expand stays as it is written,
 * and so does not equal the value that it gave. That is why wordexp is not used. */
static const char *read_word(const char *text, bt_buffer *word) {
  for (char quote = 0; *text && (quote || !strchr(SEPARATORS, *text)); text++) {
    if (*text == quote)
      quote = 0;
    else if (!quote && (*text == '\'' || *text == '"'))
      quote = *text;
    else
      bt_buffer_char(word, *text);
  }
  return text;
}

static bt_status split_words(const char *text, json_t *words) {
  while (*(text += strspn(text, SEPARATORS))) {
    BT_AUTO_BUFFER bt_buffer word = {0};
    text = read_word(text, &word);
    BT_TRY(bt_buffer_check(&word));
    BT_TRY(bt_json_append(words, bt_json_string(bt_buffer_span(&word))));
  }
  return BT_OK;
}

static bool is_spelt_out(const json_t *words, const char *name, const json_t *value) {
  if (!json_is_string(value)) return bt_json_has_text(words, "unset") && bt_json_has_text(words, name);
  json_auto_t *assignment = bt_json_format("%s=%s", name, json_string_value(value));
  return assignment && bt_json_has_text(words, json_string_value(assignment));
}

/* Changes `folder` as `cd` does, by the text alone. */
static void change_folder(bt_buffer *folder, const char *path) {
  if (*path == '/') bt_buffer_truncate(folder, 0);
  for (bt_span name; *(path += strspn(path, "/")); path += name.length) {
    name = (bt_span){path, strcspn(path, "/")};
    const char *last = strrchr(bt_buffer_string(folder), '/');
    if (bt_span_is(name, ".."))
      bt_buffer_truncate(folder, last ? (size_t)(last - folder->bytes) : 0);
    else if (!bt_span_is(name, "."))
      bt_buffer_format(folder, "/%.*s", (int)name.length, name.bytes);
  }
}

static bool leads_to(const json_t *words, const char *from, const char *to) {
  BT_AUTO_BUFFER bt_buffer folder = {0};
  change_folder(&folder, from);
  for (size_t i = 0; i + 1 < json_array_size(words) && strcmp(bt_buffer_string(&folder), to) != 0; i++)
    if (bt_span_is(bt_json_span(json_array_get(words, i)), "cd"))
      change_folder(&folder, bt_json_span(json_array_get(words, i + 1)).bytes);
  return strcmp(bt_buffer_string(&folder), to) == 0;
}

static bt_status set_variable(json_t *state, const char *part, const char *name, json_t *value) {
  if (!json_object_get(state, part)) BT_TRY(bt_json_set(state, part, json_object()));
  return bt_json_set(json_object_get(state, part), name, json_incref(value));
}

static const json_t *variable_of(const json_t *state, const char *part, const char *name) {
  return json_object_get(json_object_get(state, part), name);
}

static bool has_value(const json_t *state, const char *name, const json_t *value) {
  for (size_t i = 0; i < BT_COUNT(parts); i++)
    if (json_equal(variable_of(state, parts[i], name), value)) return true;
  return false;
}

bt_status bt_shell_plain_part(const char *command, const char *home, const json_t *plain, const json_t *after,
                              json_t **out) {
  json_auto_t *words = json_array(), *kept = json_object();
  BT_TRY(split_words(command, words));
  for (size_t i = 0; i < BT_COUNT(parts); i++)
    for (bt_walk each = {.of = json_object_get(after, parts[i])}; bt_walk_next(&each);)
      if (has_value(plain, each.key.bytes, each.value) || is_spelt_out(words, each.key.bytes, each.value))
        BT_TRY(set_variable(kept, parts[i], each.key.bytes, each.value));
  const char *from = bt_json_get_text(plain, "folder"), *to = bt_json_get_text(after, "folder");
  const char *start = from ? from : home;
  const char *folder = to && !leads_to(words, start, to) ? from : to;
  if (folder) BT_TRY(bt_json_set(kept, "folder", json_string(folder)));
  return bt_json_made(bt_steal(&kept), out);
}

bt_status bt_shell_carry_changes(const json_t *state, const json_t *before, const json_t *after,
                                 json_t **out) {
  json_auto_t *changed = json_object();
  for (size_t i = 0; i < BT_COUNT(parts); i++) {
    for (bt_walk each = {.of = json_object_get(state, parts[i])}; bt_walk_next(&each);)
      if (!has_value(before, each.key.bytes, each.value) && !variable_of(after, "exported", each.key.bytes) &&
          !variable_of(after, "local", each.key.bytes))
        BT_TRY(set_variable(changed, parts[i], each.key.bytes, each.value));
    for (bt_walk each = {.of = json_object_get(after, parts[i])}; bt_walk_next(&each);)
      BT_TRY(set_variable(changed, parts[i], each.key.bytes, each.value));
  }
  json_t *from = json_object_get(before, "folder"), *to = json_object_get(after, "folder");
  json_t *folder = from == to || json_equal(from, to) ? json_object_get(state, "folder") : to;
  if (folder) BT_TRY(bt_json_set(changed, "folder", json_incref(folder)));
  return bt_json_made(bt_steal(&changed), out);
}

void bt_shell_note_left_out(const json_t *state, const json_t *plain, bt_buffer *notes) {
  BT_AUTO_BUFFER bt_buffer names = {0};
  json_t *folder = json_object_get(state, "folder");
  if (folder && !json_equal(folder, json_object_get(plain, "folder")))
    bt_buffer_text(&names, ", the current folder");
  for (size_t i = 0; i < BT_COUNT(parts); i++)
    for (bt_walk each = {.of = json_object_get(state, parts[i])}; bt_walk_next(&each);)
      if (!has_value(plain, each.key.bytes, each.value)) bt_buffer_format(&names, ", $%s", each.key.bytes);
  if (names.length)
    bt_buffer_format(
        notes,
        "bactrian: a command with wider grants gets only what trusted commands spelt out, so this "
        "one ran without: %s\n",
        names.bytes + strlen(", "));
}
