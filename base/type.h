/* Types of tool parameters, tool results and model answers.
 *
 * Plans, configurations and hosts all write a type in one notation, which as JSON is:
 *
 *   "string" "integer" "number" "boolean" "email" "url" "date" "datetime" "any", each with an optional "?"
 *   [T]                a list              {"name": T, ...}        a record ([] is an empty one)
 *   {"$map": T}        map(T)              {"$oneof": [v, ...]}    oneof(v, ...)
 *   {"$optional": T}   optional(T)         {"$describe": [T, "text"]}   describe(T, text)
 *   {"$schema": S}     schema(S), where S is a JSON Schema or its text */
#ifndef BT_BASE_TYPE_H
#define BT_BASE_TYPE_H

#include "base/json.h"

#define BT_TYPE_MAX_DEPTH 32        /* levels in one type */
#define BT_TYPE_MAX_NODES 20000     /* parts of one type, with every $ref expanded */
#define BT_TYPE_MAX_BYTES (4 << 20) /* of the names, options and descriptions in one schema, likewise */

typedef enum {
  BT_TYPE_ANY,
  BT_TYPE_STRING,
  BT_TYPE_INTEGER,
  BT_TYPE_NUMBER,
  BT_TYPE_BOOLEAN,
  BT_TYPE_EMAIL,
  BT_TYPE_URL,
  BT_TYPE_DATE,
  BT_TYPE_DATETIME,
  BT_TYPE_LIST,
  BT_TYPE_MAP,
  BT_TYPE_RECORD,
  BT_TYPE_ONEOF,
  BT_TYPE_UNION, /* a schema's anyOf; the alternatives are fields without names */
} bt_type_kind;

typedef struct bt_type bt_type;
typedef struct {
  char *name;
  bt_type *type;
} bt_field;

struct bt_type {
  bt_type_kind kind;
  bool optional;     /* may be null or absent */
  char *description; /* or NULL */
  bt_type *element;  /* of a list or map; of a record, the type of undeclared fields, or NULL for none */
  bt_field *fields;
  size_t field_count;
  json_t *options;  /* of a oneof */
  json_t *bounds;   /* a schema's minimum, maxLength, minItems and the like, or NULL */
  json_t *fallback; /* a schema's default, or NULL */
};

/* These fail with BT_USAGE. */
BT_MUST_CHECK bt_status bt_type_parse(const json_t *notation, bt_type **out);
BT_MUST_CHECK bt_status bt_type_from_schema(const json_t *schema, bt_type **out);
void bt_type_free(bt_type *type); /* Accepts NULL. */
static inline void bt_type_free_at(bt_type **type) { bt_type_free(*type); }

const bt_type *bt_type_field(const bt_type *record, const char *name); /* NULL if there is none */

typedef enum { BT_EXTRAS_REFUSED, BT_EXTRAS_DROPPED } bt_extras;
/* Checks `value` (NULL counts as null), and gives it in the type's form: a whole float becomes an integer, an
 * empty table becomes the list or record that is wanted, and a null optional field is left out. Fields and
 * elements keep their order. Fails with BT_USAGE, naming the path. */
BT_MUST_CHECK bt_status bt_type_conform(const bt_type *type, const json_t *value, bt_extras extras,
                                        json_t **out);

/* The type as plain JSON Schema. */
BT_MUST_CHECK bt_status bt_type_schema(const bt_type *type, json_t **out);
/* The type in the JSON notation above. */
BT_MUST_CHECK bt_status bt_type_notation(const bt_type *type, json_t **out);
/* Appends the type as a plan would write it. */
void bt_type_write(bt_buffer *out, const bt_type *type, bool with_descriptions);
/* The plainest value of the type: "", 0, false, empty lists. */
BT_MUST_CHECK bt_status bt_type_blank(const bt_type *type, json_t **out);
#endif
