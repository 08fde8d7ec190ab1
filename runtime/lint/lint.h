/* `bactrian lint`: what can reach whom unasked under a configuration, and its likely mistakes.
 *
 * It runs no tool, and no promise rests on it. */
#ifndef BT_RUNTIME_LINT_LINT_H
#define BT_RUNTIME_LINT_LINT_H

#include "runtime/engine.h"
#include "runtime/lint/findings.h"

typedef enum { BT_LINT_ALLOW, BT_LINT_ASK, BT_LINT_DENY, BT_LINT_ISOLATE } bt_lint_word;

/* A rule of any layer, as far as its text tells. */
typedef struct {
  bt_lint_word word;
  const json_t *keys;
  char *place;     /* its file and line */
  bool in_project; /* the other layers serve many projects, and so name tools that this one lacks */
  bool conditional;
  json_t *reads;     /* the paths that its `when` reads from the call, such as "args.to" */
  json_t *words;     /* the set of names and strings in its `when` and its helpers, or NULL */
  json_t *strings;   /* the list of those strings, or NULL */
  size_t index;      /* among its layer's declarations */
  bool counts;       /* it looks at the earlier calls */
  bool sees_release; /* it looks at whether naming alone released something */
} bt_lint_rule;

typedef struct {
  bt_config *config;
  const bt_tool **tools; /* those that a plan could call */
  size_t tool_count;
  bt_lint_rule *rules;
  size_t rule_count;
  json_t *findings;
} bt_lint;

/* lint.c */
typedef struct {
  bt_finding_kind kind;
  const char *tool;  /* the name under which it is acknowledged */
  const char *place; /* NULL for where that tool is declared */
  json_t *message, *mend;
} bt_finding;
/* Takes the message and the mend. */
BT_MUST_CHECK bt_status bt_lint_report(bt_lint *lint, bt_finding finding);
bool bt_lint_is_about(const bt_lint_rule *rule, const bt_tool *tool);
/* Whether any call of it could run with nobody asked. */
bool bt_lint_may_run_unasked(const bt_lint *lint, const bt_tool *tool);
/* Whether an outsider's text can fill the parameter, by the tool's own keys or by a rule. */
bool bt_lint_is_free(const bt_lint *lint, const bt_tool *tool, const char *parameter);
/* False for a tool that the configuration declares without its types, which a host will bring. */
bool bt_lint_knows_parameters(const bt_tool *tool);

/* reading.c: fills in lint->rules. */
BT_MUST_CHECK bt_status bt_lint_read_rules(bt_lint *lint);
/* tools.c, rules.c and trials.c: each adds findings. */
BT_MUST_CHECK bt_status bt_lint_check_tools(bt_lint *lint);
BT_MUST_CHECK bt_status bt_lint_check_rules(bt_lint *lint);
BT_MUST_CHECK bt_status bt_lint_try_rules(bt_lint *lint);
/* flows.c: [{"from": [source], "through": [tool], "to": words}], and [{"tool", "parameters"}]. */
BT_MUST_CHECK bt_status bt_lint_list_flows(const bt_lint *lint, json_t **out);
BT_MUST_CHECK bt_status bt_lint_list_free(const bt_lint *lint, json_t **out);
#endif
