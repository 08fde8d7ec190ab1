/* Every condition by which the ledger holds a call back, by name.
 *
 * The names exist so that tests/unit/test_ledger.c can show each to be needed. It includes the ledger's
 * source with its own BT_GUARD, which switches one off. In the library the macro is its argument. */
#ifndef BT_RUNTIME_LEDGER_GUARDS_H
#define BT_RUNTIME_LEDGER_GUARDS_H

#define BT_GUARDS(GUARD)                                                                                     \
  GUARD(DEALT_WITH)      /* a call that is done, refused or with a client is not decided again */            \
  GUARD(DENIAL)          /* a denial outranks every answer and every leave */                                \
  GUARD(GATE)            /* a call that the gate asks about needs a person */                                \
  GUARD(TAKEOVER)        /* what an earlier holder intended is in doubt */                                   \
  GUARD(UNSURE_ENDING)   /* and so is a call that timed out */                                               \
  GUARD(TWIN)            /* the doubt passes to a later call with the same arguments */                      \
  GUARD(DOUBT_LASTS)     /* and outlasts a repeat that fails */                                              \
  GUARD(SAME_KEY)        /* a call in doubt keeps its key */                                                 \
  GUARD(SEND_LIMIT)      /* and is not resent without end */                                                 \
  GUARD(REFUSAL_STANDS)  /* a refusal outranks a rule that has come to allow the call */                     \
  GUARD(AFTER_SKIP)      /* an effect that follows a skipped call asks */                                    \
  GUARD(AFTER_REPAIR)    /* a tool that had an effect under an earlier plan asks */                          \
  GUARD(ONE_RETRY)       /* a retry earns no other */                                                        \
  GUARD(TELLS_MORE)      /* a repeat that would give a secret away inherits no leave */                      \
  GUARD(ANSWER_ONCE)     /* an answer is spent once */                                                       \
  GUARD(ANSWER_MATCHES)  /* on the arguments that were shown */                                              \
  GUARD(ANSWER_KNEW)     /* on a call in doubt only if the person was told of the doubt */                   \
  GUARD(ANSWER_ITS_TRY)  /* and only until the call is tried again */                                        \
  GUARD(ANSWER_LAPSES)   /* and not after its time */                                                        \
  GUARD(ANSWER_ITS_PLAN) /* nor under another plan */

#ifndef BT_GUARD
#define BT_GUARD(name, condition) (condition)
#endif
#endif
