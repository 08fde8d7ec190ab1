/* The ledger's invariants, stated apart from the code that keeps them. */
#ifndef BT_RUNTIME_LEDGER_INVARIANTS_H
#define BT_RUNTIME_LEDGER_INVARIANTS_H

#include "runtime/ledger/ledger.h"

/* What would be wrong if `entry` were made, or NULL. */
const char *bt_ledger_objection(const bt_ledger *ledger, const bt_ledger_entry *entry);
#endif
