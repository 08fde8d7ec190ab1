/* Sets of things, and the questions that every pass asks of them. */
#include "interpreter/compile/aliases.h"
#include "interpreter/syntax/arena.h"

/* A table with more named fields than this has the rest lumped together. */
#define MOST_FIELDS 64

const bt_set bt_just_nil = {.nil = true}, bt_just_scalar = {.scalar = true};

bool bt_analysis_try(bt_aliases *aliases, bt_status status) {
  if (bt_analysis_failed(aliases))
    bt_status_free(status);
  else
    aliases->failure = status;
  return !bt_analysis_failed(aliases);
}

bool bt_analysis_work(bt_aliases *aliases, size_t amount) {
  aliases->work_left -= (int64_t)amount;
  if (aliases->work_left < 0 && !bt_analysis_failed(aliases))
    aliases->failure =
        bt_fail(BT_LIMIT, "the plan is too intricate to work out what each branch could write");
  return !bt_analysis_failed(aliases);
}

void *bt_analysis_allocate(bt_aliases *aliases, size_t size) {
  if (!bt_analysis_work(aliases, size)) return NULL;
  void *block = bt_arena_allocate(aliases->ast->arena, size);
  if (!block) bt_analysis_try(aliases, bt_out_of_memory());
  return block;
}

bool bt_analysis_append(bt_aliases *aliases, void *items, uint32_t *count, const void *item, size_t size) {
  return bt_analysis_work(aliases, 4 * size) &&
         bt_analysis_try(aliases, bt_arena_append(aliases->ast->arena, items, count, item, size));
}

