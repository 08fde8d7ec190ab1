#include "interpreter/compile/references.h"

#define MOST_EXACT 256 /* writes in one list; a later one could be to any field of any table of its sites */

/* A call whose writes are wanted. */
typedef struct {
  const bt_call_facts *facts;
  const bt_arguments *arguments;
  const bt_reference *callee;
  bool evaluated; /* its arguments are found in the call itself */
} call_site;

bool bt_changes_alike(const bt_change *a, const bt_change *b) {
  return a->kind == b->kind && a->removes == b->removes && bt_keys_same(a->key, b->key);
}

static bool same_path(const bt_path *a, const bt_path *b) {
  if (a->root != b->root || a->place != b->place || a->step_count != b->step_count) return false;
  for (uint32_t i = 0; i < a->step_count; i++)
    if (a->steps[i].capture != b->steps[i].capture || a->steps[i].tables != b->steps[i].tables ||
        !bt_keys_same(a->steps[i].key, b->steps[i].key))
      return false;
  return true;
}

static bool is_static(const bt_stretch *stretch, const bt_ast_variable *variable) {
  return stretch->aliases->variables[variable->id].lives == BT_LIVES_IN_STATIC;
}

static bool is_listed(const bt_write_list *list, const bt_possible_write *write) {
  for (uint32_t i = 0; i < list->count; i++) {
    const bt_possible_write *known = &list->items[i];
    if (known->things == write->things && known->variable == write->variable && known->cell == write->cell &&
        bt_changes_alike(&known->change, &write->change) &&
        (!known->has_path || (write->has_path && same_path(&known->path, &write->path))))
      return true;
  }
  return false;
}

static void add(bt_stretch *stretch, bt_possible_write write, const bt_reference *to) {
  bt_write_list *list = stretch->list;
  if (to->kind == BT_FRESH_OBJECT || (write.things && !write.things->count) ||
      !bt_analysis_work(stretch->aliases, 1 + list->count / 2))
    return;
  write.has_path = to->kind == BT_FOUND_OBJECT;
  write.path = to->path;
  if (is_listed(list, &write)) return;
  if (list->count >= MOST_EXACT) {
    write.has_path = write.has_path && write.variable && !write.path.step_count;
    if (write.change.kind != BT_CHANGE_VARIABLE) write.change = (bt_change){.kind = BT_CHANGE_ANY};
    if (is_listed(list, &write)) return;
  }
  stretch->aliases->changed |= stretch->whole;
  if (list->count < stretch->capacity)
    list->items[list->count++] = write;
  else
    BT_APPEND(stretch->aliases, list->items, list->count, write);
}

void bt_writes_add(bt_stretch *stretch, bt_possible_write write) { add(stretch, write, &bt_any_object); }

/* ---- Calls ---- */

static void resolve_argument(const bt_stretch *stretch, const call_site *call, uint32_t index,
                             bt_reference *out) {
  const bt_arguments *arguments = call->arguments;
  *out = bt_any_object;
  if (arguments->each || arguments->second) return;
  if (call->evaluated)
    *out = (bt_reference){.kind = BT_FOUND_OBJECT, .path.place = index + 1};
  else if (arguments->self && index-- == 0)
    bt_reference_of(stretch, arguments->self, 0, out);
  else if (index < arguments->list.count)
    bt_reference_of(stretch, arguments->list.items[index], 0, out);
}

/* A write from the summary of `function`, as its caller sees it. */
static void add_callee_write(bt_stretch *stretch, const call_site *call, const bt_ast_function *function,
                             bt_possible_write write) {
  bt_reference to = bt_any_object;
  const bt_path *path = &write.path;
  bool itself = write.variable != NULL;
  uint32_t parameter = 0;
  while (parameter < function->parameters.count && function->parameters.items[parameter] != path->root)
    parameter++;
  if (!write.has_path) {
    /* It goes by its sites. */
  } else if (parameter < function->parameters.count) {
    resolve_argument(stretch, call, parameter, &to);
    if (!path->step_count) write.things = bt_argument_values(stretch->aliases, call->arguments, parameter);
  } else if (is_static(stretch, path->root)) {
    bt_reference_to_variable(stretch, path->root, itself && !path->step_count, 0, &to);
  } else {
    to = *call->callee;
    bt_reference_extend(stretch, &to, (bt_write_step){.capture = path->root}, itself && !path->step_count, 0);
  }
  for (uint32_t i = 0; write.has_path && i < path->step_count; i++)
    bt_reference_extend(stretch, &to, path->steps[i], itself && i + 1 == path->step_count, 0);
  add(stretch, write, &to);
}

