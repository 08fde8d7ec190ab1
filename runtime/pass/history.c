#include "runtime/pass/history.h"
#include "base/list.h"

/* Past this many bytes of values, each further one that is not small is read again when its step comes. */
#define MAX_HELD_BYTES (1u << 20)
#define SMALL_EVENT_BYTES 1024

void bt_step_clear(bt_step *step) {
  bt_run_event_clear(&step->event);
  bt_run_event_clear(&step->ending);
  json_decref(bt_steal(&step->shown));
  step->value_event = 0;
}

bt_outcome_record bt_step_outcome(const bt_step *step) {
  return step->ending.kind == BT_EVENT_OUTCOME ? step->ending.outcome.outcome : step->event.call.outcome;
}

void bt_history_clear(bt_history *history) {
  for (size_t i = 0; i < history->step_count; i++) bt_step_clear(&history->steps[i]);
  for (size_t i = 0; i < history->spare_count; i++) bt_run_event_clear(&history->spare[i]);
  free(history->steps);
  free(history->spare);
  bt_run_event_clear(&history->ask);
  bt_tally_clear(&history->tally);
  bt_reader_sets_clear(&history->readers);
  bt_ledger_clear(&history->ledger);
}

bt_status bt_history_copy(const bt_history *history, bt_history *out) {
  *out = (bt_history){.journal = history->journal,
                      .run = history->run,
                      .event_count = history->event_count,
                      .steps = BT_COPY_LIST(history->steps, history->step_count),
                      .spare = BT_COPY_LIST(history->spare, history->spare_count),
                      .ask = history->ask,
                      .pauses = history->pauses,
                      .planner_usage = history->planner_usage,
                      .reader_usage = history->reader_usage};
  json_incref(out->ask.held);
  if (!out->steps || !out->spare) return bt_out_of_memory();
  for (; out->step_count < history->step_count; out->step_count++) {
    json_incref(out->steps[out->step_count].event.held);
    json_incref(out->steps[out->step_count].ending.held);
    json_incref(out->steps[out->step_count].shown);
  }
  for (; out->spare_count < history->spare_count; out->spare_count++)
    json_incref(out->spare[out->spare_count].held);
  if (history->readers.lists) BT_TRY(bt_json_made(json_copy(history->readers.lists), &out->readers.lists));
  BT_TRY(bt_tally_copy(&history->tally, &out->tally));
  return bt_ledger_copy(&history->ledger, &out->ledger);
}

static bt_status digest_parts(json_t *parts, unsigned flags, char out[BT_DIGEST_SIZE]) {
  json_auto_t *held = parts;
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (!held) return bt_out_of_memory();
  bt_json_write(&text, held, flags);
  BT_TRY(bt_buffer_check(&text));
  bt_digest(bt_buffer_span(&text), out);
  return BT_OK;
}

bt_status bt_request_digest(json_t *parts, char out[BT_DIGEST_SIZE]) { return digest_parts(parts, 0, out); }

bt_status bt_call_digest(const bt_job *job, const char *tool, const json_t *args, char out[BT_DIGEST_SIZE]) {
  unsigned spelling = job->version == 1 ? 0 : BT_JSON_SORTED | BT_JSON_WHOLE;
  return digest_parts(json_pack("[s,O]", tool, args), spelling, out);
}

/* ---- Events as entries of the ledger ---- */

static bt_status enter_ask(bt_ledger *ledger, const bt_ask_record *ask) {
  size_t count = json_array_size(ask->calls);
  BT_AUTO_FREE bt_question_to_person *shown = calloc(count + 1, sizeof *shown);
  if (!shown) return bt_out_of_memory();
  for (size_t place = 0; place < count; place++) {
    bt_shown_call call;
    BT_TRY(bt_ask_call(ask, place, &call));
    memcpy(shown[place].digest, call.digest, strnlen(call.digest, BT_LEDGER_TEXT_SIZE - 1));
    shown[place].in_doubt = call.record.in_doubt;
  }
  return bt_ledger_enter(
      ledger, &(bt_ledger_entry){BT_ENTRY_ASKED, ask->first + 1, .asked = {shown, count, ask->expires}});
}

/* The ledger hears only of the last decision. Whether each call has all whom it needs is checked as it comes
 * to run. */
