#include "runtime/journal/event_page.h"

enum { NUMBER, TIME, KIND, HASH, BODY }; /* the columns */

void bt_event_page_clear(bt_event_page *page) {
  while (page->count) free(page->texts[--page->count]);
}

/* Puts `text` and a NUL at *room, and moves that on. */
static const char *copy_text(bt_span text, char **room) {
  char *copy = *room;
  if (text.length) memcpy(copy, text.bytes, text.length);
  copy[text.length] = '\0';
  *room += text.length + 1;
  return copy;
}

static bt_status add_event(void *context, const bt_sql_cell *cells, size_t count) {
  (void)count;
  bt_event_page *page = context;
  bt_span kind = cells[KIND].text, hash = cells[HASH].text, body = cells[BODY].text;
  char *room = malloc(kind.length + hash.length + body.length + 3);
  if (!room) return bt_out_of_memory();
  page->texts[page->count] = room;
  bt_event_row *event = &page->events[page->count++];
  *event = (bt_event_row){.number = cells[NUMBER].number, .time = cells[TIME].number};
  event->kind = copy_text(kind, &room);
  event->digest = copy_text(hash, &room);
  if (body.bytes) event->body = (bt_span){copy_text(body, &room), body.length};
  return BT_OK;
}

typedef struct {
  bt_statement statement;
  bt_event_page *page;
} request;

/* It may be run again after a failure. */
static bt_status select_page(bt_connection *connection, void *context) {
  const request *wanted = context;
  bt_event_page_clear(wanted->page);
  return bt_sql_take(connection, wanted->statement, (bt_row_taker){add_event, wanted->page});
}

bt_status bt_event_page_read(bt_journal *journal, int64_t serial, int64_t after, int64_t last,
                             bt_event_page *out) {
  request wanted = {
      BT_SQL("SELECT number, time, kind, hash, CASE WHEN octet_length(body) <= $5 THEN body END"
             " FROM bt_events WHERE serial = $1 AND number > $2 AND number <= $3 ORDER BY number LIMIT $4",
             BT_SQL_NUMBER(serial), BT_SQL_NUMBER(after), BT_SQL_NUMBER(last), BT_SQL_NUMBER(BT_PAGE_EVENTS),
             BT_SQL_NUMBER(BT_PAGED_BODY_BYTES)),
      out};
  return bt_transact(journal, BT_ACCESS_READ, select_page, &wanted);
}