static void add_argument_write(bt_stretch *stretch, const call_site *call, uint32_t index, int kind) {
  bt_reference to;
  resolve_argument(stretch, call, index, &to);
  add(stretch,
      (bt_possible_write){.change.kind = kind,
                          .things = bt_argument_values(stretch->aliases, call->arguments, index)},
      &to);
}

static bool has_just_two(const bt_aliases *aliases, const bt_arguments *arguments) {
  bt_ast_expressions list = arguments->list;
  uint32_t count = arguments->self ? list.count + 1 : list.count;
  return !arguments->each && !arguments->second && count == 2 &&
         !bt_is_open(aliases, list.items[list.count - 1]);
}

static void add_calls(bt_stretch *stretch, const call_site *call, const bt_set *callees);

/* What a native calls back is called with unknown arguments; what that in turn calls back is among the same.
 */
static __attribute__((noinline)) void add_callbacks(bt_stretch *stretch, const call_site *call,
                                                    uint32_t index) {
  if (call->arguments->each) return;
  bt_reference callee;
  resolve_argument(stretch, call, index, &callee);
  for (uint32_t i = 0; i < call->facts->callbacks.count; i++)
    if (call->facts->callbacks.things[i]->native) callee = bt_any_object;
  bt_arguments each = {.each = &call->facts->callback_arguments};
  add_calls(stretch, &(call_site){call->facts, &each, &callee, false}, &call->facts->callbacks);
}

static void add_cell(bt_stretch *stretch, bt_cell *cell) {
  add(stretch, (bt_possible_write){.change.kind = BT_CHANGE_VARIABLE, .cell = cell}, &bt_any_object);
}

/* Accepts NULL. A sub-plan or an agent is taken to have every tool. */
static void add_store(bt_stretch *stretch, const bt_native *native) {
  const bt_vm *vm = stretch->aliases->vm;
  if (!native) return;
  bool writes = native->use == BT_USE_TOOL
                    ? bt_contract_writes_a_store(vm->scope->tools[bt_tool_index(native)])
                    : strcmp(native->name, "llm.delegate") == 0 || strcmp(native->name, "llm.agent") == 0;
  if (writes) add_cell(stretch, vm->store_cell);
}

static void add_native_writes(bt_stretch *stretch, const call_site *call, const bt_native *native) {
  switch (native->use) {
  case BT_USE_INSERTS:
    return add_argument_write(
        stretch, call, 0, has_just_two(stretch->aliases, call->arguments) ? BT_CHANGE_APPEND : BT_CHANGE_ANY);
  case BT_USE_MOVES:
    add_argument_write(stretch, call, 4, BT_CHANGE_ANY);
    if (!bt_argument_values(stretch->aliases, call->arguments, 4)->nil) return;
    __attribute__((fallthrough));
  case BT_USE_SETS:
  case BT_USE_REMOVES: return add_argument_write(stretch, call, 0, BT_CHANGE_ANY);
  case BT_USE_SORTS:
    add_argument_write(stretch, call, 0, BT_CHANGE_ORDER);
    return add_callbacks(stretch, call, 1);
  case BT_USE_REPLACES: return add_callbacks(stretch, call, 2);
  case BT_USE_RANDOM: return add_cell(stretch, stretch->aliases->vm->random_cell);
  case BT_USE_TOOL:
  case BT_USE_ASKS: return add_store(stretch, native);
  case BT_USE_PCALL:
  case BT_USE_CALLS_EACH: {
    const bt_set *called = bt_argument_values(stretch->aliases, call->arguments, 0);
    for (uint32_t i = 0; i < called->count; i++) add_store(stretch, called->things[i]->native);
    return;
  }
  default: return;
  }
}