static bt_status enter_decision(bt_history *history, const bt_run_event *event) {
  const bt_decision_record *decision = &event->decision;
  bt_tally *tally = &history->tally;
  if (history->ask.kind != BT_EVENT_ASK || strcmp(history->ask.ask.approval, decision->approval) != 0)
    return bt_fail(BT_STATE, "it decides an approval that is not open");
  BT_TRY(bt_tally_add(tally, event));
  if (!tally->is_final) return BT_OK;
  BT_AUTO_FREE bt_consent *consents = calloc(tally->count + 1, sizeof *consents);
  BT_AUTO_FREE const char **digests = calloc(tally->count + 1, sizeof *digests);
  if (!consents || !digests) return bt_out_of_memory();
  for (size_t place = 0; place < tally->count; place++) {
    consents[place] = tally->calls[place].consent;
    digests[place] = tally->calls[place].digest;
  }
  return bt_ledger_enter(
      &history->ledger,
      &(bt_ledger_entry){BT_ENTRY_DECIDED, .decided = {consents, tally->count, decision->time,
                                                       decision->approve, decision->set ? digests : NULL}});
}

static bt_status enter_call(bt_ledger *ledger, const bt_call_event *call) {
  bt_ledger_entry entry = {BT_ENTRY_CALL, call->call,
                           .call = {call->record.tool, call->digest, call->key, call->effect, call->course,
                                    call->place, call->of_format_1}};
  return bt_ledger_enter(ledger, &entry);
}

static bt_status enter(bt_history *history, const bt_run_event *event) {
  bt_ledger *ledger = &history->ledger;
  switch (event->kind) {
  case BT_EVENT_PLAN:
    history->pauses = 0;
    bt_usage_add(&history->planner_usage, event->plan.usage);
    bt_run_event_clear(&history->ask);
    bt_tally_clear(&history->tally);
    return bt_ledger_enter(ledger, &(bt_ledger_entry){.kind = BT_ENTRY_PLAN});
  case BT_EVENT_ANSWER:
  case BT_EVENT_AHEAD:
    history->pauses = 0;
    bt_usage_add(&history->reader_usage, event->answer.usage);
    return BT_OK;
  case BT_EVENT_PARTIAL:
    history->pauses = 0;
    bt_usage_add(&history->reader_usage, event->partial.usage);
    return BT_OK;
  case BT_EVENT_PAUSE:
    history->pauses++;
    bt_usage_add(event->pause.planner ? &history->planner_usage : &history->reader_usage, event->pause.usage);
    return BT_OK;
  case BT_EVENT_CALL: return enter_call(ledger, &event->call);
  case BT_EVENT_PENDING:
    return bt_ledger_enter(ledger, &(bt_ledger_entry){.kind = BT_ENTRY_HANDED, .id = event->outcome.call});
  case BT_EVENT_OUTCOME:
    return bt_ledger_enter(ledger, &(bt_ledger_entry){BT_ENTRY_ENDED, event->outcome.call,
                                                      .ending = bt_outcome_ending(&event->outcome.outcome)});
  case BT_EVENT_TAKEOVER: return bt_ledger_enter(ledger, &(bt_ledger_entry){.kind = BT_ENTRY_TAKEOVER});
  case BT_EVENT_ASK: bt_tally_clear(&history->tally); return enter_ask(ledger, &event->ask);
  case BT_EVENT_DECISION: return enter_decision(history, event);
  case BT_EVENT_NONE:
  case BT_EVENT_PEEK:
  case BT_EVENT_TERMS:
  case BT_EVENT_READERS: break;
  }
  return BT_OK;
}

static bt_status store(bt_history *history, bt_lease *lease, const bt_run_event *event, bt_write how) {
  json_auto_t *body = NULL;
  size_t known = json_array_size(history->readers.lists);
  BT_TRY(bt_event_encode(event, &history->readers, &body));
  for (size_t i = known; i < json_array_size(history->readers.lists); i++) {
    bt_run_event readers = {BT_EVENT_READERS, .readers = json_array_get(history->readers.lists, i)};
    BT_TRY(store(history, lease, &readers, BT_WRITE_BUFFERED));
  }
  BT_TRY(bt_journal_append(lease, bt_event_name(event->kind), body, how));
  bt_watch_tell(history->watch, bt_event_name(event->kind), body);
  return BT_OK;
}

bt_status bt_history_append(bt_history *history, bt_lease *lease, const bt_run_event *event, bt_write how) {
  BT_TRY(enter(history, event));
  return store(history, lease, event, how);
}

/* ---- Loading ---- */

