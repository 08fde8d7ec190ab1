/* Reading a run's events in order to act on them, which is done only once their hashes have been checked.
 *
 * Stored events never change, so they are read a page at a time with no transaction and no connection held in
 * between. The run's row is read first, and says where they end. */
#include "runtime/journal/verify.h"

/* A page holds at most the product of these. A larger body is read by itself. */
#define PAGE_EVENTS 128
#define PAGED_BODY_LENGTH 8192

static bt_status fail_if_damaged(const bt_buffer *damage) {
  BT_TRY(bt_buffer_check(damage));
  if (!damage->length) return BT_OK;
  return bt_fail(BT_STATE, "the journal is damaged, so the run cannot go on: %s", damage->bytes);
}

static bt_status read_large_body(bt_journal *journal, int64_t serial, json_t *event) {
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(journal,
                               BT_SQL("SELECT body FROM bt_events WHERE serial = $1 AND number = $2",
                                      BT_SQL_NUMBER(serial), BT_SQL_NUMBER(bt_row_number(event, "number"))),
                               &row));
  return row ? bt_json_set(event, "body", json_incref(json_object_get(row, "body"))) : BT_OK;
}

typedef struct {
  bt_journal *journal;
  bt_verifier verifier;
  bt_event_visitor visit;
  void *context;
} replaying;

static bt_status replay_event(replaying *replay, json_t *event) {
  if (json_is_null(json_object_get(event, "body")))
    BT_TRY(read_large_body(replay->journal, bt_row_number(replay->verifier.run, "serial"), event));
  bt_verify_event(&replay->verifier, event);
  BT_TRY(fail_if_damaged(replay->verifier.damage));
  bt_stored_event stored = {.number = bt_row_number(event, "number"),
                            .time = bt_row_number(event, "time"),
                            .kind = bt_row_text(event, "kind"),
                            .bytes = json_string_length(json_object_get(event, "body"))};
  if (!replay->visit || stored.number == 0) return BT_OK;
  BT_TRY(bt_row_parse(event, "body"));
  stored.body = json_object_get(event, "body");
  return replay->visit(replay->context, &stored);
}

static bt_status replay_up_to(replaying *replay, int64_t newest) {
  for (size_t count = PAGE_EVENTS; count == PAGE_EVENTS;) {
    json_auto_t *page = NULL;
    BT_TRY(bt_journal_select(
        replay->journal,
        BT_SQL("SELECT " BT_VERIFIED_EVENT_COLUMNS ", CASE WHEN length(body) <= $5 THEN body END AS body"
               " FROM bt_events WHERE serial = $1 AND number > $2 AND number <= $3 ORDER BY number LIMIT $4",
               BT_SQL_NUMBER(bt_row_number(replay->verifier.run, "serial")),
               BT_SQL_NUMBER(replay->verifier.last), BT_SQL_NUMBER(newest), BT_SQL_NUMBER(PAGE_EVENTS),
               BT_SQL_NUMBER(PAGED_BODY_LENGTH)),
        &page));
    count = json_array_size(page);
    for (size_t i = 0; i < count; i++) {
      BT_TRY(replay_event(replay, json_array_get(page, i)));
      json_object_clear(json_array_get(page, i));
    }
  }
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
  BT_AUTO_BUFFER bt_buffer damage = {0};
  replaying replay = {journal, bt_verify_start(row, &damage), visit, context};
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
    bt_verify_event(&verifier, event);
  else
    bt_note_damage(&damage, "record %lld of run %s, or the one before, is missing", (long long)number, run);
  BT_TRY(fail_if_damaged(&damage));
  json_object_del(event, "digest");
  json_object_del(event, "previous");
  BT_TRY(bt_row_parse(event, "body"));
  *out = bt_steal(&event);
  return BT_OK;
}
