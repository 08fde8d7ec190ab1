#include "tools/builtin/family.h"

static bt_status make_spec(const bt_family *family, const bt_family_member *member, json_t **out) {
  BT_AUTO_FREE char *keys = strdup(member->keys);
  json_auto_t *spec = NULL;
  if (!keys) return bt_out_of_memory();
  for (char *quote = keys; (quote = strchr(quote, '\''));) *quote = '"';
  BT_TRY(bt_json_parse(bt_span_of(keys), &spec));

  const char *where = member == family->members && family->where ? family->where : "";
  bool reads = bt_span_is(bt_json_span_at(spec, "effect"), "read");
  const json_t *more = reads ? family->reading : family->writing;
  BT_TRY(bt_json_set(spec, "description", bt_json_format("%s%s", member->description, where)));
  if (more && json_object_update(spec, (json_t *)more) != 0) return bt_out_of_memory();
  return bt_json_made(bt_steal(&spec), out);
}

static bt_status add_member(bt_registry *registry, const bt_family *family, const bt_family_member *member,
                            bt_tool **out) {
  json_auto_t *spec = NULL;
  BT_AUTO_FREE char *name = NULL;
  bt_status status = make_spec(family, member, &spec);
  if (!bt_failed(status) && member->name) status = bt_format(&name, "%s.%s", family->name, member->name);
  if (bt_failed(status) && member->kind.free_state) member->kind.free_state(family->state);
  BT_TRY(status);
  return bt_registry_add(registry, name ? name : family->name, spec, &member->kind, family->state, out);
}

bt_status bt_family_add(bt_registry *registry, const bt_family *family, bt_tool **tools) {
  for (size_t index = 0; index < family->count; index++)
    BT_TRY(add_member(registry, family, &family->members[index], tools ? &tools[index] : NULL));
  return BT_OK;
}

bt_status bt_family_number(const json_t *spec, const char *key, double fallback, double most, double *out) {
  const json_t *given = json_object_get(spec, key);
  *out = json_is_number(given) ? json_number_value(given) : fallback;
  if (*out > 0 && *out <= most) return BT_OK;
  return bt_at_key(bt_fail(BT_CONFIG, "`%s` must be above 0, and at most %lld", key, (long long)most), key);
}

bt_status bt_family_text(const bt_tool_input *call, const char *name, const char *fallback,
                         const char **out) {
  *out = json_object_get(call->args, name) ? bt_json_get_text(call->args, name) : fallback;
  if (*out || !json_object_get(call->args, name)) return BT_OK;
  return bt_fail(BT_TOOL, "`%s` must not hold a zero byte", name);
}
