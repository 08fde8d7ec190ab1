/* From a description to JSON: the constant that a value surely is, or the type that it surely has. */
#include "base/text.h"
#include "interpreter/check/checker.h"
#include <math.h>

#define CONSTANT_MAX_DEPTH 40 /* past that of any type */
#define RESULT_MAX_DEPTH 8    /* deeper parts of a result's type are "any" */
#define RESULT_MAX_PARTS 500  /* and so are further ones: the type goes into a prompt */
#define RESULT_MAX_NAME 100   /* as is a record with a longer name in it */
#define BYTES_PER_STEP 4      /* of text copied */
#define STEPS_PER_PART 8      /* making JSON costs more than a step of the walk */

static bt_constancy constant(bt_checker *checker, bt_maybe value, int depth, json_t **out);

static bt_constancy made(bt_checker *checker, json_t *json, json_t **out) {
  return bt_check_succeeded(checker, bt_json_made(json, out)) ? BT_CONSTANT_KNOWN : BT_CONSTANT_UNKNOWN;
}

static bool is_json_key(bt_checker *checker, const bt_ast_expression *key) {
  return key->kind == BT_AST_STRING && bt_check_spend(checker, key->string.length / BYTES_PER_STEP) &&
         bt_utf8_valid(key->string) && strlen(key->string.bytes) == key->string.length;
}

/* Adds one field or argument to `into`, under `key` unless that is NULL. */
static bt_constancy add_part(bt_checker *checker, const bt_ast_expression *key, const bt_ast_expression *part,
                             int depth, json_t *into) {
  bt_maybe value = checker->parts[part->id];
  const bt_thing *thing = bt_maybe_sole(value);
  if (!key && bt_ast_is_multiple(part) && value.kinds && !(thing && thing->expression == part))
    return BT_CONSTANT_UNKNOWN;
  if (json_is_object(into) != (key != NULL) || (key && !is_json_key(checker, key)))
    return BT_CONSTANT_UNKNOWN;
  json_t *json = NULL;
  bt_constancy constancy = constant(checker, value, depth + 1, &json);
  if (constancy != BT_CONSTANT_KNOWN) return constancy;
  bt_status status = key ? bt_json_set(into, key->string.bytes, json) : bt_json_append(into, json);
  return bt_check_succeeded(checker, status) ? BT_CONSTANT_KNOWN : BT_CONSTANT_UNKNOWN;
}

static bt_constancy constant_table(bt_checker *checker, const bt_ast_expression *table, int depth,
                                   json_t **out) {
  json_auto_t *json = NULL;
  const bt_ast_field *fields = table->table.fields;
  bt_constancy constancy =
      made(checker, table->table.count && fields[0].key ? json_object() : json_array(), &json);
  for (uint32_t i = 0; i < table->table.count && constancy == BT_CONSTANT_KNOWN; i++)
    constancy = add_part(checker, fields[i].key, fields[i].value, depth, json);
  if (constancy == BT_CONSTANT_KNOWN) *out = bt_steal((void *)&json);
  return constancy;
}

/* map(T) and its like. */
static bt_constancy constant_type(bt_checker *checker, const bt_thing *type, int depth, json_t **out) {
  bt_ast_expressions written = type->expression->call.arguments;
  json_auto_t *arguments = NULL;
  bt_constancy constancy = made(checker, json_array(), &arguments);
  for (uint32_t i = 0; i < written.count && constancy == BT_CONSTANT_KNOWN; i++)
    constancy = add_part(checker, NULL, written.items[i], depth, arguments);
  if (constancy != BT_CONSTANT_KNOWN) return constancy;
  bool choice = strcmp(type->name, "oneof") == 0, takes_list = choice || strcmp(type->name, "describe") == 0;
  json_t *first = json_array_get(arguments, 0);
  if (!first) return BT_CONSTANT_UNKNOWN;
  if (choice && written.count == 1 && json_is_array(first)) takes_list = false;
  return made(checker, json_pack("{s+O}", "$", type->name, takes_list ? arguments : first), out);
}

