/* How each entry changes the ledger. */
#include "runtime/ledger/ledger.h"
#include "base/list.h"
#include "runtime/ledger/guards.h"
#include "runtime/ledger/invariants.h"

static void copy_text(char out[static BT_LEDGER_TEXT_SIZE], const char *text) {
  size_t length = strnlen(text, BT_LEDGER_TEXT_SIZE - 1);
  memmove(out, text, length);
  out[length] = '\0';
}

static size_t bucket_of(const char *digest) {
  size_t hash = 0;
  for (size_t i = 0; i < 8 && digest[i]; i++) hash = hash * 31 + (unsigned char)digest[i];
  return hash % BT_LEDGER_BUCKETS;
}

const bt_ledger_call *bt_ledger_find(const bt_ledger *ledger, bt_call_id id) {
  return id >= 1 && (size_t)id <= ledger->call_count ? &ledger->calls[id - 1] : NULL;
}

bt_call_id bt_ledger_precedent(const bt_ledger *ledger, bt_call_id id, const char *digest) {
  const bt_ledger_call *own = bt_ledger_find(ledger, id);
  if (own && own->started) return id;
  for (bt_call_id other = ledger->buckets[bucket_of(digest)]; other; other = ledger->calls[other - 1].similar)
    if (BT_GUARD(TWIN, strcmp(ledger->calls[other - 1].digest, digest) == 0)) return other;
  return 0;
}

bool bt_ledger_has_intent(const bt_ledger *ledger) {
  for (size_t i = 0; i < ledger->call_count; i++)
    if (ledger->calls[i].state == BT_CALL_INTENDED) return true;
  return false;
}

static void end_approval(bt_ledger *ledger) {
  free(ledger->approval.shown);
  memset(&ledger->approval, 0, sizeof ledger->approval);
}

void bt_ledger_clear(bt_ledger *ledger) {
  for (size_t i = 0; i < ledger->call_count; i++) free(ledger->calls[i].tool);
  free(ledger->calls);
  free(ledger->refused);
  end_approval(ledger);
  *ledger = (bt_ledger){0};
}

bt_status bt_ledger_copy(const bt_ledger *ledger, bt_ledger *out) {
  *out = *ledger;
  out->calls = BT_COPY_LIST(ledger->calls, ledger->call_count);
  out->approval.shown = BT_COPY_LIST(ledger->approval.shown, ledger->approval.count);
  out->refused = BT_COPY_LIST(ledger->refused, ledger->refused_count);
  out->call_count = 0; /* of those that have a name of their own */
  if (!out->calls || !out->approval.shown || !out->refused) return bt_out_of_memory();
  for (; out->call_count < ledger->call_count; out->call_count++) {
    bt_ledger_call *call = &out->calls[out->call_count];
    if (call->tool && !(call->tool = strdup(call->tool))) return bt_out_of_memory();
  }
  return BT_OK;
}

/* ---- Calls ---- */

static bt_status make_known(bt_ledger *ledger, bt_call_id id) {
  if ((size_t)id <= ledger->call_count) return BT_OK;
  BT_TRY(BT_MAKE_ROOM(ledger->calls, ledger->call_count));
  ledger->calls[ledger->call_count++].plan = ledger->plans;
  return BT_OK;
}

/* A call's first start. It inherits the doubt of a twin, with that twin's key. */
static void begin(bt_ledger *ledger, const bt_ledger_entry *entry, bt_ledger_call *call) {
  const bt_ledger_call *twin = bt_ledger_find(ledger, bt_ledger_precedent(ledger, entry->id, call->digest));
  bool shares_key = twin && strcmp(twin->key, entry->call.key) == 0;
  bool inherits_leave = entry->call.course == BT_COURSE_RETRY || entry->call.course == BT_COURSE_RESEND;
  call->twins = twin ? twin->twins + 1 : 0;
  call->key_of = shares_key ? twin->key_of : entry->id;
  call->sends = shares_key ? twin->sends : 0;
  call->unsure = shares_key && twin->unsure;
  call->approved = inherits_leave && twin && twin->approved;
  call->started = true;
  size_t bucket = bucket_of(call->digest);
  call->similar = ledger->buckets[bucket];
  ledger->buckets[bucket] = entry->id;
}

/* What a person finds out about one try says nothing of the next, which can start without them. */
static void withdraw_doubt(bt_ledger *ledger, const char *digest) {
  for (size_t place = 0; place < ledger->approval.count; place++) {
    bt_question_to_person *shown = &ledger->approval.shown[place];
    if (BT_GUARD(ANSWER_ITS_TRY, shown->in_doubt && strcmp(shown->digest, digest) == 0)) shown->spent = true;
  }
}

