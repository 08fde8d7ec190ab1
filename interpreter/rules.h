/* Every rule by which a label spreads, by name.
 *
 * The names exist so that the tests can show each rule to be needed. In a build with BT_MUTABLE_RULES, the
 * environment variable BACTRIAN_WITHOUT_RULE switches one off. In any other build these macros are their
 * arguments, and no switch exists. */
#ifndef BT_INTERPRETER_RULES_H
#define BT_INTERPRETER_RULES_H

#include "interpreter/library_rules.h"
#include "taint/label.h"

#define BT_RULES(RULE)                                                                                       \
  RULE(BACKSTOP)                /* not a way to spread: the check that a write was raised for */             \
  RULE(COMPUTE_LEFT)            /* an operator computes from its first operand */                            \
  RULE(COMPUTE_RIGHT)           /* and from its second */                                                    \
  RULE(COMPUTE_UNARY)           /* as do -, ~, not and # */                                                  \
  RULE(CONCAT_PARTS)            /* and .. */                                                                 \
  RULE(AND_OR)                  /* the left of `and` or `or` selects the right */                            \
  RULE(TEST_CONTROL)            /* a condition joins the control label */                                    \
  RULE(RANGE_CONTROL)           /* so do a range's bounds */                                                 \
  RULE(RANGE_VARIABLE)          /* its variable is computed under that label */                              \
  RULE(EACH_SHAPE)              /* so does the shape that ipairs or pairs goes through */                    \
  RULE(EACH_OPERANDS)           /* and the function, state and key that start the loop */                    \
  RULE(EACH_RESULT)             /* and any other iterator's first result */                                  \
  RULE(EACH_KEY)                /* a key from pairs or next keeps its trust */                               \
  RULE(NEXT_POSITION)           /* next and ipairs' step select by the shape and by the key given */         \
  RULE(TURN_CONTROL)            /* a turn over a tool's list runs under its element's label */               \
  RULE(TURN_CARRY)              /* and what passes between turns bears the shape's */                        \
  RULE(NIL_ENDS_TURNS)          /* and if an element could be nil, every turn bears the shape's */           \
  RULE(GATHERED_POSITION)       /* where an element is in a list that the plan gathered bears the shape's */ \
  RULE(GATHERED_BREAKS)         /* and so does every turn, if one could end the loop */                      \
  RULE(OTHER_ELEMENTS)          /* a turn that could change another turn's element raises them all */        \
  RULE(CALL_CONTROL)            /* the function being called joins the control label */                      \
  RULE(CALL_RESULTS)            /* and selects a native's results */                                         \
  RULE(ARGUMENT_COUNT)          /* the number of arguments labels a missing one, and a native's control */   \
  RULE(RESULT_COUNT)            /* the number of results labels a missing one */                             \
  RULE(CALLBACK_CONTROL)        /* what drives a callback joins the control label */                         \
  RULE(RETURN_SELECTS)          /* a value that leaves a region by return is selected */                     \
  RULE(LEAVE_SELECTS)           /* and so is a local that the region could assign */                         \
  RULE(EXIT_EXTENDS)            /* a region with a break, goto or return lasts until that would land */      \
  RULE(CALLEE_WRITES)           /* a region could write what its callees could */                            \
  RULE(RAISE_SITES)             /* it raises every object of a site that it cannot tell apart */             \
  RULE(RAISE_BY_PATH)           /* and every one that a labelled path could have led to */                   \
  RULE(RAISE_FIELD)             /* it raises a named field */                                                \
  RULE(RAISE_FIELD_SHAPE)       /* and the shape, if that field could come or go */                          \
  RULE(RAISE_SHAPE)             /* any other write raises the shape */                                       \
  RULE(RAISE_ABSENT)            /* an append raises what is absent */                                        \
  RULE(RAISE_FLOOR)             /* a write at an unknown key raises every field */                           \
  RULE(RAISE_VARIABLE)          /* it raises a shared variable */                                            \
  RULE(RAISE_ITERATOR)          /* and an iterator's position */                                             \
  RULE(READ_REFERENCE)          /* indexing selects by the table */                                          \
  RULE(READ_KEY)                /* and by the key */                                                         \
  RULE(READ_FLOOR)              /* and by what has raised every field */                                     \
  RULE(READ_ABSENT)             /* a missing field is a nil with a label */                                  \
  RULE(READ_SHAPE)              /* the length and keys bear the shape's label */                             \
  RULE(SHAPE_REFERENCE)         /* and the reference's */                                                    \
  RULE(WRITE_CONTROL)           /* a stored value is selected by the control label */                        \
  RULE(WRITE_SELECTOR)          /* and by the reference and the key */                                       \
  RULE(WRITE_PRESENCE)          /* a value that may be nil selects the shape */                              \
  RULE(WRITE_THROUGH_REFERENCE) /* a labelled reference raises every table that it could have been */        \
  RULE(WRITE_THROUGH_KEY)       /* a labelled key raises every field */                                      \
  RULE(KEY_IN_SHAPE)            /* a new key passes its trust to the shape */                                \
  RULE(CONSTRUCTOR_PRESENCE)    /* in a constructor too, a value that may be nil selects the shape */        \
  RULE(CONSTRUCTOR_KEY)         /* a labelled key raises every field */                                      \
  RULE(CONSTRUCTOR_REST)        /* and the number of values in its tail selects the shape */                 \
  RULE(ITERATOR_STATE)          /* an iterator's results bear its position's label */                        \
  RULE(EXPORT_SHAPE)            /* a table that is passed out takes its shape's label with it */             \
  RULE(TOOL_ARGUMENTS)          /* a tool's result is computed from its arguments */                         \
  RULE(STORE_UNWRITTEN)         /* and selected by what could have written to its store */                   \
  RULE(MODEL_DISTRUST)          /* a model's answer is untrusted */                                          \
  RULE(MODEL_INPUTS)            /* and computed from what it read */                                         \
  RULE(PCALL_OUTCOME)           /* whether a call failed bears the labels of the request and the reply */    \
  RULE(LIBRARY_ARGUMENTS)       /* a library function computes from its arguments */                         \
  BT_LIBRARY_RULES(RULE)

#ifdef BT_MUTABLE_RULES
#define BT_RULE_ENUMERATOR(name) BT_FLOW_RULE_##name,
typedef enum { BT_RULES(BT_RULE_ENUMERATOR) BT_FLOW_RULE_COUNT } bt_flow_rule;
extern bt_flow_rule bt_removed_rule; /* BT_FLOW_RULE_COUNT for none */
#define BT_RULES_ARE_MUTABLE true
#define BT_RULE_HOLDS(name) (bt_removed_rule != BT_FLOW_RULE_##name)
#else
#define BT_RULES_ARE_MUTABLE false
#define BT_RULE_HOLDS(name) true
#endif

/* `label`, which the rule passes on. */
#define BT_RULE(name, label) (BT_RULE_HOLDS(name) ? (label) : BT_LITERAL)
#endif
