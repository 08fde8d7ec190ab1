/* Reading a run's events in order to act on them, which is done only once their hashes have been checked.
 *
 * Stored events never change, so they are read a page at a time with no transaction and no connection held in
 * between. The run's row is read first, and says where they end. */
#include "runtime/journal/event_page.h"
#include "runtime/journal/sha256.h"

#define USUAL_EVENT_BYTES 700 /* that are hashed for each, with its share of the report */

static bt_status fail_if_damaged(const bt_buffer *damage) {
  BT_TRY(bt_buffer_check(damage));
  if (!damage->length) return BT_OK;
  return bt_fail(BT_STATE, "the journal is damaged, so the run cannot go on: %s", damage->bytes);
}

typedef struct {
  bt_journal *journal;
  int64_t serial;
  bt_verifier verifier;
  bt_event_visitor visit;
  void *context;
} replaying;

/* The event then borrows from *row. */
static bt_status read_large_body(const replaying *replay, bt_event_row *event, json_t **row) {
  BT_TRY(bt_journal_select_row(replay->journal,
                               BT_SQL("SELECT body FROM bt_events WHERE serial = $1 AND number = $2",
                                      BT_SQL_NUMBER(replay->serial), BT_SQL_NUMBER(event->number)),
                               row));
  event->body = bt_json_span(json_object_get(*row, "body"));
  return BT_OK;
}

static bool has_successor(const bt_event_page *page, size_t place) {
  for (size_t i = place + 1; i < page->count; i++)
    if (strcmp(page->events[i].kind, page->events[place].kind) == 0) return true;
  return false;
}

static bt_status replay_event(replaying *replay, const bt_event_page *page, size_t place) {
  bt_event_row event = page->events[place];
  json_auto_t *large = NULL;
  if (!event.body.bytes) BT_TRY(read_large_body(replay, &event, &large));
  bt_verify_event(&replay->verifier, event);
  BT_TRY(fail_if_damaged(replay->verifier.damage));
  if (!replay->visit || event.number == 0) return BT_OK;
  return replay->visit(replay->context, &(bt_stored_event){event.number, event.time, event.kind, event.body,
                                                           has_successor(page, place)});
}

static bt_status replay_up_to(replaying *replay, int64_t newest) {
  BT_AUTO(bt_event_page_clear) bt_event_page page = {0};
  do {
    BT_TRY(bt_event_page_read(replay->journal, replay->serial, replay->verifier.last, newest, &page));
    for (size_t i = 0; i < page.count; i++) {
      BT_TRY(replay_event(replay, &page, i));
      free(bt_steal(&page.texts[i])); /* so that the next event's values can have its memory */
    }
  } while (page.count == BT_PAGE_EVENTS);
  return BT_OK;
}

/* The job is checked each time, since callers read it anew. */
static bt_status skip_to(replaying *replay, const bt_replay_mark *mark) {
  BT_TRY(replay_up_to(replay, 0));
  if (replay->verifier.last != 0) return BT_OK; /* it is missing, which the next check says */
  replay->verifier.last = mark->number;
  memcpy(replay->verifier.chain.text, mark->hash, sizeof mark->hash);
  return BT_OK;
}

bt_status bt_journal_replay(bt_journal *journal, const char *run, bt_replay_mark *mark,
                            bt_event_visitor visit, void *context) {
  BT_TRY(bt_journal_check_name("the run's id", run));
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(
      journal,
      BT_SQL("SELECT " BT_VERIFIED_RUN_COLUMNS ","
             " (SELECT max(number) FROM bt_events e WHERE e.serial = r.serial) AS newest"
             " FROM bt_runs r WHERE id = $1",
             BT_SQL_TEXT(run)),
      &row));
  if (!row) return bt_no_such_run(run);
  int64_t unread = bt_row_number(row, "newest") - mark->number;
  if (unread > 0) bt_sha256_expect((size_t)unread * USUAL_EVENT_BYTES);
  BT_AUTO_BUFFER bt_buffer damage = {0};
  replaying replay = {journal, bt_row_number(row, "serial"), bt_verify_start(row, &damage), visit, context};
  json_object_del(row, "report");
  BT_TRY(fail_if_damaged(&damage));
  if (mark->number) BT_TRY(skip_to(&replay, mark));
  BT_TRY(replay_up_to(&replay, bt_row_number(row, "newest")));
  bt_verify_end(&replay.verifier);
  BT_TRY(fail_if_damaged(&damage));
  mark->number = replay.verifier.last;
  memcpy(mark->hash, replay.verifier.chain.text, sizeof mark->hash);
  return BT_OK;
}

bt_status bt_journal_event(bt_journal *journal, const char *run, int64_t number, json_t **out) {
  BT_TRY(bt_journal_check_name("the run's id", run));
  json_auto_t *event = NULL;
  BT_TRY(bt_journal_select_row(
      journal,
      BT_SQL("SELECT e.number AS number, e.kind AS kind, e.time AS time, e.body AS body, e.hash AS digest,"
             " p.hash AS previous FROM bt_runs r JOIN bt_events e ON e.serial = r.serial AND e.number = $2"
             " JOIN bt_events p ON p.serial = r.serial AND p.number = $2 - 1 WHERE r.id = $1",
             BT_SQL_TEXT(run), BT_SQL_NUMBER(number)),
      &event));
  BT_AUTO_BUFFER bt_buffer damage = {0};
  json_auto_t *row = NULL;
  BT_TRY(bt_json_made(json_pack("{ss}", "run", run), &row));
  bt_verifier verifier = {.run = row, .damage = &damage, .last = number - 1};
  if (event && bt_hash_read(bt_json_span(json_object_get(event, "previous")), &verifier.chain))
    bt_verify_event(&verifier, bt_event_row_of(event));
  else
    bt_note_damage(&damage, "record %lld of run %s, or the one before, is missing", (long long)number, run);
  BT_TRY(fail_if_damaged(&damage));
  json_object_del(event, "digest");
  json_object_del(event, "previous");
  BT_TRY(bt_row_parse(event, "body"));
  *out = bt_steal(&event);
  return BT_OK;
}
