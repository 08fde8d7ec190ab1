/* The JSON Schema that constrains a reader's reply. */
#ifndef BT_QUARANTINE_SCHEMA_H
#define BT_QUARANTINE_SCHEMA_H

#include "base/type.h"

/* The schema of {"answer": T or null}. Where it can, it keeps to what every provider enforces, and sets
 * *strict. That form leaves out bounds, so an answer must still be checked against the type. */
BT_MUST_CHECK bt_status bt_answer_schema(const bt_type *type, json_t **out, bool *strict);
#endif
