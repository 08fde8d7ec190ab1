/* Reads each rule's `when` as text, to learn which parts of a call it looks at. Running it would show only
 * the branches that one made-up call takes.
 *
 * Lua's library gives no syntax tree, and the parser of plans refuses some of what a configuration may use.
 */
#include "runtime/lint/lint.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define MAX_PATH_BYTES 1000

/* Past a long bracket such as [==[ ... ]==], or NULL if none opens here. */
static const char *past_long_bracket(const char *at) {
  size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
  if (*at != '[' || at[1 + level] != '[') return NULL;
  for (at += level + 2; *at; at++)
    if (*at == ']' && strspn(at + 1, "=") == level && at[1 + level] == ']') return at + level + 2;
  return at;
}

/* Past the comment, string or single sign at `at`. */
static const char *past_other(const char *at) {
  bool comment = strncmp(at, "--", 2) == 0;
  const char *end = past_long_bracket(comment ? at + 2 : at);
  if (end) return end;
  if (comment) return at + strcspn(at, "\n");
  if (*at != '"' && *at != '\'') return at + 1;
  for (end = at + 1; *end && *end != *at && *end != '\n'; end++)
    if (*end == '\\' && end[1]) end++;
  return *end ? end + 1 : end;
}

static const char *past_spaces(const char *at) { return at + strspn(at, " \t\n"); }

/* Appends the steps .name and ["name"] that follow a variable, each as .name. A dot inside a name is
 * written as a slash. */
static const char *read_steps(const char *at, bt_buffer *path) {
  for (;;) {
    bool quoted = at[0] == '[' && (*past_spaces(at + 1) == '"' || *past_spaces(at + 1) == '\'');
    if (!quoted && at[0] != '.') return at;
    const char *name = quoted ? past_spaces(at + 1) + 1 : at + 1;
    size_t length = strspn(name, quoted ? NAME_BYTES ".-" : NAME_BYTES);
    if (length == 0 || (quoted && (name[length] != name[-1] || *past_spaces(name + length + 1) != ']')))
      return at;
    bt_buffer_char(path, '.');
    for (size_t i = 0; i < length; i++) bt_buffer_char(path, (char)(name[i] == '.' ? '/' : name[i]));
    at = quoted ? past_spaces(name + length + 1) + 1 : name + length;
  }
}

/* The name that `local NAME =` declares, if that is what stands at `at`; *value is then what follows it. */
static bt_span declared_name(const char *at, const char **value) {
  if (strncmp(at, "local ", 6) != 0) return bt_span_of("");
  const char *name = past_spaces(at + 6), *sign = past_spaces(name + strspn(name, NAME_BYTES));
  if (*sign != '=') return bt_span_of("");
  *value = past_spaces(sign + 1);
  return (bt_span){name, strspn(name, NAME_BYTES)};
}

/* Adds each path in `text` to the set `paths`. `names` maps a variable to the path that it stands for, and
 * gains those that the text declares. */
static bt_status read_paths(const char *at, json_t *names, json_t *paths) {
  bt_span declared = {0};
  while (*at) {
    const char *value;
    size_t length = strspn(at, NAME_BYTES);
    if (length == 0) {
      at = past_other(at);
      declared = (bt_span){0};
    } else if (declared_name(at, &value).length) {
      declared = declared_name(at, &value);
      at = value;
    } else {
      BT_AUTO_BUFFER bt_buffer path = {.ceiling = MAX_PATH_BYTES};
      const json_t *known = json_object_getn(names, at, length);
      bt_span start = known ? bt_json_span(known) : (bt_span){at, length};
      bt_buffer_add(&path, start.bytes, start.length);
      at = read_steps(at + length, &path);
      BT_TRY(bt_json_set(paths, bt_buffer_string(&path), json_true()));
      if (declared.length &&
          json_object_setn_new(names, declared.bytes, declared.length, json_string(bt_buffer_string(&path))))
        return bt_out_of_memory();
      declared = (bt_span){0};
    }
  }
  return BT_OK;
}

static bt_status read_words(const char *at, bt_lint_rule *rule) {
  BT_TRY(bt_json_made(json_object(), &rule->words));
  BT_TRY(bt_json_made(json_array(), &rule->strings));
  while (*at) {
    bt_span word = {at, strspn(at, NAME_BYTES)};
    const char *end = word.length ? at + word.length : past_other(at);
    bool is_string = (*at == '"' || *at == '\'') && end - at > 2;
    if (is_string) word = (bt_span){at + 1, (size_t)(end - at) - 2};
    if (is_string) BT_TRY(bt_json_append(rule->strings, bt_json_string(word)));
    if (json_object_setn_new_nocheck(rule->words, word.bytes, word.length, json_true()))
      return bt_out_of_memory();
    at = end;
  }
  return BT_OK;
}

