/* Data that comes into a plan, described from its type and from what its source declares. */
#include "interpreter/check/checker.h"

bt_bounds bt_source_blamed(const bt_source *source, unsigned flags) {
  return (bt_bounds){(uint16_t)flags, source->number, source->number};
}

bt_source *bt_source_new(bt_checker *checker, const char *via, int line, unsigned flags) {
  if (checker->source_count == UINT16_MAX) checker->spent = true;
  bt_source *source = bt_check_allocate(checker, sizeof *source);
  if (!source || !bt_check_succeeded(checker, BT_ARENA_APPEND(checker->arena, checker->sources,
                                                              checker->source_count, source)))
    return NULL;
  *source = (bt_source){.via = via, .line = line, .number = (uint16_t)checker->source_count};
  source->label = bt_source_blamed(source, flags | BT_MAY_BE_FOREIGN);
  return source;
}

static unsigned kinds_of_option(const json_t *option) {
  if (json_is_string(option)) return BT_MAY_STRING;
  if (json_is_number(option)) return BT_MAY_NUMBER;
  return json_is_boolean(option) ? BT_MAY_BOOLEAN : BT_MAY_TABLE;
}

static unsigned option_kinds(const json_t *options) {
  unsigned kinds = 0;
  for (bt_walk option = {.list = options}; bt_walk_next(&option);) kinds |= kinds_of_option(option.value);
  return kinds;
}

unsigned bt_type_kinds(const bt_type *type) {
  if (!type || type->kind == BT_TYPE_ANY) return BT_MAY_SCALAR | BT_MAY_TABLE;
  unsigned kinds = type->optional ? BT_MAY_NIL : 0;
  switch (type->kind) {
  case BT_TYPE_INTEGER: return kinds | BT_MAY_INTEGER;
  case BT_TYPE_NUMBER: return kinds | BT_MAY_NUMBER;
  case BT_TYPE_BOOLEAN: return kinds | BT_MAY_BOOLEAN;
  case BT_TYPE_LIST:
  case BT_TYPE_MAP:
  case BT_TYPE_RECORD: return kinds | BT_MAY_TABLE;
  case BT_TYPE_ONEOF: return kinds | option_kinds(type->options);
  case BT_TYPE_UNION:
    for (size_t i = 0; i < type->field_count; i++) kinds |= bt_type_kinds(type->fields[i].type);
    return kinds;
  default: return kinds | BT_MAY_STRING;
  }
}

static bool has_structure(const bt_type *type) {
  return type && (type->kind == BT_TYPE_LIST || type->kind == BT_TYPE_MAP || type->kind == BT_TYPE_RECORD);
}

static bt_bounds untrusted_part(const bt_source *source) {
  return bt_bounds_without(bt_bounds_with(source->label, BT_BOUNDS_UNTRUSTED),
                           BT_MAY_BE_TRUSTED | BT_MAY_BE_WHOLE);
}

/* As bt_contract_label has it. */
static bt_bounds part_label(bt_part part) {
  bt_bounds own = part.source->label, untrusted = untrusted_part(part.source);
  bt_bounds chosen = bt_bounds_select(own, untrusted);
  if (part.in_list) own = chosen;
  switch (part.trust) {
  case BT_PART_TRUSTED: return own;
  case BT_PART_ON_THE_WAY: return has_structure(part.type) ? own : bt_bounds_either(own, untrusted);
  case BT_PART_UNSURE: return bt_bounds_either(own, untrusted);
  default:
    if (!part.source->chooses || !part.type || part.type->kind != BT_TYPE_ONEOF) return untrusted;
    return bt_type_kinds(part.type) & BT_MAY_TABLE ? bt_bounds_either(chosen, untrusted) : chosen;
  }
}

bt_maybe bt_check_data(bt_checker *checker, bt_part part) {
  if (!part.source) return (bt_maybe){0};
  bt_maybe value = bt_maybe_of(bt_type_kinds(part.type), part_label(part));
  bt_thing *table = value.kinds & BT_MAY_TABLE ? bt_check_new_thing(checker, BT_THING_DATA) : NULL;
  if (table) {
    table->part = part;
    value.things = table->alone;
  }
  return value;
}

/* The part for a record's field: how far along the trusted paths it is. */
static bt_part field_part(bt_checker *checker, bt_part part, const bt_field *field) {
  part.type = field->type;
  if (part.trust != BT_PART_ON_THE_WAY) return part;
  const char *dot = *part.path ? "." : "";
  size_t length = strlen(part.path) + strlen(dot) + strlen(field->name);
  char *path = bt_check_allocate(checker, length + 1);
  part.trust = BT_PART_UNTRUSTED;
  if (!path || !*field->name || strchr(field->name, '.')) return part;
  (void)snprintf(path, length + 1, "%s%s%s", part.path, dot, field->name);
  part.path = path;
  for (bt_walk each = {.list = part.source->trusted_paths}; bt_walk_next(&each);) {
    bt_span trusted = bt_json_span(each.value);
    if (trusted.length < length || memcmp(trusted.bytes, path, length) != 0) continue;
    if (trusted.length == length) part.trust = BT_PART_TRUSTED;
    if (trusted.bytes[length] == '.' && part.trust != BT_PART_TRUSTED) part.trust = BT_PART_ON_THE_WAY;
  }
  return part;
}

