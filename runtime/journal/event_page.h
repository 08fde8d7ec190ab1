/* Some of a run's events, in order. A replay reads every event, so these are not made into JSON objects as
 * other rows are. */
#ifndef BT_RUNTIME_JOURNAL_EVENT_PAGE_H
#define BT_RUNTIME_JOURNAL_EVENT_PAGE_H

#include "runtime/journal/verify.h"

/* A page holds at most the product of these. */
#define BT_PAGE_EVENTS 128
#define BT_PAGED_BODY_BYTES 8192

typedef struct {
  bt_event_row events[BT_PAGE_EVENTS]; /* a larger body is left out, and its bytes are NULL */
  char *texts[BT_PAGE_EVENTS];         /* that each borrows from */
  size_t count;
} bt_event_page;
void bt_event_page_clear(bt_event_page *page);

/* The first events after number `after`, up to number `last`. `out` has a count of 0, or is an earlier page.
 * Clear it either way. */
BT_MUST_CHECK bt_status bt_event_page_read(bt_journal *journal, int64_t serial, int64_t after, int64_t last,
                                           bt_event_page *out);
#endif
