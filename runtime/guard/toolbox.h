/* All the tools that a guarded agent has been offered, for the planner and for the approval of grants. */
#ifndef BT_RUNTIME_GUARD_TOOLBOX_H
#define BT_RUNTIME_GUARD_TOOLBOX_H

#include "runtime/guard/session.h"

typedef struct {
  json_t *definitions;
  bt_tool **tools; /* beside them */
  size_t count;
} bt_toolbox;
void bt_toolbox_clear(bt_toolbox *box);

/* From the session's argument "tools", or else from the configuration. `called` is the definition of the tool
 * that is being called, which comes first. Clear `out` either way. */
BT_MUST_CHECK bt_status bt_toolbox_open(const bt_session *session, const json_t *called, bt_toolbox *out);
const bt_tool *bt_toolbox_find(const bt_toolbox *box, const char *name); /* NULL if there is none */
#endif