static void add_calls(bt_stretch *stretch, const call_site *call, const bt_set *callees) {
  for (uint32_t i = 0; i < callees->count && bt_analysis_work(stretch->aliases, 4); i++) {
    const bt_alias_thing *callee = callees->things[i];
    if (callee->native) add_native_writes(stretch, call, callee->native);
    if (callee->kind == BT_THING_ITERATOR)
      add(stretch, (bt_possible_write){.change.kind = BT_CHANGE_VARIABLE, .things = callees}, call->callee);
    if (!callee->function || !BT_RULE_HOLDS(CALLEE_WRITES)) continue;
    const bt_write_list *writes = &stretch->summaries[callee->function->id].writes;
    for (uint32_t w = 0, count = writes->count; w < count && bt_analysis_work(stretch->aliases, 32); w++)
      add_callee_write(stretch, call, callee->function, writes->items[w]);
  }
}

static __attribute__((noinline)) void add_call(bt_stretch *stretch, const bt_ast_expression *call,
                                               bool evaluated) {
  const bt_aliases *aliases = stretch->aliases;
  const bt_expression_facts *facts = &aliases->expressions[call->id];
  bt_reference callee = {.kind = BT_FOUND_OBJECT};
  if (!evaluated) bt_reference_of(stretch, call->call.callee, 0, &callee);
  if (!evaluated && call->kind == BT_AST_METHOD)
    bt_reference_extend(
        stretch, &callee,
        (bt_write_step){.key = bt_is_name(facts->constant) ? facts->constant : bt_nil(BT_LITERAL),
                        .tables = bt_values_of(aliases, call->call.callee)},
        false, 0);
  bt_arguments arguments = bt_call_arguments(call);
  add_calls(stretch, &(call_site){facts->call, &arguments, &callee, evaluated},
            bt_call_callee(aliases, call));
}

void bt_writes_of_call(bt_stretch *stretch, const bt_ast_expression *call) { add_call(stretch, call, true); }

static bool is_own_iterator(const bt_aliases *aliases, const bt_ast_expression *header) {
  if (header->kind != BT_AST_CALL && header->kind != BT_AST_METHOD) return false;
  const bt_set *makers = bt_call_callee(aliases, header);
  for (uint32_t i = 0; i < makers->count; i++)
    if (!makers->things[i]->native) return false;
  return true;
}

/* An iterator that the loop's own header has a native make is out of anything else's reach. Any other was
 * made before the turns began. */
__attribute__((noinline)) void bt_writes_of_iterator(bt_stretch *stretch, const bt_ast_statement *loop,
                                                     bool in_loop) {
  const bt_call_facts *facts = &stretch->aliases->loops[loop->loop.id];
  bt_ast_expressions values = loop->loop.values;
  bt_reference callee = bt_any_object;
  if (values.count == 1 && (in_loop || is_own_iterator(stretch->aliases, values.items[0])))
    bt_reference_of(stretch, values.items[0], 0, &callee);
  if (callee.kind == BT_FRESH_OBJECT && !stretch->whole &&
      !is_own_iterator(stretch->aliases, values.items[0]))
    callee = bt_any_object;
  bt_arguments arguments = {.list = values, .skip = 1, .second = &facts->key};
  add_calls(stretch, &(call_site){facts, &arguments, &callee, false},
            bt_values_of(stretch->aliases, values.items[0]));
}

/* ---- Expressions and statements ---- */

static void add_expressions(bt_stretch *stretch, bt_ast_expressions list) {
  for (uint32_t i = 0; i < list.count; i++) bt_writes_of_expression(stretch, list.items[i]);
}

