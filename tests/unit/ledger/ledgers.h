/* The real ledger, with a switch on each guard, behind small numbers.
 *
 * Each distinct state gets a number, and is kept as the first list of entries that led to it. It is built
 * again from those when it is needed, as a holder builds its own from the journal. */
#ifndef BT_TESTS_LEDGER_LEDGERS_H
#define BT_TESTS_LEDGER_LEDGERS_H

#define BT_GUARD(name, condition) (removed != name && (condition))
#include "runtime/ledger/guards.h"

/* Those that the holder and the journal keep. */
#define HOLDERS_GUARDS(GUARD) GUARD(DURABLE_INTENT) GUARD(FENCE) GUARD(CONFIRMATION) GUARD(CHAIN)
#define AS_MEMBER(name) name,
typedef enum { NO_GUARD, BT_GUARDS(AS_MEMBER) HOLDERS_GUARDS(AS_MEMBER) } guard;
static guard removed;
static int has_invariants;

#include "runtime/ledger/decide.c"
#include "runtime/ledger/invariants.c"
#define bt_ledger_objection(ledger, entry) (has_invariants ? bt_ledger_objection(ledger, entry) : NULL)
#include "runtime/ledger/ledger.c"

#include <setjmp.h>

#include <cmocka.h>

#define CALLS 3
#define PAYEES 2 /* every call pays one of these, so two calls to the same one are twins */
#define BATCH 2

static const char *const digests[PAYEES] = {"a", "b"};
/* As in a real run, a new key is made of the digest and the number of earlier twins. */
static const char *const keys[PAYEES][CALLS] = {{"a0", "a1", "a2"}, {"b0", "b1", "b2"}};

/* A bt_ledger_entry with no pointers. */
typedef struct {
  uint8_t kind, id, payee, key, course, ending, goes_on, count;
  int8_t place;
  struct {
    uint8_t payee, in_doubt, consent;
  } shown[BATCH];
  bool is_told; /* of an ending. The plan is told of a doubt only if it catches that */
} note;

static bool enter_note(bt_ledger *ledger, note given) {
  bt_question_to_person shown[BATCH] = {0};
  bt_consent consents[BATCH];
  for (size_t i = 0; i < BATCH; i++) {
    copy_text(shown[i].digest, digests[given.shown[i].payee]);
    shown[i].in_doubt = given.shown[i].in_doubt;
    consents[i] = given.shown[i].consent;
  }
  bt_ledger_entry entry = {.kind = given.kind, .id = given.id, .ending = given.ending};
  if (given.kind == BT_ENTRY_CALL)
    entry = (bt_ledger_entry){BT_ENTRY_CALL, given.id,
                              .call = {"pay", digests[given.payee], keys[given.payee][given.key], true,
                                       given.course, .place = given.place}};
  if (given.kind == BT_ENTRY_ASKED)
    entry = (bt_ledger_entry){BT_ENTRY_ASKED, given.id, .asked = {.shown = shown, .count = given.count}};
  if (given.kind == BT_ENTRY_DECIDED)
    entry = (bt_ledger_entry){BT_ENTRY_DECIDED, .decided = {consents, given.count, .goes_on = given.goes_on}};
  return bt_succeeded(bt_ledger_enter(ledger, &entry));
}

/* ---- A table from 64-bit hashes to numbers. Among a million, two collide once in thirty million runs. ----
 */

static uint64_t mix(uint64_t hash, const void *bytes, size_t size) {
  for (size_t at = 0; at < size; at += sizeof hash) {
    uint64_t word = 0;
    if (size - at >= sizeof word)
      memcpy(&word, (const char *)bytes + at, sizeof word);
    else
      memcpy(&word, (const char *)bytes + at, size - at);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u + 1;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93u;
    hash ^= hash >> 32;
  }
  return hash;
}

typedef struct {
  uint64_t *hashes;
  uint32_t *numbers;
  size_t count, room;
} table;

static void table_clear(table *known) {
  free(known->hashes);
  free(known->numbers);
  *known = (table){0};
}

/* The number for `hash`, which is 0 if it is new. */
static uint32_t *look_up(table *known, uint64_t hash) {
  if (2 * known->count >= known->room) {
    table old = *known;
    size_t room = old.room ? 2 * old.room : 1024;
    *known = (table){calloc(room, sizeof(uint64_t)), calloc(room, sizeof(uint32_t)), 0, room};
    assert_true(known->hashes && known->numbers);
    for (size_t i = 0; i < old.room; i++)
      if (old.hashes[i]) *look_up(known, old.hashes[i]) = old.numbers[i];
    table_clear(&old);
  }
  size_t at = hash & (known->room - 1);
  while (known->hashes[at] && known->hashes[at] != hash) at = (at + 1) & (known->room - 1);
  known->count += !known->hashes[at];
  known->hashes[at] = hash;
  return &known->numbers[at];
}

/* ---- Ledgers by number ---- */

#define EMPTY_LEDGER 1
#define OBJECTION UINT32_MAX

static struct {
  struct origin {
    uint32_t before;
    note last;
  } * origins;
  size_t count;
  table by_state, by_step;
} ledgers;

static void forget_ledgers(void) {
  free(ledgers.origins);
  table_clear(&ledgers.by_state);
  table_clear(&ledgers.by_step);
  memset(&ledgers, 0, sizeof ledgers);
}

static void build(uint32_t number, bt_ledger *out) {
  if (number == EMPTY_LEDGER) return;
  const struct origin *origin = &ledgers.origins[number - EMPTY_LEDGER - 1];
  build(origin->before, out);
  assert_true(enter_note(out, origin->last));
}

/* Sends past the limit are not counted, and nor are repeated refusals, so the states are finite. */
static uint64_t fingerprint(const bt_ledger *ledger) {
  int64_t whole[] = {ledger->plans,
                     ledger->last_skipped,
                     ledger->approval.decided,
                     ledger->approval.goes_on,
                     was_refused(ledger, digests[0]),
                     was_refused(ledger, digests[1]),
                     ledger->buckets[bucket_of(digests[0])],
                     ledger->buckets[bucket_of(digests[1])]};
  uint64_t hash = mix(1, whole, sizeof whole);
  for (size_t i = 0; i < ledger->call_count; i++) {
    bt_ledger_call call;
    memcpy(&call, &ledger->calls[i], sizeof call);
    call.tool = NULL;
    if (call.sends > BT_MAX_SENDS) call.sends = BT_MAX_SENDS;
    hash = mix(hash, &call, sizeof call);
  }
  return mix(hash, ledger->approval.shown, ledger->approval.count * sizeof *ledger->approval.shown);
}

static uint32_t number_after(uint32_t before, note last) {
  BT_AUTO(bt_ledger_clear) bt_ledger ledger = {0};
  build(before, &ledger);
  if (!enter_note(&ledger, last)) return OBJECTION;
  uint32_t *number = look_up(&ledgers.by_state, fingerprint(&ledger));
  if (*number) return *number;
  assert_true(bt_succeeded(BT_MAKE_ROOM(ledgers.origins, ledgers.count)));
  ledgers.origins[ledgers.count++] = (struct origin){before, last};
  return *number = (uint32_t)ledgers.count + EMPTY_LEDGER;
}

/* The ledger that `last` makes of `before`, or OBJECTION. */
static uint32_t ledger_after(uint32_t before, note last) {
  uint32_t *after = look_up(&ledgers.by_step, mix(mix(1, &before, sizeof before), &last, sizeof last));
  if (!*after) *after = number_after(before, last);
  return *after;
}
#endif