static bt_status enter_call(bt_ledger *ledger, const bt_ledger_entry *entry) {
  BT_AUTO_FREE char *tool = strdup(entry->call.tool);
  if (!tool) return bt_out_of_memory();
  BT_TRY(make_known(ledger, entry->id));
  bt_ledger_call *call = &ledger->calls[entry->id - 1];
  bt_course course = entry->call.course;
  free(call->tool);
  call->tool = bt_steal(&tool);
  call->has_effect = entry->call.has_effect;
  copy_text(call->digest, entry->call.digest);
  if (entry->call.place != BT_NO_PLACE) ledger->approval.shown[entry->call.place].spent = true;
  if (course == BT_COURSE_SKIP) ledger->last_skipped = entry->id;
  if (!bt_course_starts(course) && course != BT_COURSE_TAKE_AS_DONE) {
    call->state = BT_CALL_REFUSED;
    return BT_OK;
  }

  if (!call->started) begin(ledger, entry, call);
  copy_text(call->key, entry->call.key);
  if (course == BT_COURSE_TAKE_AS_DONE) {
    call->state = BT_CALL_DONE;
    call->unsure = false;
    return BT_OK;
  }
  withdraw_doubt(ledger, call->digest);
  call->state = BT_CALL_INTENDED;
  call->sends++;
  call->approved |= course == BT_COURSE_START_APPROVED;
  call->was_retry = course == BT_COURSE_RETRY;
  return BT_OK;
}

static void put_in_doubt(bt_ledger_call *call) {
  call->state = BT_CALL_IN_DOUBT;
  call->unsure = true;
}

static void enter_ending(bt_ledger_call *call, bt_call_ending ending) {
  if (BT_GUARD(UNSURE_ENDING, ending == BT_ENDED_UNSURE)) {
    put_in_doubt(call);
    return;
  }
  call->state = BT_CALL_DONE;
  /* That a repeat failed says nothing of whether the first try had its effect. */
  call->unsure = BT_GUARD(DOUBT_LASTS, call->unsure && ending != BT_ENDED_WELL);
  call->unchanged = ending == BT_ENDED_UNCHANGED && !call->unsure;
}

static void enter_takeover(bt_ledger *ledger) {
  for (size_t i = 0; i < ledger->call_count; i++)
    if (BT_GUARD(TAKEOVER, ledger->calls[i].state == BT_CALL_INTENDED)) put_in_doubt(&ledger->calls[i]);
}

/* ---- People ---- */

static bt_status enter_question(bt_ledger *ledger, const bt_ledger_entry *entry) {
  BT_AUTO_FREE bt_question_to_person *shown = calloc(entry->asked.count, sizeof *shown);
  if (!shown) return bt_out_of_memory();
  BT_TRY(make_known(ledger, entry->id));
  ledger->calls[entry->id - 1].state = BT_CALL_AWAITING;
  for (size_t i = 0; i < entry->asked.count; i++) {
    copy_text(shown[i].digest, entry->asked.shown[i].digest);
    shown[i].in_doubt = entry->asked.shown[i].in_doubt;
  }
  end_approval(ledger);
  ledger->approval.shown = bt_steal(&shown);
  ledger->approval.count = entry->asked.count;
  ledger->approval.first = entry->id;
  ledger->approval.expires_ms = entry->asked.expires_ms;
  return BT_OK;
}

static bt_status enter_decision(bt_ledger *ledger, const bt_ledger_entry *entry) {
  for (size_t i = 0; i < entry->decided.count; i++) {
    if (entry->decided.consents[i] != BT_REFUSED) continue;
    BT_TRY(BT_MAKE_ROOM(ledger->refused, ledger->refused_count));
    copy_text(ledger->refused[ledger->refused_count++], ledger->approval.shown[i].digest);
  }
  for (size_t i = 0; i < entry->decided.count; i++) {
    ledger->approval.shown[i].consent = entry->decided.consents[i];
    if (entry->decided.digests) copy_text(ledger->approval.shown[i].digest, entry->decided.digests[i]);
  }
  ledger->approval.decided = true;
  ledger->approval.goes_on = entry->decided.goes_on;
  ledger->approval.decided_ms = entry->decided.time_ms;
  return BT_OK;
}

static void enter_plan(bt_ledger *ledger) {
  ledger->plans++;
  if (BT_GUARD(ANSWER_ITS_PLAN, true)) end_approval(ledger);
}

bt_status bt_ledger_enter(bt_ledger *ledger, const bt_ledger_entry *entry) {
  const char *objection = bt_ledger_objection(ledger, entry);
  if (objection) return bt_fail(BT_STATE, "the run's record does not hold together: %s", objection);
  switch (entry->kind) {
  case BT_ENTRY_PLAN: enter_plan(ledger); break;
  case BT_ENTRY_CALL: return enter_call(ledger, entry);
  case BT_ENTRY_HANDED: ledger->calls[entry->id - 1].state = BT_CALL_WITH_CLIENT; break;
  case BT_ENTRY_ENDED: enter_ending(&ledger->calls[entry->id - 1], entry->ending); break;
  case BT_ENTRY_TAKEOVER: enter_takeover(ledger); break;
  case BT_ENTRY_ASKED: return enter_question(ledger, entry);
  case BT_ENTRY_DECIDED: return enter_decision(ledger, entry);
  }
  return BT_OK;
}
