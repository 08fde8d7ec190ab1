/* Strikes a run's secrets out of what a tool or a server said, in case it echoed one. */
#ifndef BT_RUNTIME_PASS_SECRETS_H
#define BT_RUNTIME_PASS_SECRETS_H

#include "base/json.h"

/* Each gives a copy, or NULL when out of memory. A NULL value gives NULL. */
json_t *bt_text_redacted(bt_span text, const json_t *secrets);
json_t *bt_redacted(const json_t *value, const json_t *secrets);
#endif