static const char *digest_of(const bt_run_event *event) {
  switch (event->kind) {
  case BT_EVENT_CALL: return event->call.record.planned ? event->call.record.planned : event->call.digest;
  case BT_EVENT_ANSWER:
  case BT_EVENT_AHEAD: return event->answer.digest;
  case BT_EVENT_PARTIAL: return event->partial.digest;
  default: return "";
  }
}

bt_run_event bt_history_take_spare(bt_history *history, bt_event_kind kind, const char *digest) {
  for (size_t i = 0; i < history->spare_count; i++) {
    bt_run_event found = history->spare[i];
    if (found.kind != kind || strcmp(digest_of(&found), digest) != 0) continue;
    history->spare_count--;
    memmove(&history->spare[i], &history->spare[i + 1], (history->spare_count - i) * sizeof found);
    return found;
  }
  return (bt_run_event){0};
}

static bool drop_spare(bt_history *history, bt_event_kind kind, const char *digest) {
  BT_AUTO(bt_run_event_clear) bt_run_event used = bt_history_take_spare(history, kind, digest);
  return used.kind != BT_EVENT_NONE;
}

static bt_status keep_spare(bt_history *history, bt_run_event *event) {
  BT_TRY(BT_MAKE_ROOM(history->spare, history->spare_count));
  history->spare[history->spare_count++] = bt_run_event_take(event);
  return BT_OK;
}

static bt_status add_step(bt_history *history, bt_run_event *event) {
  BT_TRY(BT_MAKE_ROOM(history->steps, history->step_count));
  history->steps[history->step_count++].event = bt_run_event_take(event);
  return BT_OK;
}

static bt_step *step_of_call(const bt_history *history, bt_call_id id) {
  for (size_t i = history->step_count; i-- > 0;) {
    bt_step *step = &history->steps[i];
    if (step->event.kind == BT_EVENT_CALL && step->event.call.call <= id)
      return step->event.call.call == id ? step : NULL;
  }
  return NULL;
}

/* A call that is taken up again keeps its place. */
static bt_status add_call(bt_history *history, bt_run_event *event) {
  bt_step *step = step_of_call(history, event->call.call);
  if (!step) return add_step(history, event);
  bt_step_clear(step);
  step->event = bt_run_event_take(event);
  return BT_OK;
}

static bt_run_event *event_with_value(bt_step *step) {
  return step->event.kind == BT_EVENT_CALL ? &step->ending : &step->event;
}

static const json_t **value_of(bt_step *step) {
  return step->event.kind == BT_EVENT_CALL ? &step->ending.outcome.outcome.value : &step->event.answer.value;
}

static void limit_value(bt_history *history, bt_step *step, const bt_stored_event *stored) {
  if (stored->body.length <= SMALL_EVENT_BYTES || !*value_of(step)) return;
  if (history->held_bytes + stored->body.length <= MAX_HELD_BYTES) {
    history->held_bytes += stored->body.length;
    return;
  }
  *value_of(step) = NULL;
  json_object_del(event_with_value(step)->held, "value");
  step->value_event = stored->number;
  history->weight -= stored->body.length - SMALL_EVENT_BYTES;
}

static bt_status add_outcome(bt_history *history, bt_run_event *event, const bt_stored_event *stored) {
  bt_step *step = step_of_call(history, event->outcome.call);
  if (!step) return bt_fail(BT_STATE, "it is the outcome of no call");
  bt_run_event_clear(&step->ending);
  step->ending = bt_run_event_take(event);
  limit_value(history, step, stored);
  return BT_OK;
}

static bt_status add_answer(bt_history *history, bt_run_event *event, const bt_stored_event *stored) {
  if (event->answer.was_ahead) drop_spare(history, BT_EVENT_AHEAD, event->answer.digest);
  BT_TRY(add_step(history, event));
  limit_value(history, &history->steps[history->step_count - 1], stored);
  return BT_OK;
}

/* An ask and its decisions are held only until the next ask. */
static void weigh(bt_history *history, bt_event_kind kind, size_t bytes) {
  if (kind == BT_EVENT_ASK) {
    history->weight -= history->approval_weight;
    history->approval_weight = 0;
  }
  if (kind == BT_EVENT_ASK || kind == BT_EVENT_DECISION) history->approval_weight += bytes;
  history->weight += bytes;
}

