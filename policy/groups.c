#include "policy/groups.h"
#include "taint/name.h"

#define MAX_MEMBERS 100000 /* of one group, with those of the groups in it */

const json_t *bt_groups_members(const json_t *groups, bt_span name) {
  if (json_object_size(groups) == 0) return NULL;
  bt_name_space space;
  bt_span folded = bt_name_folded(name, &space);
  return json_object_getn(groups, folded.bytes, folded.length);
}

static bt_status add_once(json_t *names, json_t *seen, const json_t *name) {
  bt_span text = bt_json_span(name);
  if (json_object_getn(seen, text.bytes, text.length)) return BT_OK;
  if (json_object_setn_new_nocheck(seen, text.bytes, text.length, json_true())) return bt_out_of_memory();
  return bt_json_append(names, json_deep_copy(name));
}

bt_status bt_groups_expand(const json_t *groups, const json_t *names, json_t **out) {
  if (json_object_size(groups) == 0) return bt_json_made(json_deep_copy(names), out);
  json_auto_t *expanded = json_array(), *seen = json_object();
  for (bt_walk name = {.of = names}; bt_walk_next(&name);) {
    const json_t *members = bt_groups_members(groups, bt_json_span(name.value));
    if (!members) BT_TRY(add_once(expanded, seen, name.value));
    for (bt_walk member = {.of = members}; bt_walk_next(&member);)
      BT_TRY(add_once(expanded, seen, member.value));
  }
  return bt_json_made(bt_steal(&expanded), out);
}

static bool lists(const json_t *names, bt_span wanted) {
  for (bt_walk name = {.of = names}; bt_walk_next(&name);)
    if (bt_names_are_same(bt_json_span(name.value), wanted)) return true;
  return false;
}

static bt_status check_name(const json_t *groups, bt_span name, const json_t *members) {
  if (name.length == 0 || bt_span_is(name, "user") || bt_span_is(name, "public") || bt_name_is_wildcard(name))
    return bt_fail(BT_CONFIG, "that name has a meaning of its own; choose another");
  if (bt_groups_members(groups, name)) return bt_fail(BT_CONFIG, "there is already a group of that name");
  if (lists(members, name)) return bt_fail(BT_CONFIG, "a group cannot be a member of itself");
  for (bt_walk group = {.of = groups}; bt_walk_next(&group);)
    if (lists(group.value, name))
      return bt_fail(BT_CONFIG, "declare it above the group \"%s\", which lists it", group.key.bytes);
  return BT_OK;
}

bt_status bt_groups_add(json_t *groups, bt_span name, const json_t *members) {
  if (json_array_size(members) == 0)
    return bt_fail(BT_CONFIG, "list its members, as in { \"ann@example.com\", \"bob@example.com\" }");
  for (bt_walk member = {.of = members}; bt_walk_next(&member);)
    if (json_string_length(member.value) == 0)
      return bt_fail(BT_CONFIG, "member %zu is not a name", member.index + 1);
  BT_TRY(check_name(groups, name, members));
  json_auto_t *expanded = NULL;
  BT_TRY(bt_groups_expand(groups, members, &expanded));
  if (json_array_size(expanded) > MAX_MEMBERS)
    return bt_fail(BT_CONFIG, "a group has at most %d members", MAX_MEMBERS);
  bt_name_space space;
  bt_span folded = bt_name_folded(name, &space);
  return json_object_setn_nocheck(groups, folded.bytes, folded.length, expanded) ? bt_out_of_memory() : BT_OK;
}
