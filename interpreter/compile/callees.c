/* What a call passes and gives, for the plan's own functions and for each use of a native. */
#include "interpreter/compile/aliases.h"

/* What `by` makes at this call; *is_new says whether it has yet to be described. */
static bt_alias_thing *made_by(bt_aliases *aliases, bt_call_facts *call, const void *by, int kind,
                               uint16_t site, bool *is_new) {
  *is_new = false;
  bt_analysis_work(aliases, call->made_count);
  for (uint32_t i = 0; i < call->made_count; i++)
    if (call->made[i].by == by && call->made[i].thing->site == site) return call->made[i].thing;
  struct bt_made made = {by, bt_thing_new(aliases, kind, site)};
  *is_new = made.thing && BT_APPEND(aliases, call->made, call->made_count, made);
  return made.thing;
}

static uint16_t site_of(bt_aliases *aliases, bt_call_facts *call) {
  if (!call->site) call->site = bt_vm_new_sites(aliases->vm, BT_RESULT_SITES);
  return call->site;
}

static bool is_scalar(const bt_type *type) { return type && bt_type_is_scalar(type); }

static void add_imported(bt_aliases *aliases, bt_set *to, bt_call_facts *call, const bt_type *type,
                         bt_maker maker);

static void describe_record(bt_aliases *aliases, bt_alias_thing *table, bt_call_facts *call,
                            const bt_type *type, bt_maker inner) {
  for (size_t i = 0; i < type->field_count; i++) {
    bt_set values = {0};
    bt_value name;
    if (!bt_analysis_try(aliases, bt_vm_constant(aliases->vm, bt_span_of(type->fields[i].name), &name)))
      return;
    add_imported(aliases, &values, call, type->fields[i].type, inner);
    bt_thing_store(aliases, table, bt_is_name(name) ? name.as.string : NULL, &values, true);
  }
  if (type->element) add_imported(aliases, &table->other, call, NULL, inner);
}

/* Adds a value that comes from JSON of that type, which the runtime enforces. NULL is any type. */
static void add_imported(bt_aliases *aliases, bt_set *to, bt_call_facts *call, const bt_type *type,
                         bt_maker maker) {
  if (type && type->kind == BT_TYPE_UNION && !type->optional && bt_type_is_text(type)) {
    for (size_t i = 0; i < type->field_count; i++)
      add_imported(aliases, to, call, type->fields[i].type, maker);
    return;
  }
  bool compound =
      type && (type->kind == BT_TYPE_LIST || type->kind == BT_TYPE_RECORD || type->kind == BT_TYPE_MAP);
  if (!type || type->optional || !(compound || is_scalar(type))) bt_set_add(aliases, to, &bt_just_nil);
  if (!compound) bt_set_add(aliases, to, &bt_just_scalar);
  if (is_scalar(type)) return;
  bool is_new;
  if (!compound || maker.depth > BT_RESULT_SITES) type = NULL;
  bt_alias_thing *table = made_by(aliases, call, type, BT_THING_TABLE, maker.site, &is_new);
  bt_set_add_thing(aliases, to, table);
  if (!is_new) return;
  if (maker.site < maker.last_site) maker.site++;
  maker.depth++;
  if (type && type->kind == BT_TYPE_RECORD)
    describe_record(aliases, table, call, type, maker);
  else
    add_imported(aliases, type && type->kind == BT_TYPE_LIST ? &table->items : &table->other, call,
                 type ? type->element : NULL, maker);
}

static bt_maker maker_at(uint16_t site) {
  return (bt_maker){.site = site, .last_site = site + BT_RESULT_SITES - 1};
}

static bt_alias_thing *native_thing(bt_aliases *aliases, const bt_native *native) {
  bool is_new;
  bt_alias_thing *thing = made_by(aliases, &aliases->built_in, native, BT_THING_NATIVE, 0, &is_new);
  if (thing) thing->native = native;
  return thing;
}