static bool has_step(const json_t *paths, const char *step) {
  for (bt_walk path = {.of = paths}; bt_walk_next(&path);) {
    const char *found = strstr(path.key.bytes, step);
    if (found && (!found[strlen(step)] || found[strlen(step)] == '.')) return true;
  }
  return false;
}

static bt_status read_condition(bt_script *script, bool has_own_line, bt_lint_rule *rule) {
  BT_AUTO(bt_function_source_clear) bt_function_source source = {0};
  json_auto_t *names = json_object(), *own = json_object(), *all = json_object();
  BT_TRY(bt_script_function_source(script, json_object_get(rule->keys, "when"), &source));
  BT_TRY(read_paths(bt_buffer_string(&source.with_helpers), names, all));
  BT_TRY(read_words(bt_buffer_string(&source.with_helpers), rule));
  rule->counts = has_step(all, ".earlier");
  rule->sees_release = has_step(all, ".released");
  if (!has_own_line) return BT_OK; /* its text cannot be told from its neighbour's */
  json_object_clear(names);
  BT_TRY(bt_json_set(names, bt_buffer_string(&source.parameter), json_string("$")));
  BT_TRY(read_paths(bt_buffer_string(&source.own), names, own));
  for (bt_walk path = {.of = own}; bt_walk_next(&path);)
    if (strncmp(path.key.bytes, "$.", 2) == 0)
      BT_TRY(bt_json_append(rule->reads, json_string(path.key.bytes + 2)));
  return BT_OK;
}

static bool shares_its_line(const json_t *declarations, size_t index) {
  const json_t *line = json_object_get(json_array_get(declarations, index), "line");
  return json_equal(line, json_object_get(json_array_get(declarations, index + 1), "line")) ||
         (index && json_equal(line, json_object_get(json_array_get(declarations, index - 1), "line")));
}

static bt_lint_word word_of(const json_t *declaration) {
  bt_span word = bt_json_span(json_object_get(declaration, "word"));
  if (bt_span_is(word, "allow")) return BT_LINT_ALLOW;
  if (bt_span_is(word, "ask")) return BT_LINT_ASK;
  return bt_span_is(word, "deny") ? BT_LINT_DENY : BT_LINT_ISOLATE;
}

static bt_status read_layer(bt_lint *lint, int index, bt_script *script) {
  const bt_layer *layer = &lint->config->layers[index];
  for (bt_walk each = {.of = layer->declarations}; bt_walk_next(&each);) {
    /* A preset's rule only asks more. Its text is not in this file, and is not the user's to mend. */
    if (!bt_json_get_flag(each.value, "rule") || bt_json_get_flag(each.value, "of_preset")) continue;
    bt_lint_rule *rule = &lint->rules[lint->rule_count++];
    const json_t *keys = json_object_get(each.value, "spec");
    *rule = (bt_lint_rule){.word = word_of(each.value),
                           .keys = keys,
                           .index = each.index,
                           .in_project = index == BT_LAYER_PROJECT,
                           .conditional = json_object_get(keys, "when"),
                           .reads = json_array()};
    BT_TRY(bt_format(&rule->place, "%s:%lld", layer->source.name,
                     json_integer_value(json_object_get(each.value, "line"))));
    if (rule->conditional)
      BT_TRY(read_condition(script, !shares_its_line(layer->declarations, each.index), rule));
  }
  return BT_OK;
}

bt_status bt_lint_read_rules(bt_lint *lint) {
  size_t most = 0;
  for (int i = 0; i < BT_LAYER_COUNT; i++) most += json_array_size(lint->config->layers[i].declarations);
  lint->rules = calloc(most + 1, sizeof *lint->rules);
  if (!lint->rules) return bt_out_of_memory();
  for (int i = 0; i < BT_LAYER_COUNT; i++) {
    if (!lint->config->layers[i].declarations) continue;
    bt_script *script;
    BT_TRY(bt_config_script(lint->config, i, &script));
    bt_status status = read_layer(lint, i, script);
    bt_script_free(script);
    BT_TRY(status);
  }
  return BT_OK;
}
