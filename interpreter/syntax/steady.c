#include "interpreter/syntax/steady.h"
#include "base/text.h"

#define NEVER UINT32_MAX

/* What is true of an expression. It is true of a whole if it is true of all the parts. */
typedef struct {
  bool steady, paced;
  bool fixed; /* made of literals alone */
} nature;

static const nature literal = {true, true, true}, varying = {0};

typedef struct {
  uint32_t last_set;    /* the top-level statement that last declares or assigns it, or NEVER */
  uint32_t assignments; /* in the whole plan */
  const bt_ast_statement *const *block; /* where it is declared */
  nature initial;
  bool is_text;
  const bt_ast_statement *loop; /* in whose turns it is paced */
  bool counts;
} variable_facts;

typedef struct {
  const bt_ast *ast;
  variable_facts *variables;
  bool marking; /* the first walk only gathers facts */
  bool library_changed;
  uint32_t statement, first_return; /* among those of the top level */
  uint32_t functions;               /* that the walk is inside */
  const bt_ast_statement *loop;     /* the innermost, in this function */
  bool every_turn;                  /* each of its turns comes here, unless the loop ends */
} walk;

static const char *const libraries[] = {"date",  "json",     "math",     "os",  "string",
                                        "table", "tonumber", "tostring", "utf8"};
/* Each gives one value, which is not a table, and neither changes nor calls anything. */
static const char *const pure[] = {
    "date.add",    "date.diff",     "date.format",  "date.in_zone", "date.now",   "json.encode",
    "math.abs",    "math.ceil",     "math.floor",   "math.max",     "math.min",   "math.tointeger",
    "string.char", "string.format", "string.len",   "string.lower", "string.rep", "string.reverse",
    "string.sub",  "string.upper",  "table.concat", "tonumber",     "tostring",   "utf8.char",
    "utf8.lower",  "utf8.upper"};

static bool is_library(bt_span name) { return bt_is_among(name, libraries, BT_COUNT(libraries)); }

bool bt_steady_is_upset_by(const char *tool) { return is_library((bt_span){tool, strcspn(tool, ".")}); }

static nature both(nature a, nature b) {
  return (nature){a.steady && b.steady, a.paced && b.paced, a.fixed && b.fixed};
}

/* ---- Calls ---- */

static bool is_text(const walk *at, const bt_ast_expression *expression) {
  switch (expression->kind) {
  case BT_AST_STRING: return true;
  case BT_AST_BINARY: return expression->binary.operation == BT_AST_CONCAT;
  case BT_AST_VARIABLE: return at->variables[expression->variable->id].is_text;
  case BT_AST_CALL:
  case BT_AST_METHOD: return expression->steady; /* or else a scalar with no methods */
  default: return false;
  }
}

static bool calls(const walk *at, const bt_ast_expression *call, const char *full_name) {
  const bt_ast_expression *callee = call->call.callee;
  bt_span table = {full_name, strcspn(full_name, ".")};
  const char *field = full_name[table.length] ? full_name + table.length + 1 : NULL;
  if (call->kind == BT_AST_METHOD)
    return bt_span_is(table, "string") && strcmp(call->call.method, field) == 0 && is_text(at, callee);
  if (field) {
    if (callee->kind != BT_AST_INDEX || callee->index.key->kind != BT_AST_STRING ||
        !bt_span_is(callee->index.key->string, field))
      return false;
    callee = callee->index.object;
  }
  return callee->kind == BT_AST_GLOBAL && bt_span_is(table, callee->name);
}

static bool is_pure(const walk *at, const bt_ast_expression *call) {
  bt_ast_expressions arguments = call->call.arguments;
  if (at->library_changed) return false;
  for (size_t i = 0; i < BT_COUNT(pure); i++)
    if (calls(at, call, pure[i])) return true;
  /* The first changes a table that it is given, and the second gives one for "*t". */
  if (calls(at, call, "os.time")) return !arguments.count || arguments.items[0]->kind == BT_AST_TABLE;
  return calls(at, call, "os.date") && arguments.count && arguments.items[0]->kind == BT_AST_STRING &&
         !strchr(arguments.items[0]->string.bytes, '*');
}

