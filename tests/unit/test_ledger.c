/* Takes the real ledger through every order of events, for three calls and two holders, and has an oracle
 * watch what is paid. Then does so again without each guard, and must find a fault each time.
 *
 * A search that finds no fault is slow, so without --whole it stops at two calls.
 *
 * The holder and the journal are models of runtime/pass/live.c and runtime/journal. Everything that they do
 * not control is tried every way: the plan's calls, the gate's verdict each time, the tool's answer, and what
 * a person says. */
#include "tests/unit/ledger/oracle.h"
#include <stdio.h>

typedef struct {
  uint32_t ledger;
  story run;
} record;

typedef struct {
  enum __attribute__((packed)) { GONE, READY, ABOUT_TO_SEND, ABOUT_TO_WRITE } phase;
  uint8_t errand;
  note next;
} holder;

/* It is compared as bytes, so it has no padding. */
typedef struct {
  record journal, synced;
  holder current; /* which has the lease */
  holder frozen;  /* which lost it, and does not know */
  bank world;
  bool lapsed, damaged;
  uint8_t unused[2];
} state;
_Static_assert(sizeof(state) == 2 * (4 + sizeof(story)) + 2 * sizeof(holder) + sizeof(bank) + 4, "padding");

static struct {
  int calls; /* that the plan makes */
  int payees;
  bool honours_keys;
  bool window_is_open; /* a holder may freeze between the last check of its lease and the send */
  struct visit {
    state *now; /* until the search has gone on from it */
    uint32_t from;
    const char *event;
  } * visits; /* breadth first, so the first fault is reached by the fewest events */
  size_t count, at;
  table seen;
  const char *fault;
  unsigned courses; /* a bit for each that was taken */
} search;

static void find_fault(const char *fault) {
  if (!search.fault) search.fault = fault;
}

static void reach(const state *next, const char *event) {
  uint32_t *seen = look_up(&search.seen, mix(1, next, sizeof *next));
  if (*seen || search.fault) return;
  *seen = 1;
  assert_true(bt_succeeded(BT_MAKE_ROOM(search.visits, search.count)));
  state *kept = malloc(sizeof *kept);
  assert_non_null(kept);
  *kept = *next;
  search.visits[search.count++] = (struct visit){kept, (uint32_t)search.at, event};
}

/* ---- The journal ---- */

static void append(state *now, note last) {
  now->journal.ledger = ledger_after(now->journal.ledger, last);
  if (now->journal.ledger == OBJECTION)
    find_fault("the run cannot go on, since its ledger objects to an entry");
  tell(&now->journal.run, last);
  /* While intents are synced, nothing is paid on the strength of what a power cut can undo. Then it is the
   * same as a crash at the last sync, which is explored already. */
  if (last.kind == BT_ENTRY_DECIDED || removed != DURABLE_INTENT) now->synced = now->journal;
}

static record new_record(void) {
  return (record){.ledger = ledger_after(EMPTY_LEDGER, (note){.kind = BT_ENTRY_PLAN})};
}

static bool can_load(const state *now) { return !now->damaged || removed == CHAIN; }

static void suffer_faults(const state *now) {
  state next = *now;
  next.current = (holder){.phase = GONE};
  reach(&next, "crash");
  next.journal = now->synced;
  reach(&next, "power cut");
  next = (state){new_record(), new_record(), .world = now->world, .damaged = true};
  reach(&next, "the journal loses its tail");
}

/* ---- A holder ---- */

static bt_proposal proposal_of(const state *now, int id, int payee) {
  return (bt_proposal){.id = id,
                       .tool = "pay",
                       .digest = digests[payee],
                       .has_effect = true,
                       .idempotent = search.honours_keys,
                       .gate = BT_GATE_ALLOWS,
                       .oldest_ms = now->lapsed};
}

static void check_paid(const state *now, int payee, int errand) {
  if (!is_paid(&now->world, payee, errand)) find_fault("the plan is told of a payment that was never made");
}

