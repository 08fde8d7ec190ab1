/* The names of readers and recipients: when two are the same, and which a wildcard covers.
 *
 * A plain address is one mailbox at one domain, with nothing in it that a mail server or a browser could
 * read as a route to somewhere else. Plain addresses and wildcards are compared without ASCII case. Any other
 * name, such as an account's id, is compared byte by byte. */
#ifndef BT_TAINT_NAME_H
#define BT_TAINT_NAME_H

#include "base/buffer.h"

#define BT_MAX_ADDRESS 320 /* bytes: 64 of a mailbox, the sign, and 255 of a domain */

typedef struct {
  char bytes[BT_MAX_ADDRESS];
} bt_name_space;

/* The form in which `name` is compared. It borrows from `name` or from `space`. */
bt_span bt_name_folded(bt_span name, bt_name_space *space);
/* The wildcard that covers `name`, such as "*@example.com", folded. It is empty unless `name` is a plain
 * address. */
bt_span bt_name_wildcard(bt_span name, bt_name_space *space);
bool bt_name_is_wildcard(bt_span name);
bool bt_names_are_same(bt_span a, bt_span b);
#endif
