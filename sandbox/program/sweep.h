/* After the command: whatever protected path it made is moved out of the way.
 *
 * A mount can only guard what exists, and a placeholder to mount on would show in the user's folder. A new
 * protected path stays if the command did not make it (record.h), if it is harmless (harmless.c), or if it is
 * what a commit holds that the command did not write (verifier.h). Nothing is deleted from the host. */
#ifndef BT_SANDBOX_PROGRAM_SWEEP_H
#define BT_SANDBOX_PROGRAM_SWEEP_H

#include "sandbox/program/launcher.h"

/* Levels inside a protected folder that are looked at one by one. */
#define MAX_REVIEW_DEPTH 32

/* `started` is no later than any change that the command made. `init` is the socket to init, or -1 if that
 * has gone. Adds notes to `report`. */
void sweep(request *asked, time_t started, int init, bool is_last, bt_message *report);

/* aside.c */
typedef struct {
  request *asked;
  bt_message *report;
  size_t unreported;
  char id[17]; /* of this sweep's list, in the format of sandbox/restore.h; empty until it is needed */
  bool listed;
} aside;

/* The innermost swept mount above `path`, or NULL. A protected path may have a mount in between. */
const bt_entry *swept_mount_over(const request *asked, const char *path);
/* The root of a swept mount, and the folder that holds `path`, as the command saw them. -1 on failure. */
int open_root_of(request *asked, const bt_entry *mount); /* borrowed */
int open_holder_of(request *asked, const char *path);
/* The mount of the folder that holds `path`, if that is an overlay. */
const bt_entry *overlay_over(const request *asked, const char *path);

/* The state folder; or NULL if there is none, or if the command could have made or redirected it. */
const char *safe_state(const request *asked);
void make_parents(char *path);

void aside_note(aside *self, const char *format, ...) BT_PRINTF(2, 3);
void aside_move(aside *self, int folder, const char *path);
void aside_finish(aside *self);
#endif
