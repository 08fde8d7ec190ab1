#include "runtime/record/reading.h"
#include "base/json_memo.h"
#include "runtime/record/upgrade.h"

typedef struct {
  bt_reader_sets *sets;
  bt_run_event_visitor visit;
  void *context;
  bt_upgrade upgrade;
  int64_t format; /* of the last event. A run's formats never go back */
  const bt_stored_event *stored;
  bool wants_outlines, is_outline;
  bt_json_memo *memo;
} reading;

static bt_status deliver(void *context, bt_event_kind kind, json_t *body) {
  reading *at = context;
  BT_AUTO(bt_run_event_clear) bt_run_event event = {0};
  /* An outline has no labels to unfold. */
  BT_TRY(bt_event_decode(kind, body, at->is_outline ? &(bt_reader_sets){0} : at->sets, &event));
  if (kind == BT_EVENT_ASK) event.ask.is_outline = at->is_outline;
  if (kind == BT_EVENT_READERS) return bt_reader_sets_add(at->sets, event.readers);
  if (kind == BT_EVENT_CALL) event.call.of_format_1 = at->format == 1;
  return at->visit(at->context, &event, at->stored);
}

/* An upgrade needs the whole body, and changes it. Unfolding a label changes it too, and a tool's result may
 * have the same text as a folded label. So neither may share its values. */
static bt_status parse_body(reading *at, bt_event_kind kind, const bt_stored_event *stored, json_t **out) {
  bool may_need_upgrade = at->format < BT_RECORD_FORMAT;
  at->is_outline = at->wants_outlines && kind == BT_EVENT_ASK && stored->has_successor && !may_need_upgrade;
  bt_json_filter filter = at->is_outline ? bt_ask_outline : (bt_json_filter){0};
  bool may_be_changed = may_need_upgrade || at->sets->lists;
  return bt_as_kind(bt_json_parse_in_series(stored->body, filter, may_be_changed ? NULL : at->memo, out),
                    BT_STATE);
}

static bt_status read_event(reading *at, const bt_stored_event *stored) {
  bt_event_kind kind = bt_event_named(stored->kind);
  json_auto_t *body = NULL;
  int64_t format;
  BT_TRY(parse_body(at, kind, stored, &body));
  BT_TRY(bt_record_format(body, "format", &format));
  if (format < at->format) return bt_fail(BT_STATE, "its field 'format' is missing");
  if (kind == BT_EVENT_NONE) return bt_fail(BT_STATE, "it is of no known kind");
  at->format = format;
  at->stored = stored;
  return format == 1 ? bt_upgrade_event(&at->upgrade, kind, body) : deliver(at, kind, body);
}

static bt_status visit_stored(void *context, const bt_stored_event *stored) {
  bt_status status = read_event(context, stored);
  if (!bt_failed(status) || status.error->kind != BT_STATE) return status;
  return bt_within(status, "event %lld of the run (%.40s) cannot be read", (long long)stored->number,
                   stored->kind);
}

static bt_status read_from(bt_journal *journal, const char *run, bt_reading_place *place, reading at) {
  BT_AUTO(bt_json_memo_clear) bt_json_memo memo = {0};
  at.memo = &memo;
  at.format = place->format;
  at.upgrade = (bt_upgrade){.deliver = deliver, .context = &at};
  bt_status status = bt_journal_replay(journal, run, &place->mark, visit_stored, &at);
  place->format = at.format;
  bt_upgrade_clear(&at.upgrade);
  return status;
}

bt_status bt_events_read(bt_journal *journal, const char *run, bt_reader_sets *sets,
                         bt_run_event_visitor visit, void *context) {
  return read_from(journal, run, &(bt_reading_place){0},
                   (reading){.sets = sets, .visit = visit, .context = context});
}

bt_status bt_events_read_on(bt_journal *journal, const char *run, bt_reading_place *place,
                            bt_reader_sets *sets, bt_run_event_visitor visit, void *context) {
  if (!bt_reading_can_go_on(place))
    return bt_fail(BT_STATE, "events of format 1 are read only from the first");
  return read_from(journal, run, place,
                   (reading){.sets = sets, .visit = visit, .context = context, .wants_outlines = true});
}

bt_status bt_event_read_value(bt_journal *journal, const char *run, int64_t number, json_t **out) {
  json_auto_t *event = NULL;
  BT_TRY(bt_as_kind(bt_journal_event(journal, run, number, &event), BT_STATE));
  *out = json_incref(json_object_get(json_object_get(event, "body"), "value"));
  return *out ? BT_OK : bt_fail(BT_STATE, "event %lld of the run has lost its value", (long long)number);
}
