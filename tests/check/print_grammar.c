/* Prints the planner's grammar for the tools of plan_scope.h; given any argument, for no tools. */
#include "tests/support/plan_scope.h"

int main(int count, char **arguments) {
  (void)arguments;
  BT_AUTO_FREE char *grammar = NULL;
  return !bt_succeeded(bt_plan_grammar(count > 1 ? &(bt_scope){0} : plan_scope(), &grammar)) ||
         fputs(grammar, stdout) < 0;
}
