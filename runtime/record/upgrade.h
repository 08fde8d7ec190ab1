/* Turns a run's events of format 1 into today's.
 *
 * In format 1 one call followed another, and none had an id: an outcome was that of the last call, and a call
 * marked `again` took the last one's place. */
#ifndef BT_RUNTIME_RECORD_UPGRADE_H
#define BT_RUNTIME_RECORD_UPGRADE_H

#include "runtime/record/event.h"

typedef struct {
  /* Given. It gets none, one or two bodies for each event. The rest starts as zero. */
  bt_status (*deliver)(void *context, bt_event_kind kind, json_t *body);
  void *context;

  bt_call_id calls;
  bool intended;  /* the last call started, and has no outcome yet */
  bool said_done; /* in the last decision */
  json_t *unrun;  /* the last call, if it did not start and its outcome is still to come */
} bt_upgrade;
void bt_upgrade_clear(bt_upgrade *upgrade);

/* Changes `body`. */
BT_MUST_CHECK bt_status bt_upgrade_event(bt_upgrade *upgrade, bt_event_kind kind, json_t *body);
#endif