static void describe_handles(bt_aliases *aliases, bt_alias_thing *table, const char *name) {
  const bt_scope *scope = aliases->vm->scope;
  for (size_t i = 0; i < scope->handle_count; i++) {
    bt_set values = {0};
    bt_value key;
    if (strcmp(scope->handles[i].table, name) != 0 ||
        !bt_analysis_try(aliases, bt_vm_constant(aliases->vm, bt_span_of(scope->handles[i].name), &key)))
      continue;
    add_imported(aliases, &values, &aliases->built_in, NULL, maker_at(aliases->vm->handle_sites[i]));
    bt_thing_store(aliases, table, bt_is_name(key) ? key.as.string : NULL, &values, false);
  }
}

void bt_aliases_built_in(bt_aliases *aliases, bt_set *to, const char *name, bt_value value) {
  if (value.type == BT_NATIVE) return bt_set_add_thing(aliases, to, native_thing(aliases, value.as.native));
  if (value.type != BT_TABLE)
    return bt_set_add(aliases, to, value.type == BT_NIL ? &bt_just_nil : &bt_just_scalar);
  bool is_new;
  bt_alias_thing *table =
      made_by(aliases, &aliases->built_in, value.as.table, BT_THING_TABLE, value.as.table->site, &is_new);
  bt_set_add_thing(aliases, to, table);
  if (!is_new) return;
  describe_handles(aliases, table, name);
  bt_cursor_in_table cursor = {0};
  for (bt_value key, *field; (field = bt_table_next(aliases->vm, value.as.table, &cursor, &key));) {
    bt_set values = {0};
    bt_aliases_built_in(aliases, &values, name, *field);
    bt_thing_store(aliases, table, bt_is_name(key) ? key.as.string : NULL, &values, true);
  }
}

/* One call of one callee. */
typedef struct {
  bt_aliases *aliases;
  bt_call_facts *call;
  const bt_arguments *arguments;
  bt_set *results;
} invocation;

static const bt_set *argument(const invocation *of, uint32_t index) {
  return bt_argument_values(of->aliases, of->arguments, index);
}

static void add_arguments(const invocation *of, bt_set *to, uint32_t from) {
  for (uint32_t i = from; i == from || i < bt_arguments_end(of->arguments); i++)
    bt_set_add_present(of->aliases, to, argument(of, i));
}

static void store_items(const invocation *of, const bt_set *tables, const bt_set *values) {
  for (uint32_t i = 0; i < tables->count; i++)
    bt_set_add_present(of->aliases, &tables->things[i]->items, values);
}

/* The natives' own tables all have the call's first site, so one thing stands for them. */
static bt_alias_thing *own_tables(const invocation *of) {
  bool is_new;
  bt_alias_thing *table =
      made_by(of->aliases, of->call, of->call, BT_THING_TABLE, site_of(of->aliases, of->call), &is_new);
  if (is_new) table->other.scalar = true;
  if (is_new) bt_set_add_thing(of->aliases, &table->other, table);
  return table;
}

static bool answer_is_present(const bt_arguments *arguments) {
  uint32_t place = arguments->skip + 2, count = arguments->list.count;
  if (arguments->each || arguments->self || arguments->second) return false;
  if (count <= place) return count == 0 || !bt_ast_is_multiple(arguments->list.items[count - 1]);
  const bt_ast_expression *type = arguments->list.items[place];
  if (type->kind == BT_AST_STRING)
    return !strchr(type->string.bytes, '?') && !bt_span_is(type->string, "any");
  for (uint32_t i = 0; type->kind == BT_AST_TABLE && i < type->table.count; i++) {
    const bt_ast_expression *key = type->table.fields[i].key;
    if (key && (key->kind != BT_AST_STRING || key->string.bytes[0] == '$')) return false;
  }
  return type->kind == BT_AST_TABLE;
}

/* Adds what a tool or an llm function gives. */
static void add_reply(const invocation *of, bt_set *to, const bt_native *native) {
  bt_aliases *aliases = of->aliases;
  if (native->use == BT_USE_PICKS) {
    bt_set_add_contents(aliases, to, argument(of, 2), false);
    bt_set_add(aliases, to, &bt_just_nil);
  } else if (native->use == BT_USE_TOOL) {
    const bt_type *type = aliases->vm->scope->tools[bt_tool_index(native)]->returns;
    add_imported(aliases, to, of->call, type, maker_at(site_of(aliases, of->call)));
  } else if (native->use == BT_USE_ASKS) {
    bool is_new, present = native->gives == BT_GIVES_VALUE ||
                           (strcmp(native->name, "llm.ask") == 0 && answer_is_present(of->arguments));
    bt_alias_thing *holder = made_by(aliases, of->call, native, BT_THING_TABLE, 0, &is_new);
    if (is_new) add_imported(aliases, &holder->other, of->call, NULL, maker_at(site_of(aliases, of->call)));
    if (!holder) return;
    if (present)
      bt_set_add_present(aliases, to, &holder->other);
    else
      bt_set_add(aliases, to, &holder->other);
  }
}

