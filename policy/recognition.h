/* Collects the strings that an agent is recognised to have been given, and not to have written. Each function
 * adds keys to the object `recognised`. */
#ifndef BT_POLICY_RECOGNITION_H
#define BT_POLICY_RECOGNITION_H

#include "taint/labelled.h"

#define BT_MAX_RECOGNISED 200000     /* strings for one agent. Later ones ask, as any text would */
#define BT_MAX_RECOGNISED_BYTES 8192 /* in one of them */

/* Every trusted or chosen string in `value`. */
BT_MUST_CHECK bt_status bt_recognise_values(const json_t *value, bt_marks marks, json_t *recognised);
/* Every whole mail address and URL inside the strings of `value`. A URL has a scheme or starts with "www.",
 * unless the text `is_the_users`, when any dotted name counts. */
BT_MUST_CHECK bt_status bt_recognise_names(const json_t *value, bool is_the_users, json_t *recognised);
#endif
