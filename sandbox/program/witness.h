/* The witness: a thread of init that knows which files the command made.
 *
 * The kernel does not say who made a file, and a path that a system call is about to use can be changed by
 * another thread. So seccomp hands the witness each call that makes, renames or removes a name, or opens a
 * file for writing, and the witness makes that call itself, from its own copy of the path. It has the
 * command's user, mounts and Landlock rules, so it can do nothing that the command could not.
 *
 * Invariant: such a call is either made by the witness, or is recorded as a doubt (record.h). Only
 * a socket is made unseen, and nothing runs or reads one.
 *
 *   witness.c   receives a call, and answers it
 *   places.c    finds where the call's paths lead
 *   perform.c   makes the call
 *   guard.c     refuses a change to a protected path, and records what matters
 *   removal.c   lets protected paths go with the folder that holds them */
#ifndef BT_SANDBOX_PROGRAM_WITNESS_H
#define BT_SANDBOX_PROGRAM_WITNESS_H

#include "sandbox/program/loans.h"
#include "sandbox/program/record.h"

/* For init. Confines it by `ruleset`, and gives the socket on which the command sends its listener. */
int witness_start(const request *asked, int ruleset, int loans);
void witness_stop(void); /* Waits for the call in hand. No other is made. */

/* A result is 0 or more, a negated errno, or this: only the caller itself can make the call faithfully. */
#define UNSURE INT_MIN
/* Or, within perform.c: the mounts have changed, so the paths must be followed again. */
#define START_AGAIN (INT_MIN + 1)

typedef enum {
  CALL_OTHER,
  CALL_OPEN,
  CALL_MKDIR,
  CALL_MKNOD,
  CALL_SYMLINK,
  CALL_LINK,
  CALL_RENAME,
  CALL_REMOVE
} call_kind;

typedef struct {
  int from; /* the caller's descriptor of the folder where a relative path starts, or AT_FDCWD */
  char text[PATH_MAX];
} given_path;

typedef struct {
  const request *asked;
  int loans; /* the socket to the supervisor */
  pid_t thread;
  call_kind kind;
  given_path path, source; /* `source` is what is renamed or linked, or a symbolic link's text */
  int flags;
  mode_t mode;
  dev_t device;
} file_call;

/* places.c */
typedef struct {
  int folder;          /* or, if `name` is empty, the thing itself: one of the caller's descriptors */
  char name[PATH_MAX]; /* with a last slash, if the caller gave one */
  char path[PATH_MAX]; /* without links */
} place;

#define NO_PLACE                                                                                             \
  { .folder = -1 }
void place_close(place *self);
/* With `follow`, goes on through a symbolic link in the last name. */
int place_find(const file_call *call, const given_path *given, bool follow, place *out);
/* The absolute path by its text alone. For notes, which may be wrong. */
bool path_as_written(const file_call *call, const given_path *given, char out[PATH_MAX]);
/* A small file in the caller's folder of /proc. */
bool read_about_caller(const file_call *call, const char *name, char *out, size_t size);

/* perform.c. For CALL_OPEN the result is a descriptor. */
int perform(const file_call *call);

/* guard.c */
loan_answer ask_supervisor(const file_call *call, bt_message_kind kind, const char *path, int file);
/* Any program can take the name. It only spares the others a change that the sweep would undo. */
bool caller_is_git(const file_call *call);
/* 0 if the command may change what is at `at`, which is then recorded; a negated errno; or START_AGAIN. */
int guard_change(const file_call *call, const place *at);
/* The same for moving what is at `from`, if it is a folder: it may not take the user's protected paths along.
 */
int guard_move(const file_call *call, const place *from);
/* For a rename over a repository's configuration: true if it was harmless, and has been carried out. */
bool guard_tracks(const file_call *call, const place *source, const place *target);
/* Records a refusal, if the failure `result` was the sandbox's doing. Gives `result` back. */
int guard_explain(const file_call *call, const char *path, int result);
/* Records a refusal, if the path is hidden. */
void guard_explain_hidden(const file_call *call, const given_path *given, bool writing);
#endif