void bt_writes_of_expression(bt_stretch *stretch, const bt_ast_expression *expression) {
  if (!expression || !bt_analysis_work(stretch->aliases, 4)) return;
  switch (expression->kind) {
  case BT_AST_INDEX:
    bt_writes_of_expression(stretch, expression->index.object);
    return bt_writes_of_expression(stretch, expression->index.key);
  case BT_AST_CALL:
  case BT_AST_METHOD:
    bt_writes_of_expression(stretch, expression->call.callee);
    add_expressions(stretch, expression->call.arguments);
    return add_call(stretch, expression, false);
  case BT_AST_TABLE:
    for (uint32_t i = 0; i < expression->table.count; i++) {
      bt_writes_of_expression(stretch, expression->table.fields[i].key);
      bt_writes_of_expression(stretch, expression->table.fields[i].value);
    }
    return;
  case BT_AST_UNARY: return bt_writes_of_expression(stretch, expression->unary.operand);
  case BT_AST_FIRST: return bt_writes_of_expression(stretch, expression->inner);
  case BT_AST_BINARY:
  case BT_AST_AND:
  case BT_AST_OR:
    bt_writes_of_expression(stretch, expression->binary.left);
    return bt_writes_of_expression(stretch, expression->binary.right);
  default: return;
  }
}

static bool same_place(const bt_aliases *aliases, const bt_ast_expression *a, const bt_ast_expression *b) {
  if (a->kind != b->kind) return false;
  if (a->kind == BT_AST_VARIABLE) return a->variable == b->variable;
  if (a->kind != BT_AST_INDEX || !same_place(aliases, a->index.object, b->index.object)) return false;
  bt_value key = bt_constant_key(aliases, a->index.key);
  return key.type == BT_NIL ? same_place(aliases, a->index.key, b->index.key)
                            : bt_keys_same(key, bt_constant_key(aliases, b->index.key));
}

/* list[#list + 1] = value, where working out the value cannot change the list. */
static bool appends(const bt_stretch *stretch, const bt_ast_statement *statement) {
  const bt_ast_expression *target = statement->assign.targets.items[0], *key = target->index.key;
  if (statement->assign.targets.count != 1 || key->kind != BT_AST_BINARY ||
      key->binary.operation != BT_AST_ADD)
    return false;
  const bt_ast_expression *length = key->binary.left, *one = key->binary.right;
  if (one->kind != BT_AST_INTEGER || one->integer != 1 || length->kind != BT_AST_UNARY ||
      length->unary.operation != BT_AST_LENGTH ||
      !same_place(stretch->aliases, target->index.object, length->unary.operand))
    return false;
  bt_write_list writes = {0};
  bt_stretch values = {stretch->aliases, stretch->summaries, stretch->function, statement->at,
                       .list = &writes};
  add_expressions(&values, statement->assign.values);
  for (uint32_t i = 0; i < writes.count; i++)
    if (writes.items[i].things && bt_sets_meet(stretch->aliases, writes.items[i].things,
                                               bt_values_of(stretch->aliases, target->index.object)))
      return false;
  return true;
}

bt_change bt_change_of_assignment(const bt_stretch *stretch, const bt_ast_statement *statement,
                                  uint32_t index) {
  bt_value key = bt_constant_key(stretch->aliases, statement->assign.targets.items[index]->index.key);
  if (key.type == BT_NIL)
    return (bt_change){.kind = index == 0 && appends(stretch, statement) ? BT_CHANGE_APPEND : BT_CHANGE_ANY};
  bt_arguments values = {.list = statement->assign.values};
  return (bt_change){BT_CHANGE_FIELD, bt_argument_values(stretch->aliases, &values, index)->nil, key};
}

static __attribute__((noinline)) void add_assignment(bt_stretch *stretch, const bt_ast_statement *statement) {
  add_expressions(stretch, statement->assign.targets);
  add_expressions(stretch, statement->assign.values);
  for (uint32_t i = 0; i < statement->assign.targets.count; i++) {
    const bt_ast_expression *target = statement->assign.targets.items[i];
    bt_possible_write write = {.change.kind = BT_CHANGE_VARIABLE};
    bt_reference to;
    if (target->kind == BT_AST_VARIABLE) {
      write.variable = target->variable;
      bt_reference_to_variable(stretch, target->variable, true, 0, &to);
    } else {
      write.change = bt_change_of_assignment(stretch, statement, i);
      write.things = bt_values_of(stretch->aliases, target->index.object);
      bt_reference_of(stretch, target->index.object, 0, &to);
    }
    add(stretch, write, &to);
  }
}

