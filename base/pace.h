/* Shares the processors between parties, such as a server's users, and not between threads.
 *
 * The kernel gives each thread its share, so a party with a hundred endless plans would have nearly all. Here
 * a thread that has computed for a while goes on only in slices of time that it books, and a party's slices
 * overlap no more deeply than there are processors. A slice ends by the clock, so nothing is held or given
 * back, and a thread that blocks keeps nobody waiting. */
#ifndef BT_BASE_PACE_H
#define BT_BASE_PACE_H

#include "base/system.h"

/* Start from {0}. Any number of threads may share one. */
typedef struct {
  _Atomic int64_t next_slice_us;
} bt_party;

/* The calling thread works for `party` from here on. With NULL, as at first, it is never held back. */
void bt_pace_for(bt_party *party);
/* Begins a stretch of computing, whose first few milliseconds need no slice. */
void bt_pace_begin(void);
/* bt_deadline_check for code that computes and holds no lock. It first waits for a slice if it needs one. */
BT_MUST_CHECK bt_status bt_pace(bt_deadline deadline);
#endif
