/* The two jails of the quarantine: all that a worker, or a local model's server, can see and do. */
#ifndef BT_QUARANTINE_JAILS_H
#define BT_QUARANTINE_JAILS_H

#include "sandbox/sandbox.h"

/* Runs the static program in the descriptor `program`, with pipes for its input and output. It has no files.
 */
BT_MUST_CHECK bt_status bt_worker_jail_spawn(int program, const char *const *argv, bt_process **out);

/* Runs argv[0], an absolute path without links. It can read itself, its libraries and `model_file`, and make
 * a Unix socket in `socket_folder`. It can connect to nothing. Both its outputs go to the descriptor `log`.
 */
BT_MUST_CHECK bt_status bt_server_jail_spawn(const char *const *argv, const char *model_file,
                                             const char *socket_folder, int log, bt_process **out);
#endif
