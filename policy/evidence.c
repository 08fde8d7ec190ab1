#include "policy/evidence.h"
#include "policy/briefing.h"
#include "policy/passages.h"

#define MAX_ITEMS 40 /* for one call */
#define MAX_LINKS 5  /* in one text */
#define MAX_LINK_BYTES 2048
#define PASSAGES_OF_A_KIND 2 /* for a value that steers the call. What it only carries gets one */

/* ---- What to look for ---- */

typedef struct {
  const char *request;
  json_t *items;
  size_t left_out;
} gathering;

static bool is_trusted(const json_t *part) {
  return !part || bt_span_is(bt_json_span(json_object_get(part, "trust")), "trusted");
}

/* `part` is NULL for a recipient that the tool works out. */
static bt_status add_item(gathering *list, const json_t *part, const char *role, const json_t *value) {
  if (json_array_size(list->items) == MAX_ITEMS) {
    list->left_out++;
    return BT_OK;
  }
  json_t *in_request = list->request ? json_boolean(bt_stands_in(value, bt_span_of(list->request))) : NULL;
  return bt_json_append(list->items,
                        json_pack("{s:O?,s:s,s:O,s:o?,s:O*,s:[],s:i}", "path", json_object_get(part, "path"),
                                  "role", role, "value", value, "in_request", in_request, "origins",
                                  is_trusted(part) ? NULL : json_object_get(part, "origins"), "passages",
                                  "places", 0));
}

static bool is_link(bt_span word) {
  if (word.length < 5 || word.length > MAX_LINK_BYTES) return false;
  return memchr(word.bytes + 1, '@', word.length - 1) || memmem(word.bytes, word.length, "://", 3) ||
         strncasecmp(word.bytes, "www.", 4) == 0;
}

static bt_status add_links(gathering *list, const json_t *part, bt_span text) {
  json_auto_t *seen = json_object();
  for (size_t start = 0, end; start < text.length; start = end + 1) {
    for (end = start; end < text.length && !bt_ends_address(text.bytes[end]);) end++;
    bt_span word = {text.bytes + start, end - start};
    while (word.length && strchr(".:!?", word.bytes[word.length - 1])) word.length--;
    if (word.length == text.length || !is_link(word) || json_object_getn(seen, word.bytes, word.length))
      continue;
    json_t *link = bt_json_string(word);
    if (json_object_setn_new_nocheck(seen, word.bytes, word.length, link)) return bt_out_of_memory();
    if (json_object_size(seen) > MAX_LINKS)
      list->left_out++;
    else
      BT_TRY(add_item(list, part, "link", link));
  }
  return BT_OK;
}

static const char *role_of(const bt_contract *contract, const json_t *part) {
  const char *parameter = bt_json_span(json_object_get(part, "parameter")).bytes;
  if (bt_json_has_text(contract->recipients, parameter)) return "recipient";
  return bt_json_has_text(contract->free, parameter) ? "content" : "guarded";
}

static bt_status add_part(gathering *list, const json_t *part, const char *role) {
  json_auto_t *value = NULL;
  if (is_trusted(part) && strcmp(role, "recipient") != 0) return BT_OK;
  BT_TRY(bt_json_parse_stored(bt_json_span(json_object_get(part, "text")), &value));
  if (!json_is_number(value) && !json_string_length(value)) return BT_OK;
  BT_TRY(add_item(list, part, role, value));
  return is_trusted(part) ? BT_OK : add_links(list, part, bt_json_span(value));
}

bt_status bt_evidence_begin(const bt_gate_call *call, const json_t *parts, const char *request,
                            json_t *items) {
  static const char *const roles[] = {"recipient", "guarded", "content"}; /* the weightiest first */
  gathering list = {request, items, 0};
  for (size_t i = 0; i < BT_COUNT(roles); i++)
    for (bt_walk part = {.of = parts}; bt_walk_next(&part);)
      if (strcmp(role_of(call->contract, part.value), roles[i]) == 0)
        BT_TRY(add_part(&list, part.value, roles[i]));
  json_auto_t *computed = NULL;
  if (call->contract->audience == BT_AUDIENCE_COMPUTED) BT_TRY(bt_briefing_recipients(call, &computed));
  for (bt_walk name = {.of = computed}; bt_walk_next(&name);)
    if (json_is_string(name.value)) BT_TRY(add_item(&list, NULL, "recipient", name.value));
  if (!list.left_out) return BT_OK;
  return bt_json_append(
      items, json_pack("{s:n,s:s,s:n,s:[],s:[o]}", "path", "role", "rest", "value", "passages", "findings",
                       bt_json_format("%zu more values were not looked up.", list.left_out)));
}

