/* The allocation-failure sweep. */
#include "tests/evidence/properties.h"

/* A plan that allocates more often than this is swept in strides. */
#define MOST_FAILURES 400

/* What is wrong with `starved`, or NULL. */
static const char *fault_in(const outcome *starved, const outcome *whole) {
  if (starved->leaked_bytes) return "memory is left over";
  bool ended_alike =
      bt_failed(whole->ending) ? ended_with(starved, whole->ending.error->kind) : !bt_failed(starved->ending);
  if (!ended_with(starved, BT_LIMIT) && !(ended_alike && starved->sighting_count == whole->sighting_count))
    return bt_failed(starved->ending) ? starved->ending.error->message : "the failure was lost";
  if (starved->sighting_count > whole->sighting_count) return "there is an extra call";
  for (size_t i = 0; i < starved->sighting_count; i++) {
    const sighting *call = &starved->sightings[i], *expected = &whole->sightings[i];
    if (strcmp(sighting_text(starved, call), sighting_text(whole, expected)) != 0) return "a call differs";
    for (int who = 0; who < OBSERVER_COUNT; who++)
      if (call->seen[who] && !expected->seen[who]) return "a label was lost";
  }
  return NULL;
}

finding survives_allocation_failure(trial *test, bt_span plan) {
  conditions given = {.seed = test->seed, .hostile = test->seed % 2, .fail_from = SIZE_MAX};
  BT_AUTO(outcome_free) outcome whole;
  world_run(test->tools, plan, given, &whole);
  if (!whole.compiled) return MALFORMED;
  for (given.fail_from = 1; given.fail_from <= whole.allocations + 1;
       given.fail_from += 1 + whole.allocations / MOST_FAILURES) {
    BT_AUTO(outcome_free) outcome starved;
    world_run(test->tools, plan, given, &starved);
    const char *fault = fault_in(&starved, &whole);
    test->compared += ended_with(&starved, BT_LIMIT);
    if (!fault) continue;
    bt_buffer_format(&test->why, "when allocation %zu of %zu fails: %s\n", given.fail_from, whole.allocations,
                     fault);
    return VIOLATED;
  }
  return bt_failed(whole.ending) ? STOPPED : FINISHED;
}
