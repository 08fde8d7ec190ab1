/* Kept sandboxes and the guest image, for the front ends. Like runtime/frontend.h, it is not exported,
 * installed or promised to other programs. Any thread may call these. */
#ifndef BT_RUNTIME_ACTIONS_H
#define BT_RUNTIME_ACTIONS_H

#include "base/json.h"

typedef struct bt_actions bt_actions;

/* The operator's choices, all optional: {"settings": a sandbox's, "folder", "hide": [paths], "protect":
 * [paths], "idle_seconds", "spares", "most"}. A client can choose only a stronger kind. */
BT_MUST_CHECK bt_status bt_actions_new(const json_t *options, bt_actions **out);
void bt_actions_free(bt_actions *actions); /* No other call may be under way. Accepts NULL. */

/* request: {"isolation": the weakest kind that will do}, or NULL. Gives {"id", "isolation"} once it runs.
 * An error's kind is "usage", "config" (that kind cannot be had), "limit" (too many) or "tool". */
BT_MUST_CHECK bt_status bt_actions_create(bt_actions *actions, const char *user, const json_t *request,
                                          json_t **out);
/* Gives the observation; docs/isolation.md lists the actions. An error's kind is "missing" (no such sandbox
 * of this user's, or it was reaped), "usage" (a malformed action), "limit" or "tool" (it was refused). */
BT_MUST_CHECK bt_status bt_actions_act(bt_actions *actions, const char *user, const char *id,
                                       const json_t *action, json_t **out);
BT_MUST_CHECK bt_status bt_actions_destroy(bt_actions *actions, const char *user, const char *id);

/* Builds the microVM's guest image. options: {"folder", "kernel": a Debian kernel package or a folder that
 * has boot/ and lib/modules/}, both optional. Gives {"folder", "kernel", "accelerator"}. */
BT_MUST_CHECK bt_status bt_actions_build_image(const json_t *options, json_t **out);
#endif
