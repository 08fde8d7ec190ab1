/* Errors: when a fault is certain, and the wording for operators and fields. */
#include "base/text.h"
#include "interpreter/check/checker.h"
#include "interpreter/syntax/source.h"

#define LISTED_MAX 20      /* names in one message */
#define WORD_MAX_BYTES 200 /* a longer string is not searched for digits */

void bt_check_record(bt_checker *checker, bt_check_findings *list, bt_position at, json_t *finding) {
  bt_check_finding added = {at, list->count, finding};
  bt_status status =
      finding ? BT_ARENA_APPEND(checker->arena, list->items, list->count, added) : bt_out_of_memory();
  if (!bt_check_succeeded(checker, status)) json_decref(finding);
}

json_t *bt_check_error_json(bt_span text, bt_kind kind, bt_position at, const char *message) {
  BT_AUTO_BUFFER bt_buffer excerpt = {0}, shown = {0};
  bt_source_excerpt(text, at, &excerpt);
  bt_escape(&shown, bt_span_of(message), false);
  if (excerpt.state != BT_BUFFER_SOUND || shown.state != BT_BUFFER_SOUND) return NULL;
  return json_pack("{s:s, s:i, s:i, s:o, s:o}", "kind", bt_kind_name(kind), "line", at.line, "column",
                   at.column, "message", bt_json_string(bt_buffer_span(&shown)), "excerpt",
                   bt_json_string(bt_buffer_span(&excerpt)));
}

void bt_check_error(bt_checker *checker, bt_position at, const char *format, ...) {
  if (!checker->reporting || checker->errors.count >= BT_CHECK_MAX_ERRORS) return;
  BT_AUTO_BUFFER bt_buffer message = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&message, format, arguments);
  va_end(arguments);
  if (bt_check_succeeded(checker, bt_buffer_check(&message)))
    bt_check_record(checker, &checker->errors, at,
                    bt_check_error_json(checker->text, BT_CHECK, at, bt_buffer_string(&message)));
}

/* A plan is valid if its faulty lines never run. That is likely where it tests a value's type first, and in a
 * helper's branch for a kind of argument that no caller happens to pass. */
bool bt_check_may_blame(const bt_checker *checker, bt_maybe value) {
  if (!checker->reporting || checker->dead || !value.kinds || checker->errors.count >= BT_CHECK_MAX_ERRORS)
    return false;
  if (bt_check_control(checker).flags & BT_MAY_BE_TYPE_TEST) return false;
  return !((checker->guarded || checker->exited) && (value.label.flags & BT_MAY_BE_PARAMETER));
}

bool bt_check_never(const bt_checker *checker, bt_maybe value, unsigned kinds) {
  if ((value.kinds & kinds) || !bt_check_may_blame(checker, value)) return false;
  if (value.kinds & ~BT_MAY_FALSY) return true;
  /* A nil may be tested for in any number of ways, or may follow from an error above. */
  return !checker->function->parent && !checker->guarded && !checker->exited && !checker->loop &&
         checker->errors.count == 0;
}

const char *bt_kinds_name(unsigned kinds) {
  if (kinds & BT_MAY_TABLE) return "a table";
  if (kinds & BT_MAY_FUNCTION) return "a function";
  if (kinds & BT_MAY_STRING) return "a string";
  if (kinds & BT_MAY_NUMBER) return "a number";
  if (kinds & BT_MAY_BOOLEAN) return "a boolean";
  return "nil";
}

static bool is_word(bt_maybe value) {
  const bt_span *text = bt_maybe_name(value);
  return text && value.kinds == BT_MAY_STRING && text->length <= WORD_MAX_BYTES &&
         !strpbrk(text->bytes, "0123456789");
}

static void check_operand(bt_checker *checker, bt_position at, bt_ast_operator operation, bt_maybe value) {
  const char *name = bt_kinds_name(value.kinds);
  if (operation == BT_AST_LENGTH) {
    if (bt_check_never(checker, value, BT_MAY_STRING | BT_MAY_TABLE))
      bt_check_error(checker, at, "%s has no length", name);
  } else if (operation == BT_AST_CONCAT) {
    if (bt_check_never(checker, value, BT_MAY_TEXT))
      bt_check_error(checker, at, "`..` joins strings and numbers, not %s: use %s", name,
                     value.kinds & BT_MAY_TABLE ? "one of its fields, table.concat or json.encode"
                                                : "tostring");
  } else if (bt_ast_orders(operation)) {
    if (bt_check_never(checker, value, BT_MAY_TEXT))
      bt_check_error(checker, at, "only numbers and strings have an order, and this is %s", name);
  } else if (bt_check_never(checker, value, is_word(value) ? 0 : BT_MAY_TEXT)) {
    bt_check_error(checker, at, "cannot do arithmetic on %s%s", name,
                   value.kinds & BT_MAY_STRING ? ": join strings with `..`" : "");
  }
}

