/* What the command did, as far as the sweep needs to know: memory that the witness writes and the supervisor
 * reads. The command's exec leaves it behind.
 *
 * Invariant: the command is blamed for whatever a call that the witness did not see could have touched. */
#ifndef BT_SANDBOX_PROGRAM_RECORD_H
#define BT_SANDBOX_PROGRAM_RECORD_H

#include "sandbox/program/launcher.h"

typedef struct {
  bt_refused kind;
  char path[PATH_MAX];
} refusal;

void record_make(void);  /* before init is started */
void record_begin(void); /* from here on, each of the command's calls goes through the witness */
/* `thread` is left to make a call itself, unseen. If `only_opens`, it cannot move anything. */
void record_doubt(pid_t thread, bool only_opens);
void record_next_call(pid_t thread); /* so its last one is over */
bool record_is_complete(void);

/* The command made, changed or removed `path`, which lies in `folder`. */
void record_change(int folder, const char *path);
/* It is about to move a folder to `path`, with all that is beneath. Say afterwards whether it did. */
typedef struct {
  const char *path; /* NULL if no folder is being moved */
  int64_t earlier_ns;
} folder_move;
folder_move record_move_begin(const char *path);
void record_move_end(folder_move move, bool has_moved);
/* It changed a branch, a tag or the HEAD of what may be a repository. */
void record_references(const char *repository);
bool record_has_moved_references(const char *repository);
/* Whether the file is known to have been made before the sandbox started. */
bool record_is_older(int folder, const char *path);
/* Whether it is known to have been made since then, and not by the command. */
bool record_is_new_from_outside(int folder, const char *path);
/* It bound a socket, which may have made a name that is not known. */
void record_socket(void);
/* The command was told that `path` had been removed. It goes with the holder of that length (removal.h). */
void record_postpone(int folder, const char *path, size_t holder);
size_t record_postponed(int folder, const char *path); /* that length, or 0 */
/* Whether a change or a move covers `path`. `folder` holds it, or is -1. */
bool record_has(int folder, const char *path);
/* The same, or that cannot be ruled out. */
bool record_blames(int folder, const char *path);

bool record_calls_for_sweep(void);
bool record_take_news(void); /* the same, for what has happened since the last call */

/* Only the latest few dozen are kept. */
void record_refusal(const char *path, bt_refused kind);
void record_withdraw_refusals(const char *folder); /* those of writes beneath it */
bool record_take_refusal(refusal *out);
#endif
