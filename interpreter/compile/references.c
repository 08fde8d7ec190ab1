#include "interpreter/compile/references.h"

#define MOST_INITIALS 16 /* variables and fields followed back to what they were made from */

const bt_reference bt_any_object = {.kind = BT_ANY_OBJECT};

static bool is_inside(const bt_stretch *stretch, const bt_ast_variable *variable) {
  if (variable->owner != stretch->function) return false;
  if (stretch->aliases->variables[variable->id].parameter) return stretch->whole;
  return stretch->whole || variable->at.line > stretch->start.line ||
         (variable->at.line == stretch->start.line && variable->at.column >= stretch->start.column);
}

void bt_reference_to_variable(const bt_stretch *stretch, const bt_ast_variable *variable, bool itself,
                              int depth, bt_reference *out) {
  const bt_variable_facts *facts = &stretch->aliases->variables[variable->id];
  if (!is_inside(stretch, variable) || (facts->parameter && !variable->assigned))
    *out = (bt_reference){.kind = BT_FOUND_OBJECT, .path.root = variable};
  else if (itself)
    *out = (bt_reference){.kind = BT_FRESH_OBJECT};
  else if (variable->assigned || !facts->initial)
    *out = bt_any_object;
  else
    bt_reference_of(stretch, facts->initial, depth + 1, out);
}

/* Whether the reference is to a local function whose captured `variable` the current function can name. */
static bool sees_same_variable(const bt_stretch *stretch, const bt_reference *closure,
                               const bt_ast_variable *variable) {
  const bt_ast_variable *holder = closure->path.root;
  const bt_ast_expression *maker = closure->maker;
  if (closure->kind == BT_FOUND_OBJECT)
    maker = holder && !holder->assigned && !closure->path.step_count
                ? stretch->aliases->variables[holder->id].initial
                : NULL;
  if (!maker || maker->kind != BT_AST_FUNCTION) return false;
  bool captured = false, visible = variable->owner == stretch->function;
  for (uint32_t i = 0; i < maker->function->upvalues.count; i++)
    captured |= maker->function->upvalues.items[i] == variable;
  for (uint32_t i = 0; i < stretch->function->upvalues.count; i++)
    visible |= stretch->function->upvalues.items[i] == variable;
  return captured && visible;
}

/* The value that a constructor gave a field, if nothing in the plan replaces it. */
static const bt_ast_expression *lasting_field(const bt_aliases *aliases, const bt_ast_expression *maker,
                                              bt_value key) {
  if (!maker || maker->kind != BT_AST_TABLE || key.type != BT_STRING) return NULL;
  const bt_alias_thing *table = aliases->expressions[maker->id].table;
  const bt_thing_field *field = bt_thing_field_named(table, key.as.string);
  if (!field || field->written || table->other_written) return NULL;
  for (uint32_t i = maker->table.count; i-- > 0;)
    if (maker->table.fields[i].key && bt_keys_same(bt_constant_key(aliases, maker->table.fields[i].key), key))
      return maker->table.fields[i].value;
  return NULL;
}

void bt_reference_extend(const bt_stretch *stretch, bt_reference *from, bt_write_step step, bool itself,
                         int depth) {
  const bt_ast_expression *lasting = lasting_field(stretch->aliases, from->maker, step.key);
  if (step.capture && sees_same_variable(stretch, from, step.capture))
    bt_reference_to_variable(stretch, step.capture, itself, depth, from);
  else if (lasting)
    bt_reference_of(stretch, lasting, depth + 1, from);
  else if (from->kind == BT_FOUND_OBJECT && from->path.step_count < BT_MAX_PATH &&
           (step.capture || step.key.type != BT_NIL))
    from->path.steps[from->path.step_count++] = step;
  else
    *from = bt_any_object;
}

static bool gives_fresh(const bt_stretch *stretch, const bt_set *callees) {
  for (uint32_t i = 0; i < callees->count && bt_analysis_work(stretch->aliases, 1); i++) {
    const bt_alias_thing *callee = callees->things[i];
    if (callee->function && stretch->summaries[callee->function->id].gives_old) return false;
    bt_native_use use = callee->native ? callee->native->use : BT_USE_READS;
    if (use != BT_USE_READS && use != BT_USE_MAKES && use != BT_USE_PACKS && use != BT_USE_ITERATES &&
        use != BT_USE_TOOL && use != BT_USE_ASKS && use != BT_USE_CALLS_EACH)
      return false;
  }
  return true;
}

void bt_reference_of(const bt_stretch *stretch, const bt_ast_expression *expression, int depth,
                     bt_reference *out) {
  const bt_aliases *aliases = stretch->aliases;
  *out = bt_any_object;
  if (depth > MOST_INITIALS || !bt_analysis_work(stretch->aliases, 16)) return;
  if (!bt_values_of(aliases, expression)->count) {
    out->kind = BT_FRESH_OBJECT;
    return;
  }
  switch (expression->kind) {
  case BT_AST_VARIABLE: return bt_reference_to_variable(stretch, expression->variable, false, depth, out);
  case BT_AST_FIRST: return bt_reference_of(stretch, expression->inner, depth + 1, out);
  case BT_AST_TABLE:
  case BT_AST_FUNCTION: *out = (bt_reference){.kind = BT_FRESH_OBJECT, .maker = expression}; return;
  case BT_AST_CALL:
  case BT_AST_METHOD:
    out->kind = gives_fresh(stretch, bt_call_callee(aliases, expression)) ? BT_FRESH_OBJECT : BT_ANY_OBJECT;
    return;
  case BT_AST_INDEX:
    bt_reference_of(stretch, expression->index.object, depth + 1, out);
    return bt_reference_extend(stretch, out,
                               (bt_write_step){.key = bt_constant_key(aliases, expression->index.key),
                                               .tables = bt_values_of(aliases, expression->index.object)},
                               false, depth);
  case BT_AST_AND:
  case BT_AST_OR:
    bt_reference_of(stretch, expression->binary.left, depth + 1, out);
    if (out->kind == BT_FRESH_OBJECT || expression->kind == BT_AST_AND)
      bt_reference_of(stretch, expression->binary.right, depth + 1, out);
    *out = (bt_reference){.kind = out->kind == BT_FRESH_OBJECT ? BT_FRESH_OBJECT : BT_ANY_OBJECT};
    return;
  default: return;
  }
}
