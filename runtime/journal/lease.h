/* A lease: the right to write to one run.
 *
 * Invariant: a run's row names its holder by a random token, and each write through a lease is one
 * transaction that first updates that row on condition that it still names this token. So a holder that
 * stalled and was replaced writes nothing, and above all cannot record the intent that must come before an
 * effect. */
#ifndef BT_RUNTIME_JOURNAL_LEASE_H
#define BT_RUNTIME_JOURNAL_LEASE_H

#include "runtime/journal/chain.h"
#include "runtime/journal/database.h"
#include <sys/queue.h>

/* Buffered events are written once there are this many, or this many bytes of them. */
#define BT_LEASE_MAX_BUFFERED 32
#define BT_LEASE_MAX_BUFFERED_BYTES (1 << 20)

typedef struct {
  char *kind, *body;
  int64_t time;
  bt_hash hash;
} bt_event;

struct bt_lease {
  bt_journal *journal;
  char *run;
  int64_t token;
  bool held;           /* the driver vouches for the token */
  bool is_first;       /* it created the run, so there is no earlier report */
  atomic_bool running; /* the run's row names the token, as far as is known */

  int64_t patience_ms; /* for its next write */

  int64_t stored; /* the number of the last stored event */
  bt_hash head;   /* and its hash */
  bt_event buffered[BT_LEASE_MAX_BUFFERED];
  size_t buffered_count, buffered_bytes;
  char *approval; /* the one that was open when the lease began, or NULL */

  atomic_bool cancelled;
  atomic_bool *_Atomic watcher;
  int64_t polled_ms;
  LIST_ENTRY(bt_lease) link; /* for the heartbeat */
};

/* A lease that is held, and that no run names yet. */
BT_MUST_CHECK bt_status bt_lease_new(bt_journal *journal, const char *run, bt_lease **out);
static inline void bt_lease_free_at(bt_lease **lease) { bt_lease_free(*lease); }
void bt_lease_learn_cancelled(bt_lease *lease);

/* Stores an event of `run`, inside a transaction that holds the run's row. */
BT_MUST_CHECK bt_status bt_event_store(bt_connection *connection, const char *run, int64_t number,
                                       const bt_event *event);
/* One fenced transaction: the buffered events, then `work`, which may be NULL. */
BT_MUST_CHECK bt_status bt_lease_write(bt_lease *lease, bt_write how, bt_work work, void *context);
#endif
