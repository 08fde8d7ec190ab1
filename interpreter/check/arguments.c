/* Errors in what is passed to a library function or a tool. */
#include "interpreter/check/checker.h"

#define PATH_SIZE 160 /* of "send's people[]", in a message */

unsigned bt_letter_kinds(char letter) {
  unsigned optional = letter >= 'A' && letter <= 'Z' ? BT_MAY_NIL : 0;
  switch (letter | 0x20) {
  case 's': return optional | BT_MAY_STRING;
  case 'n': return optional | BT_MAY_NUMBER;
  case 'i': return optional | BT_MAY_INTEGER;
  case 'b': return optional | BT_MAY_BOOLEAN;
  case 't': return optional | BT_MAY_TABLE;
  case 'f': return optional | BT_MAY_FUNCTION;
  default: return BT_MAY_ANYTHING;
  }
}

/* What to write, for the functions that a planner knows only from its guide. Empty for any other. */
static const char *advice_on(const bt_library_name *name) {
  static const char *const forms[][2] = {
      {"ask", ": write llm.ask(question, data, type)"},
      {"ask_each", ": write llm.ask_each(question, list, type)"},
      {"pick", ": write llm.pick(question, nil, list)"},
      {"delegate", ": write llm.delegate(text, { tools = { a, b } })"},
      {"agent", ": write llm.agent(task, { tools = { a, b } })"},
  };
  if (!name->table || strcmp(name->table, "llm") != 0) return "";
  for (size_t i = 0; i < BT_COUNT(forms); i++)
    if (strcmp(name->name, forms[i][0]) == 0) return forms[i][1];
  return "";
}

void bt_check_library_arguments(bt_checker *checker, const bt_checked_call *call) {
  const bt_library_name *name = call->callee->signature;
  for (uint32_t i = 0; checker->reporting && name->takes[i] && name->takes[i] != '*'; i++) {
    unsigned kinds = bt_letter_kinds(name->takes[i]);
    bt_maybe given = bt_list_at(call->arguments, i);
    if (!bt_check_never(checker, given, kinds & BT_MAY_TEXT ? kinds | BT_MAY_TEXT : kinds)) continue;
    bt_check_error(checker, call->at->at, "argument %u of %s%s%s must be %s, not %s%s", i + 1,
                   name->table ? name->table : "", name->table ? "." : "", name->name, bt_kinds_name(kinds),
                   bt_kinds_name(given.kinds), advice_on(name));
    return;
  }
}

typedef struct {
  bt_checker *checker;
  bt_position at;
  const char *path;
  bool outermost; /* the table of arguments itself */
} place;

static void check_value(place here, const bt_type *type, bt_maybe value);

static void report_mismatch(place here, const bt_type *type, const char *found, const char *advice) {
  BT_AUTO_BUFFER bt_buffer wanted = {0};
  bt_type_write(&wanted, type, false);
  bt_check_error(here.checker, here.at, "%s must be %.300s, not %s%s", here.path, bt_buffer_string(&wanted),
                 found, advice);
}

/* A field that is spelt out, and is meant for a listed one that is not given. */
static bool is_misspelt(place here, const bt_type *type, bt_thing *table, const bt_member *member) {
  const char *meant =
      table->expression && !table->written ? bt_type_meant_field(type, member->name.bytes) : NULL;
  return meant && !bt_thing_member(here.checker, table, bt_span_of(meant));
}

static void check_member(place here, const bt_type *type, bt_thing *table, const bt_member *member) {
  char path[PATH_SIZE];
  (void)snprintf(path, sizeof path, "%.100s%s%.50s", here.path, here.outermost ? "'s " : ".",
                 member->name.bytes);
  place inside = {here.checker, member->at.line && !table->written ? member->at : here.at, path, false};
  const bt_type *declared = bt_type_field(type, member->name.bytes);
  if (declared || (type->element && !is_misspelt(here, type, table, member))) {
    bt_maybe value = bt_maybe_either(here.checker, member->value, table->others);
    if (member->born_with) check_value(inside, declared ? declared : type->element, value);
    return;
  }
  /* A field that is set later, or that may have been removed, need not be there at the call. */
  bool spelled_out = table->expression && !table->written && member->value.kinds != BT_MAY_NIL;
  if (!spelled_out && (!member->born_with || ((member->value.kinds | table->others.kinds) & BT_MAY_NIL)))
    return;
  bt_names known = {.nearest.wanted = member->name.bytes};
  for (size_t i = 0; i < type->field_count; i++) bt_names_add(&known, type->fields[i].name);
  bt_check_unknown_name(here.checker, inside.at, &known, here.path, here.outermost ? "parameter" : "field");
}

static bool has_positional_items(const bt_thing *table) {
  if (table->part.type) return table->part.type->kind == BT_TYPE_LIST && !table->written;
  return table->expression && !table->written && table->items.kinds && !(table->items.kinds & BT_MAY_NIL);
}

static void report_positional(place here, const bt_type *params) {
  BT_AUTO_BUFFER bt_buffer example = {0};
  for (size_t i = 0; i < params->field_count; i++)
    if (i == 0 || !params->fields[i].type->optional)
      bt_buffer_format(&example, "%s %s = ...", i ? "," : "", params->fields[i].name);
  bt_check_error(here.checker, here.at, "%s takes one table of named arguments: write %s{%.300s%s}",
                 here.path, here.path, bt_buffer_string(&example), example.length ? " " : "");
}

