/* What each tool and parameter is for, as far as the signatures tell. */
#include "planner/small/small.h"

#include "base/text.h"
#include <stdio.h>
#include <strings.h>

#define SHORTEST_SHARED_WORD 4

bool bt_small_reads(const bt_signature *tool) { return tool->effect && strcmp(tool->effect, "read") == 0; }

static const bt_type *record_in(const bt_type *list) {
  bool has_records = list && list->kind == BT_TYPE_LIST && list->element->kind == BT_TYPE_RECORD &&
                     list->element->field_count > 0;
  return has_records ? list->element : NULL;
}

bt_listing_tool bt_small_listing(const bt_signature *tool) {
  const bt_type *result = tool->returns;
  if (!result || !bt_small_reads(tool)) return (bt_listing_tool){0};
  if (record_in(result)) return (bt_listing_tool){tool, NULL, result->element};
  for (size_t i = 0; result->kind == BT_TYPE_RECORD && i < result->field_count; i++) {
    const bt_field *field = &result->fields[i];
    if (record_in(field->type) && bt_is_identifier(bt_span_of(field->name)))
      return (bt_listing_tool){tool, field->name, field->type->element};
  }
  return (bt_listing_tool){0};
}

void bt_small_name_record(bt_listing_tool listing, char noun[static BT_SMALL_NOUN_SIZE]) {
  const char *word = listing.within ? listing.within : listing.tool->name;
  for (const char *at = word; *at; at++)
    if (*at == '_' || *at == '.') word = at + 1;
  size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz");
  bool plural = length > 4 && length < BT_SMALL_NOUN_SIZE && !word[length] && word[length - 1] == 's' &&
                !strchr("isu", word[length - 2]) && !bt_wildcard_match("*ies", word);
  (void)snprintf(noun, BT_SMALL_NOUN_SIZE, "%.*s", (int)length - 1, word);
  if (!plural || !bt_is_identifier(bt_span_of(noun))) (void)snprintf(noun, BT_SMALL_NOUN_SIZE, "item");
}

bool bt_small_is_number(const bt_type *type) {
  return type->kind == BT_TYPE_NUMBER || type->kind == BT_TYPE_INTEGER;
}

bool bt_small_is_scalar(const bt_type *type) {
  return type->kind != BT_TYPE_LIST && type->kind != BT_TYPE_MAP && type->kind != BT_TYPE_RECORD &&
         type->kind != BT_TYPE_BOOLEAN;
}

bool bt_small_is_id(const char *name) {
  return strcasecmp(name, "id") == 0 || bt_wildcard_match("*_id", name) || bt_wildcard_match("*Id", name);
}

bool bt_small_may_hold_an_address(const bt_field *field) {
  static const char *const signs[] = {"mail",    "from",   "sender", "recipient",
                                      "address", "author", "owner",  "user"};
  for (size_t i = 0; i < BT_COUNT(signs); i++)
    if (strcasestr(field->name, signs[i])) return true;
  return field->type->kind == BT_TYPE_EMAIL || strcmp(field->name, "to") == 0;
}

/* Whom or what a call is about comes first, then a heading, then the text. */
static int place_of(const bt_signature *tool, const bt_field *parameter) {
  if (!bt_json_has_text(tool->free, parameter->name)) return 0;
  return strcasestr(parameter->name, "subject") || strcasestr(parameter->name, "title") ? 1 : 2;
}

const bt_field *bt_small_next_required(const bt_signature *tool, const bt_field *previous) {
  const bt_field *fields = tool->params->fields;
  size_t from = previous ? (size_t)(previous - fields) + 1 : 0;
  for (int place = previous ? place_of(tool, previous) : 0; place <= 2; place++, from = 0)
    for (size_t i = from; i < tool->params->field_count; i++)
      if (!fields[i].type->optional && place_of(tool, &fields[i]) == place) return &fields[i];
  return NULL;
}

static bool can_be_a_key(const bt_signature *tool, const bt_field *parameter) {
  bt_type_kind kind = parameter->type->kind;
  return (kind == BT_TYPE_STRING || kind == BT_TYPE_INTEGER || kind == BT_TYPE_EMAIL) &&
         !bt_json_has_text(tool->free, parameter->name) && bt_small_date_form(parameter->type).length == 0;
}

static bool is_trusted(bt_listing_tool listing, const bt_field *field) {
  BT_AUTO_BUFFER bt_buffer path = {0};
  if (listing.within) bt_buffer_format(&path, "%s.", listing.within);
  bt_buffer_text(&path, field->name);
  return listing.tool->trusted || bt_json_has_text(listing.tool->trusted_paths, bt_buffer_string(&path));
}