static nature walk_expression(walk *at, bt_ast_expression *expression);
static void walk_block(walk *at, bt_ast_block block);

/* `callee` is what the table is passed to, or NULL. */
static nature walk_fields(walk *at, const bt_ast_expression *table, const bt_ast_expression *callee) {
  nature all = literal;
  for (uint32_t i = 0; i < table->table.count; i++) {
    const bt_ast_field *field = &table->table.fields[i];
    if (field->key) all = both(all, walk_expression(at, field->key));
    nature value = walk_expression(at, field->value);
    if (at->marking && at->every_turn && value.paced && !value.fixed) field->value->paced_for = callee;
    all = both(all, value);
  }
  return all;
}

static nature walk_call(walk *at, const bt_ast_expression *call) {
  bt_ast_expressions arguments = call->call.arguments;
  nature callee = walk_expression(at, call->call.callee),
         all = call->kind == BT_AST_METHOD ? callee : literal;
  for (uint32_t i = 0; i < arguments.count; i++) {
    const bt_ast_expression *given_to = i == 0 && call->kind == BT_AST_CALL ? call->call.callee : NULL;
    if (i == 1 && calls(at, call, "pcall")) given_to = arguments.items[0];
    bt_ast_expression *argument = arguments.items[i];
    all = both(all, argument->kind == BT_AST_TABLE ? walk_fields(at, argument, given_to)
                                                   : walk_expression(at, argument));
  }
  return is_pure(at, call) ? all : varying;
}

/* ---- Expressions ---- */

static nature nature_of_variable(const walk *at, const bt_ast_variable *variable) {
  const variable_facts *facts = &at->variables[variable->id];
  nature found = variable->assigned ? varying : facts->initial;
  found.paced = found.fixed || (facts->loop == at->loop && (facts->counts || found.paced));
  found.steady |= facts->last_set < at->statement && facts->last_set < at->first_return;
  return found;
}

static void walk_function(walk *at, const bt_ast_function *function) {
  const bt_ast_statement *loop = at->loop;
  bool every_turn = at->every_turn;
  at->functions++;
  at->loop = NULL;
  at->every_turn = false;
  walk_block(at, function->body);
  at->functions--;
  at->loop = loop;
  at->every_turn = every_turn;
}

static nature walk_logic(walk *at, const bt_ast_expression *logical) {
  nature left = walk_expression(at, logical->binary.left);
  bool every_turn = at->every_turn;
  at->every_turn = false;
  nature right = walk_expression(at, logical->binary.right);
  at->every_turn = every_turn;
  return both(left, right);
}

static nature nature_of(walk *at, bt_ast_expression *expression) {
  static const nature built_in = {.steady = true};
  switch (expression->kind) {
  case BT_AST_NIL:
  case BT_AST_TRUE:
  case BT_AST_FALSE:
  case BT_AST_INTEGER:
  case BT_AST_FLOAT:
  case BT_AST_STRING: return literal;
  case BT_AST_VARARGS: return varying;
  case BT_AST_VARIABLE: return nature_of_variable(at, expression->variable);
  case BT_AST_GLOBAL:
    /* A library's table that is passed on could be changed by another name. */
    at->library_changed |=
        is_library(bt_span_of(expression->name)) && strncmp(expression->name, "to", 2) != 0;
    return built_in;
  case BT_AST_INDEX: {
    bt_ast_expression *object = expression->index.object;
    nature table = object->kind == BT_AST_GLOBAL ? built_in : walk_expression(at, object);
    return both(table, walk_expression(at, expression->index.key));
  }
  case BT_AST_CALL:
  case BT_AST_METHOD: return walk_call(at, expression);
  case BT_AST_FUNCTION: walk_function(at, expression->function); return varying;
  case BT_AST_TABLE: walk_fields(at, expression, NULL); return varying;
  case BT_AST_UNARY: return walk_expression(at, expression->unary.operand);
  case BT_AST_BINARY: {
    nature left = walk_expression(at, expression->binary.left);
    return both(left, walk_expression(at, expression->binary.right));
  }
  case BT_AST_AND:
  case BT_AST_OR: return walk_logic(at, expression);
  case BT_AST_FIRST: return walk_expression(at, expression->inner);
  }
  return varying;
}

