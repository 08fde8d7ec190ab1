/* What the two readers of types (notation and JSON Schema) share. */
#ifndef BT_BASE_TYPE_BUILD_H
#define BT_BASE_TYPE_BUILD_H

#include "base/type.h"

/* The kinds that are written as one word. */
typedef struct {
  bt_type_kind kind;
  const char *name;
  const char *format; /* JSON Schema's, for a string of some form; otherwise NULL */
} bt_named_type;
extern const bt_named_type bt_named_types[];             /* ends with a NULL name */
const bt_named_type *bt_type_named(const bt_type *type); /* NULL for any other kind */
/* `text` must be followed by a NUL. */
bool bt_type_has_form(const bt_type *type, bt_span text);

typedef struct {
  int depth;
  size_t nodes, bytes;
} bt_type_budget;

/* A new `any`, counted against the budget. */
BT_MUST_CHECK bt_status bt_type_new(bt_type_budget *budget, bt_type **out);
/* Adds a field whose type is NULL, and gives the place for that type. */
BT_MUST_CHECK bt_status bt_type_add_field(bt_type *type, const char *name, bt_type ***slot);
BT_MUST_CHECK bt_status bt_type_set_options(bt_type *type, const json_t *options);
BT_MUST_CHECK bt_status bt_type_set_description(bt_type *type, const json_t *text);
/* On failure *out may hold part of a type, for the caller to free. */
BT_MUST_CHECK bt_status bt_type_read_schema(const json_t *schema, bt_type_budget *budget, bt_type **out);
#endif