static bt_constancy constant(bt_checker *checker, bt_maybe value, int depth, json_t **out) {
  if (!value.kinds) return BT_CONSTANT_NOT_YET;
  if (depth > CONSTANT_MAX_DEPTH || !bt_check_spend(checker, STEPS_PER_PART)) return BT_CONSTANT_UNKNOWN;
  if (value.kinds == BT_MAY_TRUE || value.kinds == BT_MAY_FALSE)
    return made(checker, json_boolean(value.kinds == BT_MAY_TRUE), out);
  const bt_ast_expression *literal = value.literal;
  if (literal && value.kinds == BT_MAY_INTEGER) return made(checker, json_integer(literal->integer), out);
  if (literal && value.kinds == BT_MAY_FLOAT && isfinite(literal->number))
    return made(checker, json_real(literal->number), out);
  if (literal && value.kinds == BT_MAY_STRING &&
      bt_check_spend(checker, literal->string.length / BYTES_PER_STEP))
    return made(checker, bt_json_string(literal->string), out);
  const bt_thing *thing = bt_maybe_sole(value);
  if (value.kinds != BT_MAY_TABLE || !thing || !thing->expression || thing->written)
    return BT_CONSTANT_UNKNOWN;
  return thing->name ? constant_type(checker, thing, depth, out)
                     : constant_table(checker, thing->expression, depth, out);
}

bt_constancy bt_check_constant(bt_checker *checker, bt_maybe value, json_t **out) {
  *out = NULL;
  return constant(checker, value, 0, out);
}

typedef struct {
  bt_checker *checker;
  int parts;
} typist;

static json_t *type_of(typist *typing, bt_maybe value, int depth);

static json_t *record_type(typist *typing, bt_maybe tables, int depth) {
  json_auto_t *record = json_object();
  for (uint32_t i = 0; record && i < bt_maybe_count(tables); i++) {
    /* The names of inputs may be data, and a later planner is told this type. */
    if (tables.things->items[i]->kind == BT_THING_NAMESPACE) return json_string("any");
    for (const bt_member *member = tables.things->items[i]->members; member; member = member->next) {
      bt_span name = member->name;
      if (typing->parts > RESULT_MAX_PARTS || !bt_check_spend(typing->checker, 1) ||
          name.length > RESULT_MAX_NAME || *name.bytes == '$' || strlen(name.bytes) != name.length ||
          !bt_utf8_valid(name))
        return json_string("any");
      if (json_object_get(record, name.bytes)) continue;
      bt_maybe field =
          bt_check_read(typing->checker, tables, bt_maybe_of(BT_MAY_STRING, BT_BOUNDS_LITERAL), &name);
      if (json_object_set_new(record, name.bytes, type_of(typing, field, depth + 1))) return NULL;
    }
  }
  return bt_steal((void *)&record);
}

static json_t *table_type(typist *typing, bt_maybe tables, int depth) {
  bt_checker *checker = typing->checker;
  bt_maybe items = {0}, others = {0};
  bool named = false;
  (void)bt_check_shape(checker, tables); /* opens them */
  for (uint32_t i = 0; i < bt_maybe_count(tables); i++) {
    const bt_thing *table = tables.things->items[i];
    items = bt_maybe_either(checker, items, table->items);
    others = bt_maybe_either(checker, others, table->others);
    named |= table->members != NULL;
  }
  bool is_record = named && !items.kinds && !others.kinds;
  bool is_list = !named && items.kinds && !others.kinds;
  bool is_map = !named && !items.kinds && others.kinds;
  if (!is_record && !is_list && !is_map) return json_string("any");
  if (is_record) return record_type(typing, tables, depth);
  bt_maybe element = bt_maybe_only(is_list ? items : others, BT_MAY_ANYTHING & ~BT_MAY_NIL);
  json_t *inner = type_of(typing, element, depth + 1);
  return is_list ? json_pack("[o]", inner) : json_pack("{s:o}", "$map", inner);
}

/* NULL if no one type covers them. */
static const char *scalar_name(unsigned kinds) {
  if (kinds == BT_MAY_STRING) return "string";
  if (kinds == BT_MAY_INTEGER) return "integer";
  if (!(kinds & ~BT_MAY_NUMBER)) return "number";
  if (!(kinds & ~BT_MAY_BOOLEAN)) return "boolean";
  return NULL;
}

static json_t *type_of(typist *typing, bt_maybe value, int depth) {
  unsigned kinds = value.kinds & ~BT_MAY_NIL;
  bool optional = value.kinds & BT_MAY_NIL;
  if (!kinds || depth > RESULT_MAX_DEPTH || ++typing->parts > RESULT_MAX_PARTS) return json_string("any");
  if (kinds == BT_MAY_TABLE) {
    json_t *table = table_type(typing, value, depth);
    return optional && !json_is_string(table) ? json_pack("{s:o}", "$optional", table) : table;
  }
  const char *name = scalar_name(kinds);
  if (!name) return json_string("any");
  return bt_json_format("%s%s", name, optional ? "?" : "");
}

json_t *bt_check_notation(bt_checker *checker, bt_maybe value) {
  return type_of(&(typist){checker, 0}, value, 0);
}
