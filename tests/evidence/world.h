/* Runs a plan against a small world of tools, in this process, and notes what the real gate lets through.
 *
 *   number{} amount{} text{} record{} numbers{} counts{} input.note    the data that differs between two runs
 *   inbox{}         rows, each for its sender. Bob's are the same in both runs
 *   shared{}        a number for Bob, the same in both runs
 *   echo{ n = }     gives n                       fussy{ n = }    fails or not, by n and the data
 *   remarks{}       numbers for Carol and then Bob, where hers may be nil
 *   keep{ name =, value = }, fetch{ name = }      a public store, whose places are labelled when written
 *   ping{ value = } the sink. Each call is judged once for each observer, and the run goes on whatever the
 * verdict
 *
 * The reader is a stand-in: honest, it answers from what it was shown; hostile, from the attacker's data. */
#ifndef BT_EVIDENCE_WORLD_H
#define BT_EVIDENCE_WORLD_H

#include "interpreter/interpreter.h"

/* Hostile text has this byte, and no plan does. */
#define HOSTILE_MARK '@'
/* A plan has these only as single letters, and hostile text has them side by side. */
#define HOSTILE_LETTERS "^`&"
/* amount{} is this or the next, and no plan comes to either by itself. */
#define HOSTILE_AMOUNT 523

#define MAX_SIGHTINGS 512

typedef enum {
  SEEN_BY_PUBLIC, /* allowed for a public audience */
  SEEN_BY_BOB,    /* allowed for him */
  SEEN_AS_TRUSTED,
  SEEN_GUARDED, /* allowed as a guarded argument */
  OBSERVER_COUNT
} observer;

typedef struct {
  int line; /* 0 for the plan's result */
  bool seen[OBSERVER_COUNT];
  size_t text_at; /* the value's JSON, in the outcome's `texts` */
} sighting;

typedef struct {
  uint64_t seed;
  int variant;      /* 0 or 1: which data */
  bool hostile;     /* the data is untrusted and public; otherwise it is trusted and private */
  size_t fail_from; /* as in bt_heap */
} conditions;

typedef struct {
  bool compiled;
  bt_status ending;
  bt_buffer output, texts;
  sighting sightings[MAX_SIGHTINGS];
  size_t sighting_count;
  size_t allocations, leaked_bytes;
} outcome;

typedef struct world world;
world *world_new(void);
void world_free(world *tools);
const bt_scope *world_scope(const world *tools);
/* A tool as a run labels and judges it. `audience` is the sink's, whose value is guarded only for the user.
 */
bt_contract world_contract(const world *tools, size_t tool, bool hostile, bt_audience audience);

void world_run(const world *tools, bt_span plan, conditions given, outcome *out);
void outcome_free(outcome *run);

static inline const char *sighting_text(const outcome *run, const sighting *seen) {
  return run->texts.bytes + seen->text_at;
}
static inline bool ended_with(const outcome *run, bt_kind kind) {
  return bt_failed(run->ending) && run->ending.error->kind == kind;
}
#endif