static nature walk_expression(walk *at, bt_ast_expression *expression) {
  nature found = nature_of(at, expression);
  expression->steady = at->marking && found.steady;
  return found;
}

static void walk_expressions(walk *at, bt_ast_expressions list) {
  for (uint32_t i = 0; i < list.count; i++) walk_expression(at, list.items[i]);
}

/* ---- Statements ---- */

static void walk_local(walk *at, const bt_ast_statement *local, bt_ast_block block) {
  bt_ast_variables variables = local->local.variables;
  for (uint32_t i = 0; i < local->local.values.count; i++) {
    bt_ast_expression *value = local->local.values.items[i];
    nature initial = walk_expression(at, value);
    if (i >= variables.count || !at->marking) continue;
    variable_facts *facts = &at->variables[variables.items[i]->id];
    facts->initial = initial;
    facts->is_text = !variables.items[i]->assigned && is_text(at, value);
    facts->loop = at->loop;
    facts->block = (const bt_ast_statement *const *)block.items;
  }
  for (uint32_t i = 0;
       !at->marking && block.items == at->ast->functions[0]->body.items && i < variables.count; i++)
    at->variables[variables.items[i]->id].last_set = at->statement;
}

static void walk_assignment(walk *at, const bt_ast_statement *assignment) {
  walk_expressions(at, assignment->assign.values);
  walk_expressions(at, assignment->assign.targets);
  for (uint32_t i = 0; !at->marking && i < assignment->assign.targets.count; i++) {
    const bt_ast_expression *target = assignment->assign.targets.items[i];
    if (target->kind == BT_AST_INDEX) {
      const bt_ast_expression *object = target->index.object;
      at->library_changed |= object->kind == BT_AST_GLOBAL && is_library(bt_span_of(object->name));
      continue;
    }
    variable_facts *facts = &at->variables[target->variable->id];
    facts->assignments++;
    if (facts->last_set != NEVER) facts->last_set = at->functions ? NEVER : at->statement;
  }
}

/* The variable of `page = page + 1`, or NULL. */
static const bt_ast_variable *stepped_by(const bt_ast_statement *statement) {
  if (statement->kind != BT_AST_ASSIGN || statement->assign.targets.count != 1) return NULL;
  const bt_ast_expression *target = statement->assign.targets.items[0],
                          *sum = statement->assign.values.items[0];
  if (target->kind != BT_AST_VARIABLE || sum->kind != BT_AST_BINARY || sum->binary.operation != BT_AST_ADD)
    return NULL;
  const bt_ast_expression *left = sum->binary.left;
  bool steps = left->kind == BT_AST_VARIABLE && left->variable == target->variable &&
               sum->binary.right->kind == BT_AST_INTEGER;
  return steps ? target->variable : NULL;
}

/* A counter starts afresh whenever its loop does, and takes one fixed step in every turn. */
static void find_counters(walk *at, const bt_ast_statement *loop, bt_ast_block around) {
  nature start_and_step = literal;
  for (uint32_t i = 0; i < loop->loop.values.count; i++) {
    nature value = walk_expression(at, loop->loop.values.items[i]);
    if (i != 1) start_and_step = both(start_and_step, value);
  }
  if (!at->marking) return;
  if (loop->kind == BT_AST_FOR_RANGE && start_and_step.fixed && !loop->loop.variables.items[0]->assigned)
    at->variables[loop->loop.variables.items[0]->id] =
        (variable_facts){.last_set = NEVER, .loop = loop, .counts = true};
  for (uint32_t i = 0; i < loop->loop.body.count; i++) {
    const bt_ast_variable *variable = stepped_by(loop->loop.body.items[i]);
    variable_facts *facts = variable ? &at->variables[variable->id] : NULL;
    if (!facts || facts->assignments != 1 || !facts->initial.fixed ||
        facts->block != (const bt_ast_statement *const *)around.items)
      continue;
    facts->loop = loop;
    facts->counts = true;
  }
}

