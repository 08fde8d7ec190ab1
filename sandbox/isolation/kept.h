/* A sandbox that is kept: a small server inside takes actions and returns observations, on every kind.
 * Its temporary files and background processes last from one action to the next.
 *
 *   action    its keys                          the observation's keys
 *   "run"     argv, or command (for sh -c);     code, stdout, stderr, and ending: "exited", "signalled",
 *             input?, folder?, env?, seconds?,  "time" or "output"
 *             max_output?, encoding?
 *   "read"    path; offset?, length?, encoding? content, size (the whole file's), path
 *   "write"   path, content; append?, encoding? size, path. Missing folders are made
 *   "list"    path                              entries: [{ name, type, size }], path
 *   "stat"    path                              type, size, path
 *   "remove"  path (a file, link, empty folder) path
 *
 * After a run or a write, `notes` lists what the sandbox blocked or set aside, if anything.
 *
 * The key "action" names it. An observation's `path` is absolute, with links resolved. A `type` is "file",
 * "folder", "link", "other" or, from stat, "missing". `encoding` is "utf-8" or "base64". Every observation
 * also has `isolation`, the kind. limits.seconds and limits.output apply to each action.
 *
 * An observation is untrusted: a command that takes over the sandbox can forge it. */
#ifndef BT_SANDBOX_ISOLATION_KEPT_H
#define BT_SANDBOX_ISOLATION_KEPT_H

#include "sandbox/sandbox.h"

/* Bytes that one action may carry in, or bring out. */
#define BT_ACTION_MAX_BYTES ((size_t)64 << 20)

typedef struct bt_kept bt_kept;

/* `settings` and `context` are as for bt_sandbox_new, and `overlay` may be NULL. The sandbox goes on starting
 * in the background. */
BT_MUST_CHECK bt_status bt_kept_new(const json_t *settings, const bt_sandbox_context *context,
                                    const bt_overlay *overlay, bt_kept **out);
/* One that is started ahead of need. It is fresh while it has not acted and the file rules still come to the
 * same mounts: a secret that has appeared since would not be hidden in it. */
BT_MUST_CHECK bt_status bt_kept_new_spare(const json_t *settings, const bt_sandbox_context *context,
                                          bt_kept **out);
bool bt_kept_is_fresh(const bt_kept *kept);
/* Waits until it has started. */
BT_MUST_CHECK bt_status bt_kept_ready(bt_kept *kept, bt_deadline deadline);
/* One thread at a time. A malformed action fails with BT_USAGE, and one that the sandbox refuses with
 * BT_TOOL. A passed deadline ends the sandbox, and fails as bt_deadline_check does. */
BT_MUST_CHECK bt_status bt_kept_act(bt_kept *kept, const json_t *action, bt_deadline deadline, json_t **out);
void bt_kept_interrupt(bt_kept *kept); /* Ends it. Safe beside an action in another thread. */
bool bt_kept_has_ended(const bt_kept *kept);
const char *bt_kept_isolation(const bt_kept *kept); /* a static string */
void bt_kept_free(bt_kept *kept);                   /* Ends everything in it. Accepts NULL. */
#endif
