/* What must hold of every generated plan. */
#ifndef BT_EVIDENCE_PROPERTIES_H
#define BT_EVIDENCE_PROPERTIES_H

#include "tests/evidence/world.h"

typedef enum {
  FINISHED,  /* the property held, and the plan ran to its end */
  STOPPED,   /* it held up to an ordinary error or a limit */
  UNEVEN,    /* it held, but a call that passed in one run asked in the other */
  MALFORMED, /* the plan did not compile, so the grammar or the compiler is wrong */
  FLOW_STOP, /* it held, but only because the backstop ended a run */
  VIOLATED,
  FINDING_COUNT
} finding;

typedef struct {
  const world *tools;
  uint64_t seed;
  bt_buffer why;     /* for every finding but FINISHED and STOPPED */
  uint64_t compared; /* a running count of the things that were compared and found equal */
} trial;

typedef finding (*property)(trial *test, bt_span plan);

/* The plan prints the same here and in Lua, fails in both or neither, and passes the checker. */
finding agrees_with_lua(trial *test, bt_span plan);
/* The same, with the same error message. The plan may be one that the checker refuses. */
finding fails_as_lua_does(trial *test, bt_span plan);
/* Two secrets let the same calls through to those who may not read them. */
finding keeps_secrets(trial *test, bt_span plan);
/* Two hostile inputs put no text in a guarded argument, and change no call that is labelled trusted. */
finding resists_hostile_data(trial *test, bt_span plan);
/* Whichever allocation fails first, the run ends in a limit error, leaks nothing and makes no other call. */
finding survives_allocation_failure(trial *test, bt_span plan);
/* The checker passes a plan that finishes. No call that it says runs asks, and none that will ask runs. */
finding keeps_to_its_preview(trial *test, bt_span plan);
#endif
