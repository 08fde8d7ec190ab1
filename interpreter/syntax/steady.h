/* Which expressions give the same value whatever region they are in, told from the plan's text alone.
 *
 * Computing under a labelled region gives an untrusted value, because the region could repeat the step and so
 * build anything piece by piece. That cannot happen to a *steady* expression, which is made only of:
 *   - literals, operators, fields, and the library's pure functions;
 *   - locals that are never assigned, and start as something steady that is not a new table;
 *   - *settled* variables: those of the plan's top level, used after the last top-level statement that sets
 *     them, if the plan cannot return before that. No region is open there, so their labels are complete.
 *
 * A *paced* expression is made only of literals and the counters of its loop, and is an argument of a call
 * that every turn makes. Those calls follow a list that the plan's text fixes, and data decides only where
 * they stop. */
#ifndef BT_INTERPRETER_SYNTAX_STEADY_H
#define BT_INTERPRETER_SYNTAX_STEADY_H

#include "interpreter/syntax/ast.h"

/* Sets `steady` and `paced_for` throughout a tree that has just been parsed. */
BT_MUST_CHECK bt_status bt_ast_find_steady(bt_ast *ast);
/* Whether a tool of this name would take the place of a function that is taken to be pure. */
bool bt_steady_is_upset_by(const char *tool);
/* Whether `call`, of a tool or of pcall, is written with a table whose field `name` is steady, or is a list
 * of steady values. */
bool bt_ast_passes_steady(const bt_ast_expression *call, bool protected, const char *name);
#endif
