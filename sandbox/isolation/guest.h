/* What the library says to its guest program (program/), one static executable with several parts:
 *
 *   native sandbox [ driver --starts--> runtime [ relay --forks--> command ] ]
 *
 * The driver stands in for the command: it has the command's streams, and ends as the command did. It and the
 * relay carry streams, signals and connections to the proxy over one link (link.h), which is the runtime's
 * standard input and output, or a virtio port. In a kept sandbox, the command is the action server.
 *
 * Everything inside the runtime is untrusted. Only the driver, itself confined, parses what the relay says.
 */
#ifndef BT_SANDBOX_ISOLATION_GUEST_H
#define BT_SANDBOX_ISOLATION_GUEST_H

#include "sandbox/proxy/proxy.h"

/* The program's first argument names its part. As process 1 of a microVM it has none. */
#define BT_GUEST_NAME "bactrian-guest"
#define BT_GUEST_DRIVER "driver"
#define BT_GUEST_RELAY "relay"
#define BT_GUEST_ACTIONS "actions" /* then the WASI runtime, if commands are modules */
#define BT_GUEST_WASM "wasm"       /* then the WASI runtime, the module and its arguments */

/* The driver's descriptors. The plan's fields are a bt_guest_setup, the runtime's arguments, the command's,
 * an OCI configuration and its root file system. QEMU inherits the snapshot, a monitor in the plan's place,
 * and a pipe for the guest's console. */
enum { BT_GUEST_PLAN_FD = 3, BT_GUEST_MONITOR_FD = 3, BT_GUEST_SNAPSHOT_FD = 4, BT_GUEST_CONSOLE_FD = 5 };

/* Where the driver lays out an OCI bundle. The container never sees it. */
#define BT_GUEST_BUNDLE "/dev/shm"
/* The exit status when a runtime fails, as with Docker and chroot. */
#define BT_GUEST_FAILED 125
/* Processes and threads that a container's runtime may use while it starts. */
#define BT_GUEST_RUNTIME_PROCESSES 48

typedef struct {
  enum { BT_GUEST_CONTAINER, BT_GUEST_GVISOR, BT_GUEST_MICROVM, BT_GUEST_SAVE_SNAPSHOT } mode;
  bt_sandbox_limits limits;
  bool serves_actions; /* the command is the action server */
  bool restores;       /* a microVM starts from the snapshot */
  bool cache_system;   /* nothing in /usr is writable, so a microVM may cache it */
  size_t port_count;
  uint16_t ports[BT_PROXY_MAX_PORTS];
} bt_guest_setup;

/* An action is a 32-bit length and then fields: its number and those below. The answer has the same form: an
 * error's text, and if that is empty, the fields after the arrow. */
typedef enum {
  BT_ACTION_READY,  /* -> */
  BT_ACTION_RUN,    /* arguments, variables, folder, input, milliseconds, most output -> ending, code, out,
                       errors */
  BT_ACTION_READ,   /* path, offset, most bytes, whether more is an error -> path, size, content */
  BT_ACTION_WRITE,  /* path, content, append -> path, size */
  BT_ACTION_LIST,   /* path -> path, then for each entry: name, type, size */
  BT_ACTION_STAT,   /* path -> path, size, type */
  BT_ACTION_REMOVE, /* path -> path */
} bt_action;

/* A whole message: the most that an action carries, and room for the rest. */
#define BT_ACTION_MAX_MESSAGE ((size_t)68 << 20)
#endif