static void open_typed(bt_checker *checker, bt_thing *table) {
  bt_part part = table->part, element = part;
  for (size_t i = 0; i < part.type->field_count; i++) {
    const bt_field *field = &part.type->fields[i];
    bt_member *member = bt_thing_add_member(checker, table, bt_span_of(field->name));
    if (!member) return;
    member->value = bt_check_data(checker, field_part(checker, part, field));
    member->born_with = true;
  }
  element.type = part.type->element;
  if (part.type->kind == BT_TYPE_LIST) {
    element.in_list |= part.trust == BT_PART_ON_THE_WAY;
    table->items = bt_check_data(checker, element);
    table->keys = bt_maybe_of(BT_MAY_INTEGER, table->shape);
  } else if (element.type) {
    if (part.trust == BT_PART_ON_THE_WAY) element.trust = BT_PART_UNSURE;
    table->others = bt_check_data(checker, element);
    table->keys = bt_maybe_of(BT_MAY_STRING, table->shape);
  }
}

void bt_data_open(bt_checker *checker, bt_thing *table) {
  const bt_type *type = table->part.type;
  if (type && type->kind == BT_TYPE_UNION && bt_type_is_text(type)) table->part.type = type->fields[1].type;
  bt_part part = table->part;
  table->shape = part.trust == BT_PART_TRUSTED ? part_label(part) : untrusted_part(part.source);
  if (has_structure(part.type)) {
    open_typed(checker, table);
    return;
  }
  /* One thing stands for every table at every depth. */
  bt_maybe inside = bt_maybe_of(bt_type_kinds(NULL), part_label(part));
  inside.things = table->alone;
  table->items = table->others = inside;
  table->keys = bt_maybe_of(BT_MAY_INTEGER | BT_MAY_STRING, table->shape);
}

static bt_maybe declared_result(bt_checker *checker, const bt_contract *contract, bt_checked_site *site,
                                int line) {
  unsigned flags = BT_MAY_BE_TRUSTED | BT_MAY_BE_WHOLE;
  if (contract->readers == BT_READERS_PUBLIC)
    flags |= BT_MAY_BE_PUBLIC;
  else
    flags |=
        contract->readers == BT_READERS_COMPUTED ? BT_MAY_BE_PUBLIC | BT_MAY_BE_PRIVATE : BT_BOUNDS_PRIVATE;
  if (contract->stores) flags |= BT_BOUNDS_UNTRUSTED | BT_BOUNDS_PRIVATE;
  site->source = bt_source_new(checker, contract->name, line, flags);
  if (!site->source) return (bt_maybe){0};
  site->source->trusted_paths = contract->trusted_paths;
  bt_part_trust trust = json_array_size(contract->trusted_paths) ? BT_PART_ON_THE_WAY : BT_PART_UNTRUSTED;
  if (contract->trusted_computed) trust = BT_PART_UNSURE;
  return bt_check_data(checker, (bt_part){.source = site->source,
                                          .type = contract->returns,
                                          .trust = contract->trusted ? BT_PART_TRUSTED : trust,
                                          .path = ""});
}

bt_maybe_list bt_check_tool_call(bt_checker *checker, const bt_checked_call *call) {
  const bt_contract *contract = checker->scope->tools[call->callee->tool];
  bt_check_tool_arguments(checker, call);
  bt_preview_call(checker, call);
  bt_checked_site *site = bt_check_site(checker, call->at, contract);
  if (site && !site->source) site->value = declared_result(checker, contract, site, call->at->at.line);
  if (!site || !site->source) return (bt_maybe_list){0};

  bt_bounds arguments = bt_bounds_perhaps(bt_check_whole(checker, bt_list_at(call->arguments, 0)));
  bt_maybe result = bt_maybe_selected(bt_maybe_selected(site->value, arguments), bt_check_control(checker));
  if (!(result.kinds & BT_MAY_TABLE)) result.label = bt_bounds_with(result.label, BT_MAY_BE_REUSED);
  if (!contract->lookup && (arguments.flags & BT_MAY_BE_SWAYED)) {
    bt_bounds_grow(checker, &site->source->spoiled, arguments);
    result.label = bt_bounds_with(result.label, BT_MAY_BE_UNTRUSTED);
  }
  return bt_list_of(checker, &result, 1);
}