static void note_result(const invocation *of, const bt_native *native, uint32_t position, bt_set *to);

static void call_protected(const invocation *of) {
  bt_arguments rest = *of->arguments;
  rest.skip++;
  if (rest.second) rest.each = rest.second;
  invocation inner = {of->aliases, of->call, &rest, of->results};
  const bt_set *callees = argument(of, 0);
  for (uint32_t i = 0; i < callees->count; i++) {
    const bt_native *native = callees->things[i]->native;
    if (native) add_reply(&inner, &of->results[1], native);
    /* A library function's results come one place later. The last place stands for all that follow. */
    for (uint32_t at = 0; native && bt_native_can_be_caught(native) && at < BT_POSITIONS; at++)
      note_result(&inner, native, at, &of->results[at + 1 < BT_POSITIONS ? at + 1 : at]);
  }
}

static void call_for_each(const invocation *of, const bt_native *call_each, bt_set *to) {
  bool is_new;
  bt_alias_thing *results =
      made_by(of->aliases, of->call, call_each, BT_THING_TABLE, site_of(of->aliases, of->call), &is_new);
  bt_set_add_thing(of->aliases, to, results);
  const bt_set *tools = argument(of, 0);
  for (uint32_t i = 0; results && i < tools->count; i++)
    if (tools->things[i]->native) add_reply(of, &results->items, tools->things[i]->native);
}

/* What the native stores, and what it calls back with. */
static void note_effects(const invocation *of, const bt_native *native) {
  bt_aliases *aliases = of->aliases;
  const bt_set *first = argument(of, 0);
  switch (native->use) {
  case BT_USE_INSERTS:
    store_items(of, first, argument(of, 1));
    store_items(of, first, argument(of, 2));
    break;
  case BT_USE_SETS:
    for (uint32_t i = 0; i < first->count; i++) {
      bt_thing_store(aliases, first->things[i], NULL, argument(of, 2), false);
      bt_set_add_present(aliases, &first->things[i]->keys, argument(of, 1));
    }
    break;
  case BT_USE_MOVES:
    for (uint32_t i = 0; i < argument(of, 4)->count; i++)
      bt_set_add_contents(aliases, &argument(of, 4)->things[i]->items, first, false);
    break;
  case BT_USE_SORTS:
    bt_set_add_present(aliases, &of->call->callbacks, argument(of, 1));
    bt_set_add_contents(aliases, &of->call->callback_arguments, first, false);
    break;
  case BT_USE_REPLACES: bt_set_add_present(aliases, &of->call->callbacks, argument(of, 2)); break;
  default: break;
  }
}