static void check_required(place here, const bt_type *type, bt_thing *table) {
  for (size_t i = 0; i < type->field_count && !(table && table->others.kinds); i++) {
    const bt_field *field = &type->fields[i];
    if (field->type->optional || (table && bt_thing_member(here.checker, table, bt_span_of(field->name))))
      continue;
    BT_AUTO_BUFFER bt_buffer wanted = {0};
    bt_type_write(&wanted, field->type, false);
    bt_check_error(here.checker, here.at, "%s is missing its %s `%.80s`, of type %.300s", here.path,
                   here.outermost ? "argument" : "field", field->name, bt_buffer_string(&wanted));
  }
}

static void check_record(place here, const bt_type *type, bt_thing *table) {
  if (has_positional_items(table)) {
    if (here.outermost)
      report_positional(here, type);
    else
      report_mismatch(here, type, "a list", "");
    return;
  }
  for (const bt_member *member = table->members;
       member && bt_check_spend(here.checker, type->field_count + 1); member = member->next)
    check_member(here, type, table, member);
  check_required(here, type, table);
}

static void check_list(place here, const bt_type *type, const bt_thing *table) {
  if (table->written) return;
  if (table->members && table->members->born_with && !(table->members->value.kinds & BT_MAY_NIL)) {
    report_mismatch(here, type, "a record", "");
    return;
  }
  char path[PATH_SIZE];
  (void)snprintf(path, sizeof path, "%.150s[]", here.path);
  here.path = path;
  const bt_ast_expression *written = table->expression;
  if (table->kind == BT_THING_DATA) check_value(here, type->element, table->items);
  for (uint32_t i = 0; written && written->kind == BT_AST_TABLE && i < written->table.count; i++) {
    bt_maybe item = here.checker->parts[written->table.fields[i].value->id];
    here.at = written->table.fields[i].value->at;
    if (!(item.kinds & BT_MAY_NIL)) check_value(here, type->element, item);
  }
}

/* A literal is held to all of its type: its form, its bounds and the options of a oneof. */
static void check_literal(place here, const bt_type *type, bt_maybe value) {
  json_auto_t *given = NULL, *conformed = NULL;
  /* One that is written further up may be a placeholder, which the plan tests for. */
  if (value.literal->at.line < here.at.line && (here.checker->guarded || here.checker->exited)) return;
  if (bt_check_constant(here.checker, value, &given) != BT_CONSTANT_KNOWN) return;
  bt_status status = bt_type_conform(type, given, BT_EXTRAS_REFUSED, &conformed);
  if (bt_failed(status) && status.error->kind == BT_USAGE)
    bt_check_error(here.checker, here.at, "%s: %s", here.path, status.error->message);
  bt_status_free(status);
}

static const char *conversion_advice(unsigned given, unsigned wanted) {
  if ((wanted & BT_MAY_STRING) && (given & BT_MAY_TABLE)) return ": use one of its fields, or json.encode";
  if ((wanted & BT_MAY_STRING) && (given & (BT_MAY_BOOLEAN | BT_MAY_TEXT))) return ": use tostring";
  if ((wanted & BT_MAY_NUMBER) && (given & BT_MAY_STRING)) return ": use tonumber";
  return "";
}

static void check_value(place here, const bt_type *type, bt_maybe value) {
  if (!bt_check_spend(here.checker, 8) || !bt_check_may_blame(here.checker, value)) return;
  if (type->is_hint && !here.outermost) return;
  unsigned kinds = bt_type_kinds(type);
  if (kinds & BT_MAY_INTEGER) kinds |= BT_MAY_FLOAT;
  bt_thing *table = bt_maybe_sole(value);
  if (bt_check_never(here.checker, value, kinds)) {
    report_mismatch(here, type, bt_kinds_name(value.kinds), conversion_advice(value.kinds, kinds));
  } else if (value.literal) {
    check_literal(here, type, value);
  } else if (table && (value.kinds & kinds) == BT_MAY_TABLE && bt_thing_is_table(table)) {
    (void)bt_check_shape(here.checker, value); /* opens it */
    if (type->kind == BT_TYPE_LIST) check_list(here, type, table);
    if (type->kind == BT_TYPE_RECORD || type->kind == BT_TYPE_MAP) check_record(here, type, table);
  }
}

void bt_check_tool_arguments(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe given = bt_list_at(call->arguments, 0), extra = bt_list_at(call->arguments, 1);
  if (!bt_check_may_blame(checker, given)) return;
  const bt_contract *contract = checker->scope->tools[call->callee->tool];
  place here = {checker, call->at->at, contract->name, true};
  if (call->at->kind == BT_AST_METHOD && checker->nested_calls == 1)
    bt_check_error(checker, here.at, "call a tool with a dot, not a colon: %s{ ... }", contract->name);
  else if (!(given.kinds & (BT_MAY_TABLE | BT_MAY_NIL)) || (extra.kinds && !(extra.kinds & BT_MAY_NIL)))
    report_positional(here, contract->params);
  else if (call->arguments.count == 0 && given.kinds == BT_MAY_NIL)
    check_required(here, contract->params, NULL);
  else if (given.kinds & BT_MAY_TABLE)
    check_value(here, contract->params, bt_maybe_only(given, BT_MAY_TABLE));
}
