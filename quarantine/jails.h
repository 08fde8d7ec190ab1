/* The two jails of the quarantine: all that a worker, or a local model's server, can see and do. */
#ifndef BT_QUARANTINE_JAILS_H
#define BT_QUARANTINE_JAILS_H

#include "sandbox/sandbox.h"

/* Runs the static program in the descriptor `program`, with pipes for its input and output. It has no files.
 */
BT_MUST_CHECK bt_status bt_worker_jail_spawn(int program, const char *const *argv, bt_process **out);

/* What a model's server can reach, besides itself and its libraries. */
typedef struct {
  const char *model_file;
  const char *socket_folder;     /* where it makes its Unix socket */
  const char *prompt_folder;     /* another that it can write; or NULL */
  const json_t *devices, *files; /* lists of absolute paths, or NULL; the files are read-only */
} bt_server_reach;

/* Runs argv[0], an absolute path without links. It can connect to nothing. Both its outputs go to the
 * descriptor `log`. */
BT_MUST_CHECK bt_status bt_server_jail_spawn(const char *const *argv, const bt_server_reach *reach, int log,
                                             bt_process **out);
/* Whether the set-up script has put vector kernels beside `program`, which the jail then preloads. */
bool bt_server_has_vector_kernels(const char *program);
#endif
