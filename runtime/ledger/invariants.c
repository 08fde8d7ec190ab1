#include "runtime/ledger/invariants.h"
#include <string.h>

static bt_call_state state_of(const bt_ledger *ledger, bt_call_id id) {
  const bt_ledger_call *call = bt_ledger_find(ledger, id);
  return call ? call->state : BT_CALL_NEW;
}

static bool fits(const char *text) { return text && strlen(text) < BT_LEDGER_TEXT_SIZE; }

/* Only a call in one of these states can be decided, or put to a person. */
static const char *object_to_opening(const bt_ledger *ledger, bt_call_id id, const char *digest) {
  if (id < 1 || (size_t)id > ledger->call_count + 1) return "a call is out of order";
  bt_call_state state = state_of(ledger, id);
  if (state != BT_CALL_NEW && state != BT_CALL_AWAITING && state != BT_CALL_IN_DOUBT)
    return "a call that was already dealt with is taken up again";
  const bt_ledger_call *call = bt_ledger_find(ledger, id);
  if (call && call->started && strcmp(call->digest, digest) != 0) return "a call changes its arguments";
  return NULL;
}

static bt_consent consent_needed(bt_course course) {
  switch (course) {
  case BT_COURSE_START_APPROVED: return BT_ACCEPTED;
  case BT_COURSE_TAKE_AS_DONE: return BT_SAID_DONE;
  case BT_COURSE_REFUSE:
  case BT_COURSE_SKIP: return BT_REFUSED;
  default: return BT_UNANSWERED;
  }
}

static const char *object_to_answer(const bt_ledger *ledger, const bt_ledger_entry *entry) {
  bt_consent needed = consent_needed(entry->call.course);
  int64_t place = entry->call.place;
  if (needed == BT_UNANSWERED) return place == BT_NO_PLACE ? NULL : "an answer is spent for nothing";
  if (place < 0 || (size_t)place >= ledger->approval.count) return "a call lacks the answer that it needs";
  const bt_question_to_person *shown = &ledger->approval.shown[place];
  if (shown->consent != needed) return "a call goes against a person's answer";
  if (shown->spent) return "an answer is spent twice";
  if (strcmp(shown->digest, entry->call.digest) != 0)
    return "an answer is spent on a call that was not shown";
  return NULL;
}

static const char *object_to_start(const bt_ledger *ledger, const bt_ledger_entry *entry) {
  bt_course course = entry->call.course;
  bt_call_id before = bt_ledger_precedent(ledger, entry->id, entry->call.digest);
  const bt_ledger_call *precedent = bt_ledger_find(ledger, before);
  if (course == BT_COURSE_RETRY && !(precedent && precedent->unchanged && !precedent->was_retry))
    return "a call is retried that may have changed something";
  if (course == BT_COURSE_RESEND && !(precedent && precedent->unsure && precedent->sends < BT_MAX_SENDS))
    return "a call is resent that is not in doubt, or too often";
  if (!entry->call.has_effect || !precedent || !precedent->unsure) return NULL;
  if (entry->call.ignored_twins && before != entry->id) return NULL;
  if (strcmp(precedent->key, entry->call.key) != 0) return "a call in doubt changes its key";
  if (course == BT_COURSE_RESEND) return NULL;
  bool person_knew = course == BT_COURSE_START_APPROVED && ledger->approval.shown[entry->call.place].in_doubt;
  return person_knew ? NULL : "a call in doubt starts again without a person's leave";
}

static const char *object_to_call(const bt_ledger *ledger, const bt_ledger_entry *entry) {
  bt_course course = entry->call.course;
  if (!entry->call.tool || !fits(entry->call.digest) || !fits(entry->call.key)) return "a call is malformed";
  if (course == BT_COURSE_WAIT || course == BT_COURSE_RECALL) return "a call is entered with nothing done";
  const char *objection = object_to_opening(ledger, entry->id, entry->call.digest);
  if (!objection) objection = object_to_answer(ledger, entry);
  if (!objection && bt_course_starts(course)) objection = object_to_start(ledger, entry);
  return objection;
}

static const char *object_to_decision(const bt_ledger *ledger, const bt_ledger_entry *entry) {
  if (ledger->approval.count == 0 || ledger->approval.decided) return "there is nothing to decide";
  if (entry->decided.count != ledger->approval.count) return "a decision is not about the calls shown";
  for (size_t i = 0; i < entry->decided.count; i++)
    if (entry->decided.consents[i] == BT_SAID_DONE && !ledger->approval.shown[i].in_doubt)
      return "a call that was never in doubt is taken as done";
  return NULL;
}

const char *bt_ledger_objection(const bt_ledger *ledger, const bt_ledger_entry *entry) {
  bt_call_state state = state_of(ledger, entry->id);
  switch (entry->kind) {
  case BT_ENTRY_PLAN:
  case BT_ENTRY_TAKEOVER: return NULL;
  case BT_ENTRY_CALL: return object_to_call(ledger, entry);
  case BT_ENTRY_HANDED: return state == BT_CALL_INTENDED ? NULL : "a client is handed a call with no intent";
  case BT_ENTRY_ENDED:
    return state == BT_CALL_INTENDED || state == BT_CALL_WITH_CLIENT ? NULL
                                                                     : "a call ends that had not started";
  case BT_ENTRY_ASKED:
    if (entry->asked.count == 0) return "a person is asked about nothing";
    return object_to_opening(ledger, entry->id, entry->asked.shown[0].digest);
  case BT_ENTRY_DECIDED: return object_to_decision(ledger, entry);
  }
  return "an entry is of no known kind";
}