static __attribute__((noinline)) void note_result(bt_stretch *stretch, const bt_ast_expression *result) {
  bt_summary *summary = &stretch->summaries[stretch->function->id];
  bt_reference given;
  bt_reference_of(stretch, result, 0, &given);
  if (given.kind != BT_FRESH_OBJECT && !summary->gives_old)
    stretch->aliases->changed = summary->gives_old = true;
}

void bt_writes_of_turns(bt_stretch *stretch, const bt_ast_statement *loop) {
  if (loop->kind == BT_AST_FOR_IN) bt_writes_of_iterator(stretch, loop, true);
  bt_writes_of_expression(stretch, loop->loop.condition);
  bt_writes_of_block(stretch, loop->loop.body, 0);
}

static void add_statement(bt_stretch *stretch, const bt_ast_statement *statement) {
  switch (statement->kind) {
  case BT_AST_LOCAL:
  case BT_AST_LOCAL_FUNCTION: return add_expressions(stretch, statement->local.values);
  case BT_AST_ASSIGN: return add_assignment(stretch, statement);
  case BT_AST_EVALUATE: return bt_writes_of_expression(stretch, statement->call);
  case BT_AST_DO: return bt_writes_of_block(stretch, statement->block, 0);
  case BT_AST_IF:
    for (uint32_t i = 0; i < statement->choice.count; i++) {
      bt_writes_of_expression(stretch, statement->choice.branches[i].condition);
      bt_writes_of_block(stretch, statement->choice.branches[i].body, 0);
    }
    return;
  case BT_AST_RETURN:
    if (stretch->whole && statement->results.count) note_result(stretch, statement->results.items[0]);
    return add_expressions(stretch, statement->results);
  case BT_AST_BREAK:
  case BT_AST_CONTINUE: return;
  default: add_expressions(stretch, statement->loop.values); return bt_writes_of_turns(stretch, statement);
  }
}

void bt_writes_of_block(bt_stretch *stretch, bt_ast_block block, uint32_t from) {
  for (uint32_t i = from; i < block.count && bt_analysis_work(stretch->aliases, 4); i++)
    add_statement(stretch, block.items[i]);
}

bt_summary *bt_summarise(bt_aliases *aliases) {
  uint32_t count = aliases->ast->function_count;
  bt_summary *summaries = bt_analysis_allocate(aliases, count * sizeof *summaries);
  aliases->changed = true;
  for (uint32_t pass = 0; aliases->changed && !bt_analysis_failed(aliases); pass++) {
    aliases->changed = false;
    for (uint32_t i = 1; i < count; i++) {
      const bt_ast_function *function = aliases->ast->functions[pass % 2 ? count - i : i];
      bt_stretch whole = {aliases, summaries, function, .whole = true,
                          .list = &summaries[function->id].writes};
      bt_writes_of_block(&whole, function->body, 0);
    }
  }
  return summaries;
}

static bool alters(bt_aliases *aliases, const bt_possible_write *write, const bt_write_step *step) {
  if (step->capture) return write->variable == step->capture;
  const bt_change *change = &write->change;
  bool reaches =
      change->kind == BT_CHANGE_ANY ||
      (change->kind == BT_CHANGE_FIELD ? bt_keys_same(change->key, step->key) : step->key.type == BT_INTEGER);
  if (!reaches || !write->things) return false;
  bt_set strings = {.things = &aliases->strings, .count = step->tables->scalar};
  return bt_sets_meet(aliases, write->things, step->tables) || bt_sets_meet(aliases, &strings, write->things);
}

bool bt_path_is_stable(bt_aliases *aliases, const bt_write_list *list, const bt_possible_write *write) {
  const bt_path *path = &write->path;
  /* The variable that is itself written is the end of the path, and not a step on the way. */
  uint32_t links = path->step_count + (write->variable ? 0 : 1);
  for (uint32_t i = path->root ? 0 : 1; i < links && bt_analysis_work(aliases, list->count / 4); i++) {
    bt_write_step step = i ? path->steps[i - 1] : (bt_write_step){.capture = path->root};
    for (uint32_t w = 0; w < list->count; w++)
      if (alters(aliases, &list->items[w], &step)) return false;
  }
  return true;
}
