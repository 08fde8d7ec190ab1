/* The switch that removes one rule. It exists only in the build that tests the rules. */
#include "interpreter/rules.h"

#ifdef BT_MUTABLE_RULES
bt_flow_rule bt_removed_rule = BT_FLOW_RULE_COUNT;

__attribute__((constructor)) static void read_removed_rule(void) {
#define RULE_NAME(name) #name,
  static const char *const names[] = {BT_RULES(RULE_NAME)};
  const char *removed = getenv("BACTRIAN_WITHOUT_RULE");
  for (size_t i = 0; removed && i < BT_COUNT(names); i++)
    if (strcmp(removed, names[i]) == 0) bt_removed_rule = (bt_flow_rule)i;
}
#endif