static bt_status load_event(void *context, bt_run_event *event, const bt_stored_event *stored) {
  bt_history *history = context;
  history->event_count = stored->number;
  weigh(history, event->kind, stored->body.length);
  BT_TRY(enter(history, event));
  bool is_whole_answer = event->kind == BT_EVENT_ANSWER || event->kind == BT_EVENT_AHEAD;
  while (is_whole_answer && drop_spare(history, BT_EVENT_PARTIAL, event->answer.digest)) continue;
  switch (event->kind) {
  case BT_EVENT_PLAN:
  case BT_EVENT_TERMS: return add_step(history, event);
  case BT_EVENT_CALL: return add_call(history, event);
  case BT_EVENT_OUTCOME: return add_outcome(history, event, stored);
  case BT_EVENT_ANSWER: return add_answer(history, event, stored);
  case BT_EVENT_AHEAD:
  case BT_EVENT_PARTIAL: return keep_spare(history, event);
  case BT_EVENT_ASK:
    bt_run_event_clear(&history->ask);
    history->ask = bt_run_event_take(event);
    return bt_tally_begin(&history->tally, &history->ask.ask);
  default: return BT_OK;
  }
}

bt_status bt_history_load(bt_journal *journal, const char *run, bt_history *history) {
  *history = (bt_history){.journal = journal, .run = run};
  return bt_history_catch_up(history);
}

bt_status bt_history_catch_up(bt_history *history) {
  bt_status status = bt_events_read_on(history->journal, history->run, &history->place, &history->readers,
                                       load_event, history);
  if (!bt_failed(status)) return BT_OK;
  bt_history_clear(history); /* nothing that a damaged journal says is reported */
  *history = (bt_history){0};
  return status;
}

bt_status bt_history_add_decision(bt_history *history, json_t *body) {
  BT_AUTO(bt_run_event_clear) bt_run_event event = {0};
  BT_TRY(bt_event_decode(BT_EVENT_DECISION, body, &history->readers, &event));
  return load_event(history, &event, &(bt_stored_event){.number = history->event_count + 1});
}

/* ---- Replaying ---- */

const bt_run_event *bt_history_last(const bt_history *history, bt_event_kind kind) {
  for (size_t i = history->step_count; i-- > 0;)
    if (history->steps[i].event.kind == kind) return &history->steps[i].event;
  return NULL;
}

const bt_step *bt_history_peek(const bt_history *history) {
  return history->next < history->step_count ? &history->steps[history->next] : NULL;
}

/* The event's own JSON may be shared with a history that is kept, so the value is held beside it. */
static bt_status fetch_value(const bt_history *history, bt_step *step) {
  bt_run_event *event = event_with_value(step);
  json_auto_t *value = NULL;
  json_t *both;
  BT_TRY(bt_event_read_value(history->journal, history->run, step->value_event, &value));
  BT_TRY(bt_json_made(json_pack("[O,O]", event->held, value), &both));
  json_decref(event->held);
  event->held = both;
  *value_of(step) = value;
  step->value_event = 0;
  return BT_OK;
}

bt_status bt_history_next(bt_history *history, bt_event_kind kind, const char *digest, bt_step *out) {
  if (!bt_history_peek(history)) return BT_OK;
  bt_step *step = &history->steps[history->next];
  if (step->event.kind != kind || strcmp(digest_of(&step->event), digest) != 0)
    return bt_history_diverged(history, "it asks for something else");
  if (step->value_event) BT_TRY(fetch_value(history, step));
  *out = *step;
  *step = (bt_step){0};
  history->next++;
  return BT_OK;
}

bt_status bt_history_diverged(const bt_history *history, const char *how) {
  return bt_fail(BT_STATE,
                 "the run no longer replays: at step %zu of the journal, %s. Resume it under the "
                 "configuration that it began with",
                 history->next + 1, how);
}

bt_status bt_history_list_remaining(const bt_history *history, json_t *calls) {
  for (size_t i = history->next; i < history->step_count; i++) {
    const bt_step *step = &history->steps[i];
    if (step->event.kind != BT_EVENT_CALL) continue;
    bt_call_record record = step->event.call.record;
    bt_outcome_record outcome = bt_step_outcome(step);
    record.in_doubt |=
        record.ran && step->event.call.effect && (!outcome.present || outcome.kind == BT_OUTCOME_DOUBT);
    json_t *shown;
    BT_TRY(bt_call_record_show(&record, &outcome, &shown));
    BT_TRY(bt_json_append(calls, shown));
  }
  return BT_OK;
}

bt_status bt_history_list_asked(const bt_history *history, json_t *calls) {
  for (int64_t i = 0; i < history->tally.first; i++) BT_TRY(bt_json_append(calls, json_null()));
  return bt_tally_list(&history->tally, history->ask.ask.calls, calls);
}