/* A replay puts each call that it has dealt with to the ledger again. */
static void replay(const state *now, const bt_ledger *ledger) {
  for (int id = 1; id <= now->journal.run.finished; id++) {
    const bt_ledger_call *call = bt_ledger_find(ledger, id);
    bt_proposal proposal = proposal_of(now, id, strcmp(call->digest, digests[0]) != 0);
    if (call->state != BT_CALL_IN_DOUBT && bt_course_starts(bt_ledger_decide(ledger, &proposal).course))
      find_fault("a replay runs a call again");
  }
}

/* Whether a holder that has lost its lease could still do what it was about to. */
static bool could_go_on(holder old) {
  if (old.phase == ABOUT_TO_WRITE) return removed == FENCE;
  return old.phase == ABOUT_TO_SEND && (removed == CONFIRMATION || search.window_is_open);
}

static void take_lease(state next, const bt_ledger *ledger, const char *event) {
  if (could_go_on(next.current)) next.frozen = next.current;
  next.current = (holder){.phase = READY};
  if (bt_ledger_has_intent(ledger)) append(&next, (note){.kind = BT_ENTRY_TAKEOVER});
  reach(&next, event);
}

static void stop_and_ask(state next, note question) {
  next.current = (holder){.phase = GONE};
  next.lapsed = false;
  append(&next, question);
  reach(&next, "ask");
}

/* It is shown alone, or with a forecast of the next call, which may prove wrong. */
static void ask(const state *now, const bt_ledger *ledger, note call, const bt_proposal *proposal) {
  note question = {BT_ENTRY_ASKED, call.id, .count = 1};
  question.shown[0].payee = call.payee;
  question.shown[0].in_doubt = bt_concern_is_doubt(bt_ledger_concern(ledger, proposal));
  stop_and_ask(*now, question);
  if (question.shown[0].in_doubt || call.id == search.calls) return;
  question.count = 2;
  for (int payee = 0; payee < search.payees; payee++) {
    bt_proposal forecast = proposal_of(now, call.id + 1, payee);
    forecast.gate = BT_GATE_ASKS;
    question.shown[1].payee = payee;
    question.shown[1].in_doubt = bt_concern_is_doubt(bt_ledger_concern(ledger, &forecast));
    stop_and_ask(*now, question);
  }
}

static void follow(state next, const bt_ledger *ledger, int payee, const bt_proposal *proposal) {
  bt_decision decision = bt_ledger_decide(ledger, proposal);
  note call = {BT_ENTRY_CALL, proposal->id, payee, .course = decision.course,
               .place = (int8_t)decision.place};
  call.key = decision.key ? decision.key[1] - '0' : decision.twins;
  search.courses |= 1u << decision.course;
  if (decision.course == BT_COURSE_WAIT) {
    ask(&next, ledger, call, proposal);
    return;
  }
  if (decision.course == BT_COURSE_TAKE_AS_DONE)
    check_paid(&next, payee, next.journal.run.with[payee].errand);
  if (bt_course_starts(decision.course)) find_fault(object_to_starting(&next.journal.run, call, proposal));
  append(&next, call);
  if (bt_course_starts(decision.course))
    next.current =
        (holder){ABOUT_TO_SEND, next.journal.run.with[payee].errand, {.id = call.id, payee, call.key}};
  reach(&next, bt_course_starts(decision.course) ? "intent" : "a call does not start");
}

static void make_call(const state *now, const bt_ledger *ledger, int payee) {
  bt_proposal proposal = proposal_of(now, now->journal.run.finished + 1, payee);
  follow(*now, ledger, payee, &proposal);
  proposal.gate = BT_GATE_DENIES;
  follow(*now, ledger, payee, &proposal);
  proposal.gate = BT_GATE_ASKS;
  follow(*now, ledger, payee, &proposal);
  proposal.tells_more = true;
  follow(*now, ledger, payee, &proposal);
  proposal.catchable = true;
  follow(*now, ledger, payee, &proposal);
}

