#include "tools/mcp/presets/presets.h"

#include "base/embed.h"

#define READ_ONLY "(read-only)"

#define EMBED_PRESET(name)                                                                                   \
  BT_EMBED(name##_policy, "tools/mcp/presets/" #name ".lua")                                                 \
  BT_EMBED(name##_tools, "tools/mcp/presets/" #name ".tools")

EMBED_PRESET(filesystem)
EMBED_PRESET(github)
EMBED_PRESET(google_workspace)
EMBED_PRESET(notion)
EMBED_PRESET(playwright)
EMBED_PRESET(postgres)
EMBED_PRESET(slack)

static const bt_preset presets[] = {
    {"filesystem", filesystem_policy, filesystem_tools, {"server-filesystem"}, NULL},
    {"github",
     github_policy,
     github_tools,
     {"github-mcp-server", "api.githubcopilot.com/mcp"},
     "\"api.github.com\", \"raw.githubusercontent.com\""},
    {"google-workspace",
     google_workspace_policy,
     google_workspace_tools,
     {"workspace-mcp", "google_workspace_mcp"},
     "\"*.googleapis.com\", \"accounts.google.com\""},
    {"notion", notion_policy, notion_tools, {"notion-mcp-server"}, "\"api.notion.com\""},
    {"playwright", playwright_policy, playwright_tools, {"@playwright/mcp", "playwright-mcp"}, NULL},
    {"postgres", postgres_policy, postgres_tools, {"postgres-mcp"}, NULL},
    {"slack", slack_policy, slack_tools, {"server-slack"}, "\"slack.com\""},
};

const bt_preset *bt_preset_find(const char *name) {
  for (const bt_preset *each = presets; name && each < presets + BT_COUNT(presets); each++)
    if (strcmp(each->name, name) == 0) return each;
  return NULL;
}

bt_status bt_preset_unknown(const char *name) {
  BT_AUTO_BUFFER bt_buffer names = {0};
  for (const bt_preset *each = presets; each < presets + BT_COUNT(presets); each++)
    bt_buffer_format(&names, "%s%s", each == presets ? "" : ", ", each->name);
  return bt_fail(BT_CONFIG, "there is no preset \"%.100s\"; there are %s", name, bt_buffer_string(&names));
}

const bt_preset *bt_preset_suggested_by(const char *word) {
  for (const bt_preset *each = presets; word && each < presets + BT_COUNT(presets); each++)
    for (size_t index = 0; index < BT_COUNT(each->marks) && each->marks[index]; index++)
      if (strstr(word, each->marks[index])) return each;
  return NULL;
}

/* ---- Whether a tool is as the preset knows it ---- */

/* Finds the part of `text`, among those that `separator` parts, that is `name` or starts with it and `mark`.
 * *rest is what follows the mark. */
static bool find_part(bt_span text, char separator, bt_span name, char mark, bt_span *rest) {
  for (const char *at = text.bytes, *end = at + text.length, *stop; at < end; at = stop + 1) {
    stop = memchr(at, separator, (size_t)(end - at));
    if (!stop) stop = end;
    if ((size_t)(stop - at) < name.length || memcmp(at, name.bytes, name.length) != 0) continue;
    const char *after = at + name.length;
    if (after < stop && *after++ != mark) continue;
    *rest = (bt_span){after, (size_t)(stop - after)};
    return true;
  }
  return false;
}

static bool lists(bt_span text, char separator, bt_span name) {
  bt_span rest;
  return name.length > 0 && find_part(text, separator, name, separator, &rest);
}

bt_status bt_preset_departure(const bt_preset *preset, const json_t *definition, char **out) {
  static const char *const combiners[] = {"allOf", "anyOf", "oneOf", "$ref", "patternProperties"};
  const json_t *schema = json_object_get(definition, "inputSchema");
  const json_t *hint = json_object_get(json_object_get(definition, "annotations"), "readOnlyHint");
  bt_span name = bt_json_span_at(definition, "name"), line, options;
  if (memchr(name.bytes, ' ', name.length) || !find_part(preset->tools(), '\n', name, ' ', &line))
    return bt_format(out, "is not known to it");
  if (json_is_false(hint) && lists(line, ' ', bt_span_of(READ_ONLY)))
    return bt_format(out, "no longer says that it only reads");
  for (size_t index = 0; index < BT_COUNT(combiners); index++) {
    const json_t *combined = json_object_get(schema, combiners[index]);
    if (combined) return bt_format(out, "now takes its parameters through %s", combiners[index]);
  }
  for (bt_walk parameter = {.of = json_object_get(schema, "properties")}; bt_walk_next(&parameter);) {
    if (!parameter.key.bytes || !find_part(line, ' ', parameter.key, '=', &options))
      return bt_format(out, "has a new parameter, %.100s", parameter.key.bytes ? parameter.key.bytes : "");
    for (bt_walk option = {.of = json_object_get(parameter.value, "enum")};
         options.length && bt_walk_next(&option);)
      if (!lists(options, '|', bt_json_span(option.value)))
        return bt_format(out, "has a new %s, %.100s", parameter.key.bytes, bt_json_span(option.value).bytes);
  }
  return BT_OK;
}

/* ---- Its keys ---- */

/* A group names the parameters of all its tools, so each keeps those that it has. */
static bt_status keep_own_parameters(const json_t *definition, const char *key, json_t *keys) {
  const json_t *properties = json_object_get(json_object_get(definition, "inputSchema"), "properties");
  if (!json_is_array(json_object_get(keys, key))) return BT_OK;
  json_auto_t *kept = json_array();
  for (bt_walk name = {.of = json_object_get(keys, key)}; bt_walk_next(&name);)
    if (json_object_get(properties, json_string_value(name.value)))
      BT_TRY(bt_json_append(kept, json_incref(name.value)));
  bool has_no_recipient = json_array_size(kept) == 0 && strcmp(key, "audience") == 0;
  return bt_json_set(keys, key, has_no_recipient ? json_string("public") : bt_steal(&kept));
}

static bt_status add_note(const json_t *definition, json_t *keys) {
  const char *note = bt_json_get_text(keys, "note");
  if (!note) return BT_OK;
  BT_TRY(bt_json_set(keys, "description",
                     bt_json_format("%s\n%s", bt_json_text_at(definition, "description"), note)));
  json_object_del(keys, "note");
  return BT_OK;
}

bt_status bt_preset_add_keys(const json_t *spec, const json_t *definition, json_t *keys) {
  const bt_preset *preset = bt_preset_find(bt_json_get_text(spec, "preset"));
  bt_span name = bt_json_span_at(definition, "name");
  BT_AUTO_FREE char *departure = NULL;
  if (preset) BT_TRY(bt_preset_departure(preset, definition, &departure));
  if (!preset || departure) return BT_OK;
  for (bt_walk group = {.of = json_object_get(json_object_get(spec, BT_PRESET_KEY), "groups")};
       bt_walk_next(&group);) {
    bool is_member = lists(bt_json_span_at(group.value, "names"), ' ', name);
    if (is_member && json_object_update(keys, group.value) != 0) return bt_out_of_memory();
  }
  json_object_del(keys, "names");
  BT_TRY(keep_own_parameters(definition, "free", keys));
  BT_TRY(keep_own_parameters(definition, "discloses", keys));
  BT_TRY(keep_own_parameters(definition, "audience", keys));
  return add_note(definition, keys);
}
