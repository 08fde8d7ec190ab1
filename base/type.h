/* Types of tool parameters, tool results and model answers.
 *
 * Plans, configurations and hosts all write a type in one notation, which as JSON is:
 *
 *   "string" "integer" "number" "boolean" "email" "url" "date" "datetime" "any" "media"
 *   any of those names with "?" after it, for a value that may be absent
 *   [T]                a list              {"name": T, ...}        a record ([] is an empty one)
 *   {"$map": T}        map(T)              {"$oneof": [v, ...]}    oneof(v, ...)
 *   {"$optional": T}   optional(T)         {"$describe": [T, "text"]}   describe(T, text)
 *   {"$schema": S}     schema(S), where S is a JSON Schema or its text */
#ifndef BT_BASE_TYPE_H
#define BT_BASE_TYPE_H

#include "base/schema/schema.h"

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
  json_t *options; /* of a oneof */

  /* The rest comes only from a JSON Schema. */
  bt_schema schema;     /* of the outermost type that was read from one; it judges every value */
  json_t *bounds;       /* minimum, maxLength, pattern, format and the like, or NULL */
  json_t *fallback;     /* the default, or NULL */
  bool refuses_null;    /* an optional field that may be absent, but not null */
  bool null_if_absent;  /* a field that is required, and may be null */
  bool open_by_default; /* its schema has `properties`, and does not mention any others */
  bool is_hint;         /* an argument that does not fit it may still fit the schema */
};

/* These fail with BT_USAGE. */
BT_MUST_CHECK bt_status bt_type_parse(const json_t *notation, bt_type **out);
BT_MUST_CHECK bt_status bt_type_from_schema(const json_t *schema, bt_type **out);
void bt_type_free(bt_type *type); /* Accepts NULL. */
static inline void bt_type_free_at(bt_type **type) { bt_type_free(*type); }

const bt_type *bt_type_field(const bt_type *record, const char *name); /* NULL if there is none */
/* Whether a record is meant to take fields that it does not list. */
static inline bool bt_type_invites_others(const bt_type *record) {
  return record->element && (record->kind != BT_TYPE_RECORD || !record->open_by_default);
}
/* A schema that does not mention other fields allows them. But a `name` that is a slip away from a listed
 * field is surely meant for it. Gives that field, or NULL. */
const char *bt_type_meant_field(const bt_type *record, const char *name);
bool bt_type_is_scalar(const bt_type *type); /* a string of any form, a number or a boolean */
bool bt_type_is_media(const bt_type *type);  /* the record of base/media.h */
bool bt_type_is_text(const bt_type *type);   /* a string, or either a string or media */

/* Arguments are held to their type, and results lose the fields that a closed record lacks. */
typedef enum { BT_EXTRAS_REFUSED, BT_EXTRAS_DROPPED } bt_extras;
/* Checks `value` (NULL counts as null), and gives it in the type's form: a whole float becomes an integer, an
 * empty table becomes the list or record that is wanted, and a field that is `null_if_absent` is added last.
 * A result loses a null optional field. Fields and elements keep their order. Fails with BT_USAGE, naming the
 * path. */
BT_MUST_CHECK bt_status bt_type_conform(const bt_type *type, const json_t *value, bt_extras extras,
                                        json_t **out);
/* The same for a result, but one that is plainly in the type's form already is shared, and not copied. */
BT_MUST_CHECK bt_status bt_type_conform_result(const bt_type *type, const json_t *value, json_t **out);
/* The alternative of a union that describes an argument best, or NULL if none takes it. */
const bt_type *bt_type_alternative(const bt_type *type, const json_t *value);

/* The type as plain JSON Schema. */
BT_MUST_CHECK bt_status bt_type_schema(const bt_type *type, json_t **out);
/* The type in the JSON notation above. */
BT_MUST_CHECK bt_status bt_type_notation(const bt_type *type, json_t **out);
/* Appends the type as a plan would write it. */
void bt_type_write(bt_buffer *out, const bt_type *type, bool with_descriptions);
/* The same, with each description shortened to `longest` bytes. With 0 there are none. */
void bt_type_write_briefly(bt_buffer *out, const bt_type *type, size_t longest);
/* The plainest value of the type: "", 0, false, empty lists. */
BT_MUST_CHECK bt_status bt_type_blank(const bt_type *type, json_t **out);
#endif
