/* Checks values against a JSON Schema: draft 2020-12, and the older spellings of drafts 4 to 2019-09.
 *
 * Nothing is ever fetched. A reference that leaves the document, and a pattern that is not valid, accept
 * every value. `format` is not checked here.
 *
 * No library is used. The well-kept validators are in C++ or other languages, and would need every value
 * copied out of jansson. This one also has to bound its work on a hostile schema. */
#ifndef BT_BASE_SCHEMA_SCHEMA_H
#define BT_BASE_SCHEMA_SCHEMA_H

#include "base/json.h"
#include "base/schema/patterns.h"

#define BT_SCHEMA_MAX_STEPS 20000000 /* subschemas applied to parts of one value */
#define BT_SCHEMA_MAX_DEPTH 1000     /* subschemas being applied at once */

/* A schema whose references have been resolved. It never changes, so any thread may use it. */
typedef struct {
  json_t *document;
  json_t *links;           /* for references.c; NULL if there are none */
  bool reference_is_alone; /* up to draft 7, keywords beside a $ref mean nothing */
} bt_schema;

/* Free `out` either way. */
BT_MUST_CHECK bt_status bt_schema_open(const json_t *document, bt_schema *out);
void bt_schema_free(bt_schema *schema);
/* What the $ref of `node` points at in the document, or NULL. */
const json_t *bt_schema_target(const bt_schema *schema, const json_t *node);

/* Where a value lies, innermost step first. `key` is NULL for a list's element. */
typedef struct bt_path_step {
  const struct bt_path_step *outer;
  const char *key;
  size_t index;
} bt_path_step;
/* Starts the failure's message with the path. */
BT_MUST_CHECK bt_status bt_at_path(bt_status status, const bt_path_step *at);

/* With `long_integers`, what base/json.h makes of an integer past 64 bits counts as an integer. Fails with
 * BT_USAGE, naming the path and the keyword. */
BT_MUST_CHECK bt_status bt_schema_check(const bt_schema *schema, const json_t *value, bool long_integers,
                                        const bt_path_step *at, bt_patterns *patterns);

/* As json_equal, but 1 equals 1.0. */
bool bt_json_same(const json_t *one, const json_t *other);
/* Whether it is the string that base/json.h makes of an integer past 64 bits. */
bool bt_json_is_long_integer(const json_t *value);
#endif
