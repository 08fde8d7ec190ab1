/* The kinds of finding, which a configuration names in order to acknowledge one. */
#ifndef BT_RUNTIME_LINT_FINDINGS_H
#define BT_RUNTIME_LINT_FINDINGS_H

#include "base/json.h"

typedef enum {
  BT_UNLISTED_RECIPIENT,
  BT_NO_AUDIENCE,
  BT_UNKNOWN_TOOL,
  BT_UNKNOWN_ARGUMENT,
  BT_MISSING_STORE,
  BT_TRUSTED_RECIPIENT,
  BT_UNBOUNDED_ALLOW,
  BT_OPEN_RELEASE,
  BT_FAILS_ON_NIL,
} bt_finding_kind;

const char *bt_finding_name(bt_finding_kind kind);
/* Checks the keys of `acknowledge { ... }`. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_finding_check_acknowledgement(const json_t *keys);
#endif