/* The tables and functions that the native could give at `position`. */
static void note_result(const invocation *of, const bt_native *native, uint32_t position, bt_set *to) {
  bt_aliases *aliases = of->aliases;
  const bt_set *first = argument(of, 0);
  bool is_new;
  switch (native->use) {
  case BT_USE_MAKES: return bt_set_add_thing(aliases, to, own_tables(of));
  case BT_USE_PASSES: return add_arguments(of, to, 0);
  case BT_USE_PACKS:
    if (own_tables(of)) add_arguments(of, &own_tables(of)->other, 0);
    return bt_set_add_thing(aliases, to, own_tables(of));
  case BT_USE_UNPACKS: return bt_set_add_contents(aliases, to, first, true);
  case BT_USE_REMOVES: return bt_set_add_contents(aliases, to, first, false);
  case BT_USE_MOVES: bt_set_add_present(aliases, to, argument(of, 4)); __attribute__((fallthrough));
  case BT_USE_SETS: return bt_set_add_present(aliases, to, first);
  case BT_USE_ITERATES:
    if (position) return add_arguments(of, to, 0);
    return bt_set_add_thing(
        aliases, to,
        made_by(aliases, of->call, native, BT_THING_ITERATOR, site_of(aliases, of->call), &is_new));
  case BT_USE_NEXT:
    for (uint32_t i = 0; position == 0 && i < first->count; i++)
      bt_set_add_present(aliases, to, &first->things[i]->keys);
    if (position == 1) bt_set_add_contents(aliases, to, first, native == aliases->globals->next);
    if (position == 1 && first->scalar)
      bt_set_add_contents(aliases, to, &(bt_set){&aliases->strings, 1, false, false}, false);
    return;
  case BT_USE_PAIRS:
  case BT_USE_IPAIRS:
    if (position == 1) bt_set_add_present(aliases, to, first);
    if (position == 0)
      bt_set_add_thing(aliases, to,
                       native_thing(aliases, native->use == BT_USE_PAIRS ? aliases->globals->next
                                                                         : aliases->globals->ipairs_step));
    return;
  case BT_USE_PCALL: return call_protected(of);
  case BT_USE_CALLS_EACH: return call_for_each(of, native, to);
  default: return add_reply(of, to, native);
  }
}

static void note_varied(bt_aliases *aliases, bt_results *results, bool varied) {
  aliases->changed |= varied && !results->varied;
  results->varied |= varied;
}

static bool gives_a_reply(const bt_native *native) {
  return native->use == BT_USE_TOOL || native->use == BT_USE_ASKS || native->use == BT_USE_PICKS;
}

static void call_native(const invocation *of, const bt_native *native) {
  bt_aliases *aliases = of->aliases;
  bool replies = native && gives_a_reply(native);
  bool varied = !native || native->gives == BT_GIVES_ANY;
  note_varied(aliases, &of->call->gives, varied);
  if (native) note_effects(of, native);
  for (uint32_t position = 0; position < BT_POSITIONS; position++) {
    bt_set *to = &of->results[position];
    bool given = position == 0 || varied;
    if (given && native) note_result(of, native, position, to);
    if (given && !replies) bt_set_add(aliases, to, &bt_just_scalar);
    /* A turn of a loop over a table has a value. */
    bool present = position == 0
                       ? replies || (native && native->gives == BT_GIVES_VALUE)
                       : position == 1 && of->arguments->second && native && native->use == BT_USE_NEXT;
    if (!present) bt_set_add(aliases, to, &bt_just_nil);
  }
}

static void call_closure(const invocation *of, const bt_ast_function *function) {
  bt_aliases *aliases = of->aliases;
  bt_function_facts *facts = &aliases->functions[function->id];
  facts->recursive |= function == aliases->function;
  for (uint32_t i = 0; i < function->parameters.count; i++)
    bt_set_add(aliases, &aliases->variables[function->parameters.items[i]->id].values, argument(of, i));
  if (function->variadic) add_arguments(of, &facts->varargs, function->parameters.count);
  for (uint32_t position = 0; position < BT_POSITIONS; position++)
    bt_set_add(aliases, &of->results[position], &facts->gives.results[position]);
  note_varied(aliases, &of->call->gives, facts->gives.varied);
}

static void call_each(const invocation *of, const bt_set *callees) {
  for (uint32_t i = 0; i < callees->count && bt_analysis_work(of->aliases, 16); i++) {
    const bt_alias_thing *callee = callees->things[i];
    if (callee->kind == BT_THING_CLOSURE)
      call_closure(of, callee->function);
    else if (callee->kind != BT_THING_TABLE)
      call_native(of, callee->native);
  }
}

/* A callback's results only decide an order or a replacement text, so nothing follows from them. */
void bt_aliases_call(bt_aliases *aliases, bt_call_facts *call, const bt_set *callees,
                     const bt_arguments *arguments) {
  call_each(&(invocation){aliases, call, arguments, call->gives.results}, callees);
  if (!call->callbacks.count) return;
  if (!call->discarded && !(call->discarded = bt_analysis_allocate(aliases, sizeof *call->discarded))) return;
  call->callback_arguments.nil = call->callback_arguments.scalar = true;
  bt_arguments each = {.each = &call->callback_arguments};
  call_each(&(invocation){aliases, call, &each, call->discarded->results}, &call->callbacks);
}