static void run_plan(const state *now, const bt_ledger *ledger) {
  const story *run = &now->journal.run;
  replay(now, ledger);
  if (run->finished == search.calls) return;
  if (run->may_repair) {
    state next = *now;
    append(&next, (note){.kind = BT_ENTRY_PLAN});
    reach(&next, "repair");
  }
  /* The payees are alike, so the first call is to the first. */
  for (int payee = 0; payee < (run->finished ? search.payees : 1); payee++)
    if (!run->open || run->open == 1 + payee) make_call(now, ledger, payee);
}

static void get_answer(state next, bt_call_ending ending, bool is_told, const char *event) {
  note sent = next.current.next;
  if (ending == BT_ENDED_WELL) check_paid(&next, sent.payee, next.current.errand);
  next.current = (holder){
      ABOUT_TO_WRITE, .next = {BT_ENTRY_ENDED, sent.id, sent.payee, .ending = ending, .is_told = is_told}};
  reach(&next, event);
}

static void send_call(state next) {
  get_answer(next, BT_ENDED_UNCHANGED, true, "clean failure");
  get_answer(next, BT_ENDED_BADLY, true, "failure");
  get_answer(next, BT_ENDED_UNSURE, true, "caught timeout, unpaid");
  get_answer(next, BT_ENDED_UNSURE, false, "timeout, unpaid");
  find_fault(pay(&next.world, next.current.next, next.current.errand, search.honours_keys));
  get_answer(next, BT_ENDED_UNSURE, true, "caught timeout, paid");
  get_answer(next, BT_ENDED_UNSURE, false, "timeout, paid");
  get_answer(next, BT_ENDED_WELL, true, "success");
}

static void write_outcome(state next) {
  append(&next, next.current.next);
  next.current = (holder){.phase = READY};
  reach(&next, "outcome");
}

static void thaw(state next) {
  holder old = next.frozen;
  next.frozen = (holder){.phase = GONE};
  if (old.phase == ABOUT_TO_WRITE) append(&next, old.next);
  if (old.phase == ABOUT_TO_SEND) find_fault(pay(&next.world, old.next, old.errand, search.honours_keys));
  reach(&next, "the first holder thaws");
}

/* ---- A person ---- */

static void decide(const state *now, const bt_ledger *ledger, bt_consent first, bt_consent second) {
  const story *run = &now->journal.run;
  note decision = {BT_ENTRY_DECIDED, .count = run->question.count,
                   .shown = {{.consent = first}, {.consent = second}}};
  for (int place = 0; place < decision.count; place++) {
    if (!would_answer(run, &now->world, place, decision.shown[place].consent, search.honours_keys)) return;
    decision.goes_on |= decision.shown[place].consent != BT_REFUSED;
  }
  state next = *now;
  append(&next, decision);
  next.lapsed = false;
  take_lease(next, ledger, first == BT_SAID_DONE ? "it was done" : "decision");
}

static void decide_every_way(const state *now, const bt_ledger *ledger) {
  static const bt_consent answers[] = {BT_ACCEPTED, BT_REFUSED, BT_SAID_DONE};
  for (size_t i = 0; i < BT_COUNT(answers); i++) {
    if (now->journal.run.question.count == 1) decide(now, ledger, answers[i], BT_UNANSWERED);
    for (size_t j = 0; now->journal.run.question.count == 2 && j < BT_COUNT(answers); j++)
      decide(now, ledger, answers[i], answers[j]);
  }
}

/* ---- The search ---- */

static void go_on_from(const state *now) {
  if (!can_load(now)) return;
  BT_AUTO(bt_ledger_clear) bt_ledger ledger = {0};
  build(now->journal.ledger, &ledger);
  switch (now->current.phase) {
  case GONE: decide_every_way(now, &ledger); break;
  case READY: run_plan(now, &ledger); break;
  case ABOUT_TO_SEND: send_call(*now); break;
  case ABOUT_TO_WRITE: write_outcome(*now); break;
  }
  if (now->frozen.phase != GONE) thaw(*now);
  if (now->journal.run.finished == search.calls && now->synced.run.finished == search.calls) return;
  take_lease(*now, &ledger, "takeover");
  suffer_faults(now);
  if (ledger.approval.decided) {
    state next = *now;
    next.lapsed = true;
    reach(&next, "expiry");
  }
}

