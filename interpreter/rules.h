/* Every rule by which a label spreads, by name.
 *
 * The names exist so that the tests can show each rule to be needed. In a build with BT_MUTABLE_RULES, the
 * environment variable BACTRIAN_WITHOUT_RULE switches one off. In any other build these macros are their
 * arguments, and no switch exists. */
#ifndef BT_INTERPRETER_RULES_H
#define BT_INTERPRETER_RULES_H

#include "taint/label.h"

#define BT_RULES(RULE) RULE(LIBRARY_ARGUMENTS) /* a library function computes from its arguments */

#ifdef BT_MUTABLE_RULES
#define BT_RULE_ENUMERATOR(name) BT_FLOW_RULE_##name,
typedef enum { BT_RULES(BT_RULE_ENUMERATOR) BT_FLOW_RULE_COUNT } bt_flow_rule;
extern bt_flow_rule bt_removed_rule; /* BT_FLOW_RULE_COUNT for none */
#define BT_RULE_HOLDS(name) (bt_removed_rule != BT_FLOW_RULE_##name)
#else
#define BT_RULE_HOLDS(name) true
#endif

/* `label`, which the rule passes on. */
#define BT_RULE(name, label) (BT_RULE_HOLDS(name) ? (label) : BT_LITERAL)
#endif
