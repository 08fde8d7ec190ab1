/* What can be told of the configuration's rules without running them. */
#ifndef BT_RUNTIME_CONFIG_RULES_H
#define BT_RUNTIME_CONFIG_RULES_H

#include "interpreter/interpreter.h"
#include "runtime/config/config.h"

#define BT_RESULT_TOOL "result" /* the name under which the gate judges a result that has an audience */
#define BT_GRANT_TOOL "grant"   /* and an agent's wide grants */

/* The rule's keys if it is a rule about this tool, or else NULL. */
const json_t *bt_rule_about(const json_t *declaration, const char *tool);
/* `word` is "allow", "ask", "deny" or "isolate". */
bool bt_rule_is(const json_t *declaration, const char *word);

/* Adds the parameters that the rule frees to a list that starts as NULL. */
BT_MUST_CHECK bt_status bt_rule_add_freed(const json_t *rule, json_t **freed);

/* out->freed is the caller's. */
BT_MUST_CHECK bt_status bt_rules_summarise(const bt_config *config, const bt_tool *tool,
                                           bt_rule_summary *out);
/* A mistyped name in a `deny` would protect nothing, in silence. */
BT_MUST_CHECK bt_status bt_rules_warn_of_unknown_tools(bt_config *config);

/* Whether `name` matches a pattern, or any of a list of them. */
bool bt_names_match(const json_t *patterns, const char *name);
#endif
