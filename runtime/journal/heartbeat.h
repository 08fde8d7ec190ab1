/* Keeps this process's leases from expiring, and brings their holders news of cancellation.
 *
 * It has a thread and a connection of its own, so that a busy pool cannot cost a lease. */
#ifndef BT_RUNTIME_JOURNAL_HEARTBEAT_H
#define BT_RUNTIME_JOURNAL_HEARTBEAT_H

#include "runtime/journal/lease.h"

typedef struct {
  bt_journal *journal;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  pthread_t thread;
  bool started, stopping;
  LIST_HEAD(, bt_lease) leases;
} bt_heartbeat;

void bt_heartbeat_init(bt_heartbeat *heartbeat, bt_journal *journal);
void bt_heartbeat_stop(bt_heartbeat *heartbeat);
/* The first lease starts the thread. */
BT_MUST_CHECK bt_status bt_heartbeat_add(bt_heartbeat *heartbeat, bt_lease *lease);
void bt_heartbeat_remove(bt_heartbeat *heartbeat, bt_lease *lease);
#endif
