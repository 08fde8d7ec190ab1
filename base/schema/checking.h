/* What the parts of the schema checker share. */
#ifndef BT_BASE_SCHEMA_CHECKING_H
#define BT_BASE_SCHEMA_CHECKING_H

#include "base/schema/schema.h"

/* The resources (schemas with an $id) that the check is inside, innermost first. */
typedef struct bt_resource_trail {
  const char *uri;
  const struct bt_resource_trail *outer;
} bt_resource_trail;

typedef struct {
  const json_t *target; /* NULL if it is not in the document */
  const char *uri;      /* of the resource that holds it */
} bt_schema_reference;

/* references.c. `keyword` is "$ref", "$dynamicRef" or "$recursiveRef". */
bt_schema_reference bt_schema_follow(const bt_schema *schema, const json_t *node, const char *keyword,
                                     const bt_resource_trail *trail);
const char *bt_schema_resource(const bt_schema *schema, const json_t *node); /* NULL unless it starts one */

/* One call of bt_schema_check. */
typedef struct {
  const bt_schema *schema;
  bool long_integers;
  size_t steps, depth;
  size_t trials;   /* above 0 inside anyOf, not and the like, where a mismatch is no failure */
  bt_status fault; /* why the value was refused */
  bool stopped;    /* by a limit, which no `not` may turn into a success */
  bt_patterns *patterns;
} bt_checking;

/* Each of these gives false, for its caller to return. */
bool bt_checking_refuse(bt_checking *check, const bt_path_step *at, const char *format, ...) BT_PRINTF(3, 4);
bool bt_checking_stop(bt_checking *check, bt_status why); /* Takes `why`. */

/* assertions.c: the keywords that hold no subschema. */
bool bt_assertions_hold(bt_checking *check, const json_t *node, const json_t *value, const bt_path_step *at);
/* A pattern that is not valid gives `otherwise`. */
bool bt_pattern_matches(bt_checking *check, bt_span pattern, bt_span text, bool otherwise);
#endif