static void walk_loop(walk *at, const bt_ast_statement *loop, bt_ast_block around) {
  const bt_ast_statement *outer = at->loop;
  at->every_turn = false;
  find_counters(at, loop, around);
  at->loop = loop;
  at->every_turn = !loop->loop.continued;
  if (loop->kind == BT_AST_WHILE) walk_expression(at, loop->loop.condition);
  walk_block(at, loop->loop.body);
  if (loop->kind == BT_AST_REPEAT) walk_expression(at, loop->loop.condition);
  at->loop = outer;
}

static void walk_choice(walk *at, const bt_ast_statement *choice) {
  for (uint32_t i = 0; i < choice->choice.count; i++) {
    const bt_ast_branch *branch = &choice->choice.branches[i];
    if (branch->condition) walk_expression(at, branch->condition);
    at->every_turn = false;
    walk_block(at, branch->body);
  }
}

static void walk_statement(walk *at, const bt_ast_statement *statement, bt_ast_block block) {
  bool every_turn = at->every_turn;
  switch (statement->kind) {
  case BT_AST_LOCAL:
  case BT_AST_LOCAL_FUNCTION: walk_local(at, statement, block); break;
  case BT_AST_ASSIGN: walk_assignment(at, statement); break;
  case BT_AST_EVALUATE: walk_expression(at, statement->call); break;
  case BT_AST_DO: walk_block(at, statement->block); break;
  case BT_AST_IF: walk_choice(at, statement); break;
  case BT_AST_RETURN:
    if (!at->functions && at->first_return == NEVER) at->first_return = at->statement;
    walk_expressions(at, statement->results);
    break;
  case BT_AST_BREAK:
  case BT_AST_CONTINUE: break;
  default: walk_loop(at, statement, block);
  }
  at->every_turn = every_turn;
}

static void walk_block(walk *at, bt_ast_block block) {
  for (uint32_t i = 0; i < block.count; i++) walk_statement(at, block.items[i], block);
}

static void walk_plan(walk *at) {
  bt_ast_block body = at->ast->functions[0]->body;
  for (at->statement = 0; at->statement < body.count; at->statement++)
    walk_statement(at, body.items[at->statement], body);
}

bt_status bt_ast_find_steady(bt_ast *ast) {
  BT_AUTO_FREE variable_facts *variables = calloc(ast->variables.count + 1, sizeof *variables);
  if (!variables) return bt_out_of_memory();
  walk at = {.ast = ast, .variables = variables, .first_return = NEVER};
  for (uint32_t i = 0; i < ast->variables.count; i++) {
    const bt_ast_variable *variable = ast->variables.items[i];
    variables[i].last_set = variable->owner ? NEVER : 0;
    at.library_changed |= !variable->owner && is_library(bt_span_of(variable->name));
  }
  walk_plan(&at);
  at.marking = true;
  walk_plan(&at);
  return BT_OK;
}

static bool is_steady_throughout(const bt_ast_expression *value) {
  for (uint32_t i = 0; value->kind == BT_AST_TABLE && i < value->table.count; i++)
    if (value->table.fields[i].key || !value->table.fields[i].value->steady) return false;
  return value->kind == BT_AST_TABLE || value->steady;
}

bool bt_ast_passes_steady(const bt_ast_expression *call, bool protected, const char *name) {
  if (!call || call->kind != BT_AST_CALL || call->call.arguments.count != (protected ? 2 : 1)) return false;
  const bt_ast_expression *table = call->call.arguments.items[protected ? 1 : 0];
  bool steady = false;
  for (uint32_t i = 0; table->kind == BT_AST_TABLE && i < table->table.count; i++) {
    const bt_ast_field *field = &table->table.fields[i];
    if (!field->key || field->key->kind != BT_AST_STRING) return false;
    if (bt_span_is(field->key->string, name)) steady = is_steady_throughout(field->value);
  }
  return steady;
}
