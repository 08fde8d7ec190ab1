/* How the proxy and the other kinds of isolation build on the native sandbox.
 *
 * Another kind starts its runtime inside the native sandbox. The runtime then sees the file system just as
 * the command should, and has the proxy on its loopback, so every kind shares one implementation of the file
 * rules, the network rules, the overlay, the time and output limits, and the clean-up. */
#ifndef BT_SANDBOX_BACKEND_H
#define BT_SANDBOX_BACKEND_H

#include "sandbox/settings.h"

/* Where the proxy listens, on the sandbox's own 127.0.0.1, for HTTP and SOCKS5 alike. */
#define BT_PROXY_PORT 3128
/* A private, writable tmpfs inside every sandbox, and the value of TMPDIR. */
#define BT_SANDBOX_TMPDIR "/dev/shm/tmp"
/* A read-only folder inside, for files that are given by their content. It has no subfolders, since the
 * further kinds of isolation copy only files from it. */
#define BT_SANDBOX_GIFTS "/dev/bactrian"

/* What a runtime needs beyond the command's own settings. Start from {0}. Lists end with NULL. */
typedef struct {
  /* The runtime does the confining of system calls: it runs as root of the user namespace, with all its
   * capabilities and a writable /proc, and without seccomp or Landlock. Mounts cannot be undone by it. */
  bool privileged;
  bool own_limits;             /* it enforces the limits on processes, memory and CPU itself */
  const char *const *devices;  /* such as /dev/kvm; one that is missing is skipped */
  const char *const *readable; /* visible even inside a hidden folder */
  const char *const *writable; /* the same, and writable; never searched for protected paths, or overlaid */
  const json_t *files;         /* an existing path, or one in BT_SANDBOX_GIFTS, to the text shown there */

  /* Each may be NULL. `prepare` is called just before the start, with the environment that the command
   * should get (a name to its value), which it may change, and may add to `files` as above. `finish` may
   * correct the exit. `release` is called exactly once: when the process is freed, or the start fails. */
  void *context;
  bt_status (*prepare)(void *context, json_t *environment, json_t *files);
  void (*finish)(void *context, bt_exit *exit);
  void (*release)(void *context);
} bt_runtime_needs;

/* bt_sandbox_spawn, whatever kind the settings name. `needs` may be NULL. */
BT_MUST_CHECK bt_status bt_native_spawn(const bt_sandbox *sandbox, const bt_command *command,
                                        const bt_runtime_needs *needs, bt_process **out);
/* Ends a sandbox in which nothing untrusted has run. New protected paths are the user's own, and stay. */
void bt_process_discard(bt_process *process);
#endif