const bt_field *bt_small_supplier(bt_listing_tool listing, const bt_signature *tool,
                                  const bt_field *parameter) {
  if (!listing.tool || listing.tool == tool || !can_be_a_key(tool, parameter)) return NULL;
  for (size_t i = 0; i < listing.record->field_count; i++) {
    const bt_field *field = &listing.record->fields[i];
    if (field->type->kind != parameter->type->kind || !bt_is_identifier(bt_span_of(field->name))) continue;
    bool same_name = strcmp(field->name, parameter->name) == 0;
    if (bt_small_is_id(parameter->name) && (same_name || strcmp(field->name, "id") == 0)) return field;
    bool is_recipient = bt_json_has_text(tool->recipients, parameter->name);
    if (is_trusted(listing, field) && is_recipient && (same_name || field->type->kind == BT_TYPE_EMAIL))
      return field;
  }
  return NULL;
}

/* How many words of `name` are in `other`: "cancel_event" has one in "list_events". */
static int shared_words(const char *name, const char *other) {
  int shared = 0;
  for (size_t length; *name; name += length + (name[length] != '\0')) {
    length = strcspn(name, "_.");
    shared += length >= SHORTEST_SHARED_WORD && memmem(other, strlen(other), name, length);
  }
  return shared;
}

bt_listing_tool bt_small_source(const bt_brief *brief, const bt_signature *tool, const bt_field *parameter) {
  bt_listing_tool best = {0};
  int best_score = -1;
  for (size_t i = 0; i < brief->tool_count; i++) {
    bt_listing_tool listing = bt_small_listing(&brief->tools[i]);
    for (size_t j = 0; listing.tool && j < tool->params->field_count; j++) {
      const bt_field *each = &tool->params->fields[j];
      if ((parameter && each != parameter) || !bt_small_supplier(listing, tool, each)) continue;
      int score = shared_words(tool->name, listing.tool->name) + shared_words(each->name, listing.tool->name);
      if (score <= best_score) continue;
      best = listing;
      best_score = score;
    }
  }
  return best;
}

bool bt_small_is_key(const bt_brief *brief, const bt_signature *tool, const bt_field *parameter) {
  return can_be_a_key(tool, parameter) &&
         (bt_small_is_id(parameter->name) || parameter->type->kind == BT_TYPE_EMAIL ||
          bt_json_has_text(tool->recipients, parameter->name) ||
          bt_small_source(brief, tool, parameter).tool);
}

bt_span bt_small_date_form(const bt_type *type) {
  if (type->kind == BT_TYPE_DATE) return bt_span_of("YYYY-MM-DD");
  if (type->kind == BT_TYPE_DATETIME) return bt_span_of("YYYY-MM-DDTHH:MM:SS");
  const char *form =
      type->kind == BT_TYPE_STRING && type->description ? strstr(type->description, "YYYY-MM-DD") : NULL;
  if (!form) return bt_span_of("");
  size_t length = strspn(form, "YMDTHS-: ");
  while (strchr("T-: ", form[length - 1])) length--;
  return (bt_span){form, length};
}

void bt_small_write_said(bt_buffer *out, const bt_brief *brief) {
  if (brief->instructions) bt_buffer_format(out, "%s\n", brief->instructions);
  bt_buffer_text(out, brief->request);
  for (bt_walk turn = {.of = brief->turns}; bt_walk_next(&turn);)
    bt_buffer_format(out, "\n%s", bt_json_text_at(turn.value, "request"));
  if (brief->user) bt_buffer_format(out, "\n%s", brief->user);
}

bt_span bt_small_next_part(const char **rest) {
  static const char *const joints[] = {", and then ", " and then ", ", and ",
                                       ", then ",     ". Then ",    ". Also "};
  const char *start = *rest;
  for (const char *at = start; *at; at++)
    for (size_t i = 0; at > start && i < BT_COUNT(joints); i++) {
      if (strncmp(at, joints[i], strlen(joints[i])) != 0) continue;
      *rest = at + strlen(joints[i]);
      return (bt_span){start, (size_t)(at - start)};
    }
  *rest += strlen(start);
  return bt_span_of(start);
}

bool bt_small_acts_on_a_record(const bt_brief *brief, bt_span part) {
  for (const bt_signature *tool = brief->tools; tool < brief->tools + brief->tool_count; tool++) {
    const char *dot = strchr(tool->name, '.'), *verb = dot ? dot + 1 : tool->name;
    size_t length = strcspn(verb, "_");
    if (part.length <= length || part.bytes[length] != ' ' || strncasecmp(part.bytes, verb, length) != 0)
      continue;
    if (!bt_small_reads(tool) && json_array_size(tool->free) == 0 && bt_small_source(brief, tool, NULL).tool)
      return true;
  }
  return false;
}
