/* Lists what a repository's HEAD, branches, tags and stash name, without running git, which would cost
 * more than the rest of a start, and would obey a configuration that a command may have written.
 *
 * Invariant: the list from before a command and the one from after it come from this same code. So a commit
 * that a later command takes as known has been seen after the command that left it (program/history.h). */
#ifndef BT_SANDBOX_REFERENCES_H
#define BT_SANDBOX_REFERENCES_H

#include "sandbox/tree.h"

/* For one repository. Past this, a commit is not known, and what is checked out from it is set aside. */
#define BT_MAX_REFERENCES 20000
#define BT_SHA1_DIGITS 40
#define BT_SHA256_DIGITS 64

/* The file at `path`, which lies in `folder`, names `commit`. */
typedef bt_status bt_reference_found(void *context, bt_span commit, int folder, const char *path);

/* `repository` is open at `folder`. A file that cannot be read is passed over. */
BT_MUST_CHECK bt_status bt_references_list(int folder, const char *repository, bt_reference_found *found,
                                           void *context);
#endif
