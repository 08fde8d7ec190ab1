/* Asks git whether a protected file is just what a commit holds that the command did not write.
 *
 * The repository is the command's to forge, so git runs inside the sandbox, on verifier.bash. It is started
 * at the first question. Whatever goes wrong, and after a minute, the answer is no. */
#ifndef BT_SANDBOX_PROGRAM_VERIFIER_H
#define BT_SANDBOX_PROGRAM_VERIFIER_H

#include "sandbox/program/commit_set.h"

typedef enum {
  IS_CHECKED_OUT = 'o',  /* such a commit holds this file at this path, or two merge to it */
  IS_CHECKED_AWAY = 'a', /* one holds the path, and the one that HEAD is built on does not */
} question;

typedef struct {
  const request *asked;
  commit_set *known; /* the commits that are trusted, but for what the ledger lists */
  time_t started;
  int init;   /* the socket on which to ask for it; -1 once that is done, or if it cannot be */
  int socket; /* to the script, or -1 */
  int64_t deadline_ms;
  bool has_answered;
} verifier;

/* For the supervisor. */
verifier verifier_new(const request *asked, int init, commit_set *known, time_t started);
bool verifier_ask(verifier *self, question asked, const char *path);
/* Appends the hashes that git could give a file with this content, each ended by a NUL. */
bool verifier_hash(verifier *self, bt_span content, bt_buffer *out);
/* Appends what each commit changes, as `git diff-tree -z -c --raw` does, for those that `commands` lead to
 * and that are neither trusted nor led to by `users`. */
bool verifier_list_changes(verifier *self, const char *repository, commit_set *commands, commit_set *users,
                           bt_buffer *out);
/* After that: whether any of the repository's other commits holds this version (ledger.h), or two merge to
 * it. */
bool verifier_holds(verifier *self, const char *mode, const char *version);
void verifier_close(verifier *self);

/* For init: starts the script on `socket`. */
void verifier_start(const request *asked, int ruleset, int socket);
#endif