static uint32_t place_in(const bt_set *set, const bt_alias_thing *thing) {
  uint32_t low = 0, high = set->count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (set->things[middle]->number < thing->number)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void bt_set_add_thing(bt_aliases *aliases, bt_set *to, bt_alias_thing *thing) {
  if (!thing || !bt_analysis_work(aliases, 8)) return;
  uint32_t place = place_in(to, thing);
  if ((place < to->count && to->things[place] == thing) || !BT_APPEND(aliases, to->things, to->count, thing))
    return;
  bt_analysis_work(aliases, (to->count - place) / 8);
  memmove((void *)&to->things[place + 1], (const void *)&to->things[place],
          (to->count - 1 - place) * sizeof(bt_alias_thing *));
  to->things[place] = thing;
  aliases->changed = true;
}

void bt_set_add_present(bt_aliases *aliases, bt_set *to, const bt_set *from) {
  aliases->changed |= from->scalar && !to->scalar;
  to->scalar |= from->scalar;
  for (uint32_t i = 0; bt_analysis_work(aliases, 1) && i < from->count; i++)
    if (i >= to->count || to->things[i] != from->things[i]) bt_set_add_thing(aliases, to, from->things[i]);
}

void bt_set_add(bt_aliases *aliases, bt_set *to, const bt_set *from) {
  aliases->changed |= from->nil && !to->nil;
  to->nil |= from->nil;
  bt_set_add_present(aliases, to, from);
}

bool bt_sets_meet(bt_aliases *aliases, const bt_set *a, const bt_set *b) {
  bt_analysis_work(aliases, 1 + (size_t)a->count);
  for (uint32_t i = 0; i < a->count; i++) {
    uint32_t place = place_in(b, a->things[i]);
    if (place < b->count && b->things[place] == a->things[i]) return true;
  }
  return false;
}

bt_alias_thing *bt_thing_new(bt_aliases *aliases, int kind, uint16_t site) {
  bt_alias_thing *thing = bt_analysis_allocate(aliases, sizeof *thing);
  if (thing) *thing = (bt_alias_thing){.kind = kind, .number = aliases->thing_count++, .site = site};
  return thing;
}

bt_thing_field *bt_thing_field_named(const bt_alias_thing *table, const bt_string *name) {
  for (uint32_t i = 0; i < table->field_count; i++)
    if (table->fields[i]->name == name) return table->fields[i];
  return NULL;
}

void bt_thing_store(bt_aliases *aliases, bt_alias_thing *table, const bt_string *name, const bt_set *values,
                    bool initially) {
  bt_thing_field *field = name ? bt_thing_field_named(table, name) : NULL;
  if (!field && name && table->field_count < MOST_FIELDS &&
      (field = bt_analysis_allocate(aliases, sizeof *field))) {
    *field = (bt_thing_field){.name = name, .always = initially};
    BT_APPEND(aliases, table->fields, table->field_count, field);
  }
  bt_analysis_work(aliases, table->field_count / 4);
  bt_set_add(aliases, field ? &field->values : &table->other, values);
  if (field)
    field->written |= !initially;
  else
    table->other_written = true;
}

void bt_set_add_contents(bt_aliases *aliases, bt_set *to, const bt_set *tables, bool anywhere) {
  for (uint32_t i = 0; i < tables->count && !bt_analysis_failed(aliases); i++) {
    const bt_alias_thing *table = tables->things[i];
    bt_set_add_present(aliases, to, &table->items);
    bt_set_add_present(aliases, to, &table->other);
    for (uint32_t field = 0; anywhere && field < table->field_count; field++)
      bt_set_add_present(aliases, to, &table->fields[field]->values);
  }
}

/* Value number `position` of a call or `...`. */
static const bt_set *value_at(const bt_aliases *aliases, const bt_ast_expression *multiple,
                              uint32_t position) {
  const bt_expression_facts *facts = &aliases->expressions[multiple->id];
  if (multiple->kind == BT_AST_VARARGS || !facts->call) return &facts->values;
  return &facts->call->gives.results[position < BT_POSITIONS ? position : BT_POSITIONS - 1];
}

const bt_set *bt_values_of(const bt_aliases *aliases, const bt_ast_expression *expression) {
  switch (expression->kind) {
  case BT_AST_NIL: return &bt_just_nil;
  case BT_AST_TRUE:
  case BT_AST_FALSE:
  case BT_AST_INTEGER:
  case BT_AST_FLOAT:
  case BT_AST_STRING:
  case BT_AST_UNARY:
  case BT_AST_BINARY: return &bt_just_scalar;
  case BT_AST_VARIABLE: return &aliases->variables[expression->variable->id].values;
  case BT_AST_FIRST: return value_at(aliases, expression->inner, 0);
  case BT_AST_CALL:
  case BT_AST_METHOD: return value_at(aliases, expression, 0);
  default: return &aliases->expressions[expression->id].values;
  }
}

const bt_set *bt_argument_values(const bt_aliases *aliases, const bt_arguments *arguments, uint32_t index) {
  if (arguments->each) return arguments->each;
  if (arguments->second && index > 0) return index == 1 ? arguments->second : &bt_just_nil;
  index += arguments->skip;
  if (arguments->self && index-- == 0) return bt_values_of(aliases, arguments->self);
  bt_ast_expressions list = arguments->list;
  if (list.count && index >= list.count - 1 && bt_ast_is_multiple(list.items[list.count - 1]))
    return value_at(aliases, list.items[list.count - 1], index - (list.count - 1));
  return index < list.count ? bt_values_of(aliases, list.items[index]) : &bt_just_nil;
}

bool bt_is_open(const bt_aliases *aliases, const bt_ast_expression *expression) {
  if (!bt_ast_is_multiple(expression)) return false;
  const bt_call_facts *call = aliases->expressions[expression->id].call;
  return !call || call->gives.varied;
}

bt_arguments bt_call_arguments(const bt_ast_expression *call) {
  return (bt_arguments){.self = call->kind == BT_AST_METHOD ? call->call.callee : NULL,
                        .list = call->call.arguments};
}

const bt_set *bt_call_callee(const bt_aliases *aliases, const bt_ast_expression *call) {
  return call->kind == BT_AST_METHOD ? &aliases->expressions[call->id].call->callee
                                     : bt_values_of(aliases, call->call.callee);
}

bt_value bt_constant_key(const bt_aliases *aliases, const bt_ast_expression *key) {
  if (key->kind == BT_AST_INTEGER) return bt_integer(key->integer, BT_LITERAL);
  bt_value text = aliases->expressions[key->id].constant;
  return key->kind == BT_AST_STRING && bt_is_name(text) ? text : bt_nil(BT_LITERAL);
}
