/* Removing a folder that holds protected paths, as `rm -r` of a clone or `git worktree remove` does.
 *
 * Each protected path has a *holder*: the repository, or the folder of work, that it speaks for. It can go
 * only together with that folder. A program removes a tree from the leaves up, so the witness answers for
 * such a path as though it had gone, and leaves it in place. When the program comes to the holder, the
 * supervisor removes all that is left, from outside the mounts.
 *
 * Invariant: a protected path stays as it is, and read-only, for as long as its holder is there. */
#ifndef BT_SANDBOX_PROGRAM_REMOVAL_H
#define BT_SANDBOX_PROGRAM_REMOVAL_H

#include "sandbox/program/witness.h"

/* For the witness, when the removal of `at` has failed with `refusal`. Gives what to answer in its place. */
int removal_reconsider(const file_call *call, const place *at, int refusal);
/* For the supervisor. Removes the folder with all in it, and the entries of `asked` that lie there. */
bool removal_carry_out(request *asked, const char *holder);
#endif
