/* Calls the functions in a tool's keys, and checks what they give.
 *
 * Invariant: data never passes for a keyword. A function that hands back a recipient called "user", an owner
 * called "public" or a sender called "*@example.com" has given a name, or nothing.
 *
 * Each of these fails with BT_TOOL if the function fails, or gives something of the wrong kind. */
#ifndef BT_POLICY_FUNCTIONS_H
#define BT_POLICY_FUNCTIONS_H

#include "base/json.h"

/* The functions of one tool, for one call. */
typedef struct {
  bt_status (*evaluate)(void *context, const json_t *function, const json_t *arguments, json_t **out);
  void *context;
  const json_t *spec; /* the tool's keys */
  const json_t *args;
  const json_t *groups; /* or NULL */
} bt_tool_functions;

/* Gives "user", "public", a name or a list of names. */
BT_MUST_CHECK bt_status bt_functions_audience(const bt_tool_functions *tool, json_t **out);
/* Gives "public" or a list of names, none of them a group. */
BT_MUST_CHECK bt_status bt_functions_readers(const bt_tool_functions *tool, const json_t *value,
                                             json_t **out);
/* Gives true or a list of paths. */
BT_MUST_CHECK bt_status bt_functions_trusted(const bt_tool_functions *tool, const json_t *value,
                                             json_t **out);
/* Whether the tool's `owner` gives `name`. False if it has none. */
BT_MUST_CHECK bt_status bt_functions_is_owner(const bt_tool_functions *tool, const char *name, bool *out);
#endif
