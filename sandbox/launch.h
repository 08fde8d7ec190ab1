/* What the library and the launcher (program/) say to each other. Both come from one build, so nothing here
 * is a stored format.
 *
 *   host --spawns--> supervisor --clones--> init --forks--> command
 *
 * The supervisor stays outside the namespaces: it keeps time, and cleans up even if the host is killed. Init
 * builds the file system, and is process 1 inside. One of its threads is the witness (program/witness.h). */
#ifndef BT_SANDBOX_LAUNCH_H
#define BT_SANDBOX_LAUNCH_H

#include "sandbox/message.h"
#include "sandbox/settings.h"

/* The launcher's descriptors. Those below the first are the command's. */
enum {
  BT_FD_CONTROL = 3 + BT_COMMAND_MAX_DESCRIPTORS,
  BT_FD_REQUEST,
  BT_FD_PROGRAM, /* a program that is given by its descriptor */
  BT_FD_FILTER,  /* the jail's seccomp filter */
  BT_FD_COUNT,
};

/* A request is this header and then entries, each a tag byte and two NUL-terminated strings. */
typedef struct {
  bt_sandbox_limits limits;
  uint64_t exec_token; /* the jail's filter lets an exec through only with this as its unused argument */
  int descriptor_count;
  int landlock_abi; /* 0 to go without Landlock */
  pid_t host;
  bool has_proxy;
  bool namespaces, jail, privileged, host_network, outer_proc;
  bool all_unix_sockets, allow_git_config, allow_ptrace, has_program, shares_terminal;
} bt_launch_header;

typedef enum {
  BT_ENTRY_NONE,
  /* Mounts. They come parents first, and `text` is a path without symbolic links. */
  BT_MOUNT_SHOW,     /* the host's, read-only, inside something hidden */
  BT_MOUNT_PROTECT,  /* read-only, inside something writable; `detail` may be BT_LENDABLE */
  BT_MOUNT_WRITABLE, /* the host's; or with a `detail`, an overlay whose layer is in that folder */
  BT_MOUNT_RUNTIME,  /* writable, and never swept */
  BT_MOUNT_CACHE,    /* writable, and swept, though nothing in it was made read-only */
  BT_MOUNT_HIDE,     /* an empty read-only folder, or an unreadable file */
  BT_MOUNT_SCRATCH,  /* an empty writable folder */
  BT_MOUNT_DEVICE,   /* the device at `detail` */
  BT_MOUNT_PROC,
  BT_MOUNT_TERMINALS,
  BT_MOUNT_TEXT,   /* a read-only file that holds `detail` */
  BT_MOUNT_BYTES,  /* the same, with `detail` in hexadecimal */
  BT_MOUNT_LINK,   /* in a hidden or scratch folder: a symbolic link to `detail` */
  BT_MOUNT_FOLDER, /* in the same: an empty folder */

  BT_ENTRY_PIN,       /* cannot be renamed, removed or replaced; `detail` may be BT_LENDABLE */
  BT_ENTRY_ABSENT,    /* `text` does not exist, and `detail` beneath it must not exist afterwards */
  BT_ENTRY_REMOVABLE, /* a mount or pin that may go with its holder; `detail` is the part of `text` below that
                       */
  BT_ENTRY_PATTERN,   /* nothing new may be left that matches `detail` beneath `text` */
  BT_ENTRY_OPENED,    /* allowWrite names exactly this path, which lifts its protection */
  BT_ENTRY_REPOSITORY, /* one that is writable, and was there before the command started */
  BT_ENTRY_COMMIT,     /* one that a branch or a tag named before the command started */
  BT_ENTRY_SOCKET,     /* a Unix socket outside that may be reached, or a folder of them */
  BT_ENTRY_PORT,       /* a loopback port to listen on, for the proxy */
  BT_ENTRY_ARGUMENT,
  BT_ENTRY_VARIABLE,
  BT_ENTRY_START,     /* the command's folder; `detail` is that of the settings */
  BT_ENTRY_STATE,     /* our state folder, for what must not be left behind */
  BT_ENTRY_CGROUP,    /* a delegated cgroup that the user named */
  BT_ENTRY_TEMPORARY, /* a folder to remove at the end */
} bt_entry_tag;

#define BT_LENDABLE "lendable"

typedef struct {
  bt_entry_tag tag;
  const char *text, *detail;
} bt_entry;

bool bt_entry_is_mount(bt_entry_tag tag);

static inline void bt_entry_add(bt_buffer *entries, bt_entry_tag tag, const char *text, const char *detail) {
  bt_buffer_char(entries, (char)tag);
  bt_buffer_add(entries, text, strlen(text) + 1);
  bt_buffer_add(entries, detail ? detail : "", detail ? strlen(detail) + 1 : 1);
}

/* The mount at `path`, and the innermost one that is `path` or holds it. NULL where there is none. */
const bt_entry *bt_mount_at(const bt_entry *mounts, size_t count, const char *path);
const bt_entry *bt_mount_of(const bt_entry *mounts, size_t count, const char *path);
#endif
