/* An agent's hidden values. It sees only "$NAME", and can pass that as a whole string.
 *
 * `hidden` is an object of strings and numbers, by name. Each function gives a copy, or the same JSON where
 * nothing changes, and adds the names that it met to the list `met`. */
#ifndef BT_POLICY_HIDDEN_H
#define BT_POLICY_HIDDEN_H

#include "base/json.h"

#define BT_MAX_HIDDEN 64

/* Fails with BT_USAGE, and never quotes a value. */
BT_MUST_CHECK bt_status bt_hidden_check(const json_t *hidden);
/* Puts each value in place of its "$NAME". */
BT_MUST_CHECK bt_status bt_hidden_fill(const json_t *hidden, const json_t *written, json_t *met,
                                       json_t **out);
/* The reverse, inside strings and keys too. */
BT_MUST_CHECK bt_status bt_hidden_strike(const json_t *hidden, const json_t *value, json_t *met,
                                         json_t **out);
#endif
