/* Every rule that holds an agent back, by name.
 *
 * The names exist so that tests/agent can show each rule to be needed. In a build with BT_MUTABLE_RULES, the
 * environment variable BACTRIAN_WITHOUT_RULE switches one off. In any other build the macro is true, and no
 * switch exists. */
#ifndef BT_TAINT_GRANT_RULES_H
#define BT_TAINT_GRANT_RULES_H

#include <stdbool.h>

#define BT_GRANT_RULES(RULE)                                                                                 \
  RULE(CONTEXT_RISES)       /* the context takes the label of all that the agent is shown */                 \
  RULE(WRITING_IS_ITS_OWN)  /* what it writes bears the context */                                           \
  RULE(CALLS_ARE_ITS_OWN)   /* so does the control of its calls */                                           \
  RULE(RESULT_IS_ITS_OWN)   /* and its result */                                                             \
  RULE(NOBODY_IS_ITS_OWN)   /* and leaving out every recipient */                                            \
  RULE(ECHO)                /* a tool's result bears the agent's arguments */                                \
  RULE(RECOGNISE_TRUSTED)   /* an outsider's string is not recognised */                                     \
  RULE(RECOGNISED_CHOSEN)   /* a recognised one is selected by the context */                                \
  RULE(STRIKE)              /* a hidden value is struck out of what it is shown */                           \
  RULE(HIDDEN_PRIVATE)      /* and is the user's alone */                                                    \
  RULE(HIDDEN_NEEDS_GRANT)  /* and passing it needs a grant */                                               \
  RULE(EFFECT_NEEDS_GRANT)  /* as does an effect */                                                          \
  RULE(READ_NEEDS_GRANT)    /* and a read that only the grants list */                                       \
  RULE(USES)                /* a grant covers only so many calls */                                          \
  RULE(BOUNDS)              /* within its bounds */                                                          \
  RULE(OPTIONAL_BOUNDED)    /* with no guarded option that it does not bound */                              \
  RULE(REVEALS)             /* and no hidden value that it does not reveal */                                \
  RULE(WIDE_IS_APPROVED)    /* a wide one covers nothing until it is approved */                             \
  RULE(UNTRUSTED_IS_WIDE)   /* one that an outsider had a hand in is wide */                                 \
  RULE(WAIVES_ITS_BOUNDS)   /* a wide one waives integrity only for what it bounds */                        \
  RULE(RELEASE_BY_VALUE)    /* and releases only to a recipient that it spells out */                        \
  RULE(RELEASE_BY_HOST)     /* or to a host that it bounds */                                                \
  RULE(RELEASE_ITS_SOURCES) /* and only the sources that were listed */

#define BT_GRANT_RULE_ENUMERATOR(name) BT_GRANT_RULE_##name,
enum { BT_GRANT_RULES(BT_GRANT_RULE_ENUMERATOR) };

#ifdef BT_MUTABLE_RULES
#include <stdlib.h>
#include <string.h>
static inline bool bt_grant_rule_holds(const char *name) {
  const char *removed = getenv("BACTRIAN_WITHOUT_RULE");
  return !removed || strcmp(removed, name) != 0;
}
#define BT_GRANT_RULE(name) ((void)BT_GRANT_RULE_##name, bt_grant_rule_holds(#name))
#else
#define BT_GRANT_RULE(name) true
#endif
#endif
