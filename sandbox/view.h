/* The file system as a command will see it.
 *
 * Rules are first marked on real paths, in any order. bt_view_settle then goes down the tree, applies the
 * precedence between them, and lists a mount wherever access differs from that of the folder above. */
#ifndef BT_SANDBOX_VIEW_H
#define BT_SANDBOX_VIEW_H

#include "sandbox/launch.h"
#include "sandbox/resolve.h"

/* Mounts and pins in one sandbox. The kernel's work for each grows with their number. */
#define BT_VIEW_MAX_MOUNTS 10000

typedef enum {
  BT_DENY_READ = 1 << 0,
  BT_ALLOW_READ = 1 << 1,
  BT_ALLOW_WRITE = 1 << 2,
  BT_NAMED_WRITE = 1 << 3, /* in allowWrite by its very name, which also reopens it inside a hidden folder */
  BT_DENY_WRITE = 1 << 4,
  BT_SEAL = 1 << 5,  /* hidden, and no setting reopens it */
  BT_START = 1 << 6, /* the command's folder, which must at least exist */
  BT_RUNTIME_READ = 1 << 7,
  BT_RUNTIME_WRITE = 1 << 8,
  BT_PINNED = 1 << 9,
  BT_GUARD = 1 << 10,         /* protected: read-only, until BT_NAMED_WRITE or BT_UNGUARD opens it */
  BT_GUARD_FOR_GIT = 1 << 11, /* the same, but git may be lent it (program/loans.c) */
  BT_UNGUARD = 1 << 12,
  BT_PINNED_FOR_GIT = 1 << 13, /* a protected link, which git may be lent unless BT_PINNED holds too */
} bt_rule;

typedef struct bt_mark bt_mark;

/* Start from {0}. */
typedef struct {
  bt_mark *marks;
  size_t mark_count;
  bool has_writes; /* a denial needs pins only after this is set, so mark what is writable first */

  /* Valid from bt_view_settle until the next one. The mounts come first, then pins and absent paths. */
  bt_entry *entries;
  size_t count, mount_count;
} bt_file_view;

/* For a path without links. `tag` is BT_ENTRY_NONE, or a mount that is made there whatever the rules say. */
BT_MUST_CHECK bt_status bt_view_mark(bt_file_view *view, const char *path, unsigned rules, bt_entry_tag tag,
                                     const char *detail);
/* Marks where `path` leads, and pins the way there. One that is missing must still be so afterwards.
 * With a `text`, that is shown in place of the file. */
BT_MUST_CHECK bt_status bt_view_deny(bt_file_view *view, const char *path, unsigned rules, const char *text);
/* The same for a protected path, which may be removed together with the folder `holder`. */
BT_MUST_CHECK bt_status bt_view_protect(bt_file_view *view, const char *path, unsigned rules,
                                        const char *holder);
/* Marks where `path` leads, if it exists, and keeps the links on the way visible. */
BT_MUST_CHECK bt_status bt_view_grant(bt_file_view *view, const char *path, unsigned rules, bt_resolved *out);
/* Whether a mark so far hides `path`, or a folder above it, even if another shows it again. */
bool bt_view_denies_reading(const bt_file_view *view, const char *path);
/* A private /dev with the harmless devices; `whole` adds terminals, shared memory and TMPDIR. */
BT_MUST_CHECK bt_status bt_view_add_devices(bt_file_view *view, bool whole);

BT_MUST_CHECK bt_status bt_view_settle(bt_file_view *view);
void bt_view_write(const bt_file_view *view, bt_buffer *entries);
void bt_view_free(bt_file_view *view);
#endif
