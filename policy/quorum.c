#include "policy/quorum.h"
#include "policy/groups.h"
#include "taint/name.h"

#define MAX_APPROVERS 100

static double count_in_rule(const json_t *rule) {
  const json_t *count = json_object_get(rule, "approvers");
  return count ? json_number_value(count) : 1;
}

bt_status bt_quorum_check_rule(const json_t *rule) {
  const json_t *among = json_object_get(rule, "among");
  double count = count_in_rule(rule);
  if (count < 1 || count > MAX_APPROVERS || count != (int)count)
    return bt_fail(BT_CONFIG, "'approvers' must be a whole number from 1 to %d", MAX_APPROVERS);
  if (among && json_array_size(among) == 0) return bt_fail(BT_CONFIG, "'among' must name someone");
  for (bt_walk name = {.of = among}; bt_walk_next(&name);)
    if (json_string_length(name.value) == 0) return bt_fail(BT_CONFIG, "a name in 'among' is empty");
  return BT_OK;
}

bool bt_people_include(const json_t *people, bt_span person) {
  for (bt_walk each = {.of = people}; bt_walk_next(&each);)
    if (bt_names_are_same(bt_json_span(each.value), person)) return true;
  return false;
}

static bt_status list_people(const json_t *names, const json_t *groups, json_t **out) {
  json_auto_t *members = NULL, *people = json_array();
  BT_TRY(bt_groups_expand(groups, names, &members));
  for (bt_walk member = {.of = members}; bt_walk_next(&member);)
    if (!bt_people_include(people, bt_json_span(member.value)))
      BT_TRY(bt_json_append(people, json_incref(member.value)));
  return bt_json_made(bt_steal(&people), out);
}

static bool has_wildcard(const json_t *names) {
  for (bt_walk name = {.of = names}; bt_walk_next(&name);)
    if (bt_name_is_wildcard(bt_json_span(name.value))) return true;
  return false;
}

bt_status bt_quorums_add(json_t **quorums, const json_t *rule, const json_t *groups, const char *user) {
  const json_t *names = json_object_get(rule, "among");
  if (!names && !json_object_get(rule, "approvers")) return BT_OK;
  json_auto_t *among = NULL;
  int count = (int)count_in_rule(rule);
  if (names) BT_TRY(list_people(names, groups, &among));
  if (among && !has_wildcard(among) && json_array_size(among) < (size_t)count)
    return bt_fail(BT_CONFIG, "it needs %d approvers, and 'among' names only %zu", count,
                   json_array_size(among));
  bool goes_by_list = among && (!has_wildcard(among) || (user && bt_people_include(among, bt_span_of(user))));
  if (!*quorums) BT_TRY(bt_json_made(json_array(), quorums));
  return bt_json_append(*quorums, json_pack("{s:i,s:O?,s:s?}", "count", count, "among", among, "except",
                                            goes_by_list ? NULL : user));
}

static bool admits(const json_t *quorum, bt_span person) {
  const json_t *among = json_object_get(quorum, "among"), *except = json_object_get(quorum, "except");
  if (person.length == 0 || bt_names_are_same(person, bt_json_span(except))) return false;
  if (json_is_null(among) || bt_people_include(among, person)) return true;
  bt_name_space space;
  return bt_people_include(among, bt_name_wildcard(person, &space));
}

bool bt_quorums_admit(const json_t *quorums, const char *person) {
  for (bt_walk quorum = {.of = quorums}; person && bt_walk_next(&quorum);)
    if (admits(quorum.value, bt_span_of(person))) return true;
  return false;
}

bool bt_quorums_are_met(const json_t *quorums, const json_t *people) {
  for (bt_walk quorum = {.of = quorums}; bt_walk_next(&quorum);) {
    json_int_t accepted = 0;
    for (bt_walk person = {.of = people}; bt_walk_next(&person);)
      if (admits(quorum.value, bt_json_span(person.value))) accepted++;
    if (accepted == 0 || accepted < json_integer_value(json_object_get(quorum.value, "count"))) return false;
  }
  return true;
}
