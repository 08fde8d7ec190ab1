/* Keeps one command's commits from passing for the user's in a later sandbox.
 *
 * A later sandbox trusts the commits that it finds at its start. So after each command, the commits that it
 * has made reachable are examined, and the versions of files that they bring in go into the ledger
 * (ledger.h). The verifier accepts none of those, whichever commit holds them by then.
 *
 * Invariant: a commit that a command left has been examined, or is noted as unexamined and is not trusted. */
#ifndef BT_SANDBOX_PROGRAM_HISTORY_H
#define BT_SANDBOX_PROGRAM_HISTORY_H

#include "sandbox/program/sweep.h"
#include "sandbox/program/verifier.h"

typedef struct {
  request *asked;
  commit_set at_start;
  commit_set known;       /* those of them that are trusted */
  bt_buffer deferred;     /* the ledger's notes about the others */
  bt_buffer repositories; /* paths, each ended by a NUL */
} history;

/* Whether a repository that was there at the start names a commit that the command may have left. A change of
 * mode or length can bring that about, and the witness sees neither. */
bool history_has_changed(request *asked);

/* False if the record and history_has_changed are sure to call for none. */
bool history_may_need_sweep(const request *asked);

history history_new(request *asked);
void history_add_repository(history *self, const char *path);
/* Before the sweep: takes out of the ledger each version that the user had in place, and git was lent. */
void history_forgive(history *self, verifier *git);
/* After the sweep. The last one repeats what those before it did. */
void history_examine(history *self, verifier *git, aside *notes, bool is_last);
void history_free(history *self);
#endif
