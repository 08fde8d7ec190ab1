/* Parsed settings, for the code inside sandbox/. Every path is absolute, and may be a glob. */
#ifndef BT_SANDBOX_SETTINGS_H
#define BT_SANDBOX_SETTINGS_H

#include "sandbox/sandbox.h"

/* Zero means no limit. */
typedef struct {
  uint64_t processes, memory, cpu_seconds, milliseconds, output;
} bt_sandbox_limits;

/* No json_t here is NULL. */
struct bt_sandbox {
  char *folder;
  json_t *isolation; /* { "kind": NAME, ... } */
  bt_sandbox_limits limits;
  json_t *variables; /* a name to its value, or to true for the host's */
  json_t *withheld;  /* names that never pass from the host: those in credentials.envVars */

  json_t *deny_read, *allow_read, *allow_write, *deny_write;
  json_t *credential_paths;   /* unreadable by default; allowRead reopens them */
  json_t *hidden, *protected; /* literal paths, which no setting reopens */
  json_t *ignore_files;       /* each lists further paths to hide */
  json_t *unix_sockets;       /* sockets outside that may be reached */
  json_t *safe_directories;   /* for git */
  bool all_unix_sockets, allow_git_config, private_tmp, outer_proc;

  json_t *network, *credentials; /* objects, as they were written, for the proxy */
  json_t *warnings;
};
#endif