/* ---- Looking ---- */

static bool has_role(const json_t *item, const char *role) {
  return bt_span_is(bt_json_span(json_object_get(item, "role")), role);
}

bool bt_evidence_draws_on(const json_t *item, bt_origin origin) {
  for (bt_walk own = {.of = json_object_get(item, "origins")}; bt_walk_next(&own);)
    if (bt_span_is(bt_json_span(json_object_get(own.value, "via")), origin.via) &&
        json_integer_value(json_object_get(own.value, "line")) == origin.line)
      return true;
  return false;
}

bt_status bt_evidence_search(json_t *item, const bt_evidence_source *source, size_t *budget) {
  if (!bt_evidence_draws_on(item, source->origin)) return BT_OK;
  BT_AUTO_BUFFER bt_buffer name = {0};
  bt_briefing_name_origin(source->origin, &name);
  BT_TRY(bt_buffer_check(&name));
  bt_passage_search search = {.wanted = json_object_get(item, "value"),
                              .passages = json_object_get(item, "passages"),
                              .most = has_role(item, "content") ? 1 : PASSAGES_OF_A_KIND,
                              .budget = budget,
                              .places = (size_t)json_integer_value(json_object_get(item, "places"))};
  BT_TRY(bt_passages_find(&search, name.bytes, source->args, source->value));
  json_integer_set(json_object_get(item, "places"), (json_int_t)search.places);
  return BT_OK;
}

/* ---- In words ---- */

static bt_status say_whether_used(const json_t *used_with, json_t *findings) {
  if (json_array_size(used_with) == 0)
    return bt_json_append(findings, json_string("This user has never used this recipient before."));
  BT_AUTO_BUFFER bt_buffer tools = {0};
  for (bt_walk tool = {.of = used_with}; bt_walk_next(&tool);)
    bt_buffer_format(&tools, "%s%s", tool.index ? ", " : "", bt_json_span(tool.value).bytes);
  return bt_json_append(findings, bt_json_format("This user has used this recipient before, with %s.",
                                                 bt_buffer_string(&tools)));
}

static bt_status say_where_it_stands(const json_t *item, bool complete, json_t *findings) {
  size_t places = (size_t)json_integer_value(json_object_get(item, "places"));
  size_t shown = json_array_size(json_object_get(item, "passages"));
  if (!complete)
    return bt_json_append(findings, json_string("Its sources were too large to search in full."));
  if (places > shown)
    return bt_json_append(findings,
                          bt_json_format("It stands in %zu places, of which %zu are shown.", places, shown));
  if (places) return BT_OK;
  return bt_json_append(findings,
                        json_string(has_role(item, "content")
                                        ? "It stands in no source word for word."
                                        : "It stands in no source: it was worked out, reworded or made up."));
}

bt_status bt_evidence_finish(json_t *item, const json_t *used_with, bool complete) {
  if (has_role(item, "rest")) return BT_OK;
  json_t *findings = json_array();
  BT_TRY(bt_json_set(item, "findings", findings));
  const json_t *in_request = json_object_get(item, "in_request");
  if (json_is_true(in_request)) BT_TRY(bt_json_append(findings, json_string("It is in the request.")));
  if (json_is_false(in_request) && !has_role(item, "content"))
    BT_TRY(bt_json_append(findings, json_string("It is not in the request.")));
  if (used_with) {
    BT_TRY(bt_json_set(item, "used_with", bt_json_share(used_with)));
    BT_TRY(say_whether_used(used_with, findings));
  }
  if (json_object_get(item, "origins")) BT_TRY(say_where_it_stands(item, complete, findings));
  json_object_del(item, "origins");
  if (has_role(item, "content")) return bt_json_set(item, "value", json_null()); /* its part has it */
  return BT_OK;
}