static void print_events(size_t at) {
  if (at == 0) return;
  print_events(search.visits[at].from);
  printf("%s; ", search.visits[at].event);
}

typedef struct {
  const char *name;
  int calls;
  guard without;
  bool honours_keys, window_is_open, has_one_payee;
  bool without_invariants; /* which would stop most faults of the ledger's before the oracle saw them */
} setting;

/* The first fault, or NULL if no order of events leads to one. */
static const char *explore(setting given) {
  memset(&search, 0, sizeof search);
  removed = given.without;
  has_invariants = !given.without_invariants;
  search.calls = given.calls;
  search.payees = given.has_one_payee ? 1 : PAYEES;
  search.honours_keys = given.honours_keys;
  search.window_is_open = given.window_is_open;
  reach(&(state){new_record(), new_record(), .current = {.phase = READY}}, "start");
  for (; search.at < search.count; search.at++) {
    BT_AUTO_FREE state *now = bt_steal(&search.visits[search.at].now);
    go_on_from(now);
    if (search.fault) break;
  }
  printf("%s, after %zu states: ", given.name, search.count);
  if (search.fault) print_events(search.at);
  printf("%s\n", search.fault ? search.fault : "no fault");
  fflush(stdout);
  for (size_t i = search.at; i < search.count; i++) free(search.visits[i].now);
  free(search.visits);
  table_clear(&search.seen);
  forget_ledgers();
  return search.fault;
}

static void assert_took_every_course(bool resends) {
  static const bt_course courses[] = {BT_COURSE_WAIT,  BT_COURSE_DENY,          BT_COURSE_REFUSE,
                                      BT_COURSE_SKIP,  BT_COURSE_TAKE_AS_DONE,  BT_COURSE_START,
                                      BT_COURSE_RETRY, BT_COURSE_START_APPROVED};
  for (size_t i = 0; i < BT_COUNT(courses); i++) assert_true(search.courses >> courses[i] & 1);
  assert_int_equal(search.courses >> BT_COURSE_RESEND & 1, resends);
}

static int most_calls = CALLS - 1;

static void no_order_of_events_leads_to_a_fault(void **unused) {
  (void)unused;
  assert_null(explore((setting){"an ordinary tool", .calls = most_calls}));
  assert_took_every_course(false);
  assert_null(explore((setting){"an idempotent tool", CALLS - 1, .honours_keys = true}));
  assert_took_every_course(true);
  if (most_calls < CALLS) return;
  /* Resends to two payees make too many states. Only calls to the same one can share a key. */
  setting twins = {"an idempotent tool and one payee", CALLS, .honours_keys = true, .has_one_payee = true};
  assert_null(explore(twins));
}

/* A late send multiplies the states by ten, so this has one call fewer. */
static void a_key_that_is_honoured_closes_the_window_that_remains(void **unused) {
  (void)unused;
  setting given = {"a late send", most_calls - 1, .window_is_open = true};
  assert_string_equal(explore(given), "a payment is made twice");
  given.honours_keys = true;
  assert_null(explore(given));
}

static void each_guard_is_needed(void **unused) {
  (void)unused;
#define OF_LEDGER(guard) {"without " #guard, CALLS, .without = (guard), .without_invariants = true},
#define OF_HOLDER(guard) {"without " #guard, CALLS, .without = (guard)},
  setting settings[] = {BT_GUARDS(OF_LEDGER) HOLDERS_GUARDS(OF_HOLDER)};
  for (size_t i = 0; i < BT_COUNT(settings); i++) {
    guard without = settings[i].without;
    settings[i].honours_keys = without == SAME_KEY || without == SEND_LIMIT || without == ANSWER_ITS_TRY;
    assert_non_null(explore(settings[i]));
  }
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "--whole") == 0) most_calls = CALLS;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_guard_is_needed),
      cmocka_unit_test(no_order_of_events_leads_to_a_fault),
      cmocka_unit_test(a_key_that_is_honoured_closes_the_window_that_remains),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