void bt_check_operator(bt_checker *checker, const bt_ast_expression *at, bt_maybe left, bt_maybe right) {
  bt_ast_operator operation = at->kind == BT_AST_UNARY ? at->unary.operation : at->binary.operation;
  if (!checker->reporting || operation == BT_AST_NOT || operation == BT_AST_EQUAL ||
      operation == BT_AST_NOT_EQUAL)
    return;
  uint32_t before = checker->errors.count;
  check_operand(checker, at->at, operation, left);
  if (checker->errors.count == before) check_operand(checker, at->at, operation, right);
  if (!bt_ast_orders(operation)) return;
  bool alike = (left.kinds & right.kinds & BT_MAY_STRING) ||
               ((left.kinds & BT_MAY_NUMBER) && (right.kinds & BT_MAY_NUMBER));
  if (!alike && (left.kinds & BT_MAY_TEXT) && (right.kinds & BT_MAY_TEXT) &&
      bt_check_may_blame(checker, left) && bt_check_may_blame(checker, right))
    bt_check_error(checker, at->at,
                   "cannot compare a string with a number: use tonumber, or ask the model for a \"number\"");
}

void bt_names_add(bt_names *names, const char *name) {
  bt_nearest_offer(&names->nearest, name);
  if (names->count < LISTED_MAX) bt_buffer_format(&names->list, "%s%.80s", names->count ? ", " : "", name);
  if (names->count++ == LISTED_MAX) bt_buffer_text(&names->list, " and more");
}

void bt_check_unknown_name(bt_checker *checker, bt_position at, bt_names *known, const char *subject,
                           const char *noun) {
  const char *name = known->nearest.wanted, *nearest = known->nearest.best;
  if (nearest)
    bt_check_error(checker, at, "%.80s has no %s `%.80s`; did you mean `%.80s`?", subject, noun, name,
                   nearest);
  else
    bt_check_error(checker, at, "%.80s has no %s `%.80s`; it has %s", subject, noun, name,
                   known->count ? bt_buffer_string(&known->list) : "none");
  bt_buffer_free(&known->list);
}

static void report_missing(bt_checker *checker, const bt_ast_expression *at, const bt_thing *table,
                           bt_span name) {
  bool method = at->kind == BT_AST_METHOD, library = table->kind == BT_THING_NAMESPACE;
  const char *advice = library ? bt_library_advice(bt_span_of(table->name), name) : NULL;
  const bt_type *type = table->part.type;
  if (advice) {
    bt_check_error(checker, at->at, "`%s.%.80s` is not available: %s", table->name, name.bytes, advice);
  } else if (library && strcmp(table->name, "input") == 0 && !table->members) {
    bt_check_error(checker, at->at, "no input `%.80s` was passed with this plan", name.bytes);
  } else if (method && !library) {
    bt_check_error(checker, at->at,
                   "a table has no method `%.80s`: write table.insert(list, x), table.concat(list), "
                   "#list, or a loop over ipairs(list)",
                   name.bytes);
  } else if (type && type->kind == BT_TYPE_LIST) {
    bt_check_error(checker, at->at,
                   "this is a list, so it has no field `%.80s`: take an element with list[1], "
                   "loop with ipairs(list), or count with #list",
                   name.bytes);
  } else {
    bt_names known = {.nearest.wanted = name.bytes};
    for (const bt_member *member = table->members; member; member = member->next)
      if (!member->unlisted) bt_names_add(&known, member->name.bytes);
    char subject[100];
    (void)snprintf(subject, sizeof subject, library ? "`%s`" : "this record from %s",
                   library ? table->name : table->part.source->via);
    bt_check_unknown_name(checker, at->at, &known, subject, "field");
  }
}

/* The plan's own tables may lack any field, since reading one gives nil. Calling that nil is still a fault.
 */
static bool surely_lacks(bt_checker *checker, bt_thing *table, bt_span name, bool method) {
  bool misspelt = table->part.type && !table->written && bt_type_meant_field(table->part.type, name.bytes);
  return !bt_thing_member(checker, table, name) && (!table->others.kinds || misspelt) &&
         (method || table->kind != BT_THING_TABLE);
}

void bt_check_field(bt_checker *checker, const bt_ast_expression *at, bt_maybe object, const bt_span *name) {
  if (!bt_check_may_blame(checker, object)) return;
  const bt_thing *sole = bt_maybe_sole(object);
  if (bt_check_never(checker, object, BT_MAY_TABLE | BT_MAY_STRING))
    bt_check_error(checker, at->at, "this is %s, so it has no fields%s", bt_kinds_name(object.kinds),
                   sole && sole->kind == BT_THING_TOOL ? ": call the tool first, as in tool{}.field" : "");
  if (!name) return;
  bool method = at->kind == BT_AST_METHOD;
  bt_thing *strings = object.kinds & BT_MAY_STRING ? bt_maybe_sole(checker->strings) : NULL, *blamed = NULL;
  if (strings && !surely_lacks(checker, strings, *name, method)) return;
  for (uint32_t i = 0; i < bt_maybe_count(object); i++) {
    bt_thing *table = object.things->items[i];
    if (!bt_thing_is_table(table)) continue;
    if (!surely_lacks(checker, table, *name, method)) return;
    blamed = table;
  }
  if (!blamed && strings && !method)
    bt_check_error(checker, at->at,
                   "this is a string, so it has no field `%.80s`: read it with json.decode, "
                   "or with llm.ask and a type",
                   name->bytes);
  else if (blamed || strings)
    report_missing(checker, at, blamed ? blamed : strings, *name);
}
