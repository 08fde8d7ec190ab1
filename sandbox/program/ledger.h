/* What sandboxes remember of the commits that their commands made, beneath the state folder:
 *
 *   commits/versions        LEDGER_FORMAT, and then records. "+HASH PATH" says that a command's commit
 * brought in that version of that file, and "-HASH PATH" that the user has since taken it
 *   commits/unexamined/ID   LEDGER_FORMAT; commits that a command left, and that have not been looked
 * through; and the commits that were known before them. Each list has one to a line
 *
 * Each of those parts ends with a NUL. A *version* is "HASH PATH": git's hash of a file, and its path within
 * a commit. Several sandboxes may use these files at once. */
#ifndef BT_SANDBOX_PROGRAM_LEDGER_H
#define BT_SANDBOX_PROGRAM_LEDGER_H

#include "sandbox/program/commit_set.h"

#define LEDGER_FORMAT "bactrian commits 1"

/* True as well if the ledger cannot be read. */
bool ledger_distrusts(const request *asked, const char *version);
bool ledger_may_list(const request *asked, const char *file_name);
/* `versions` each end with a NUL. False if they could not be written. */
bool ledger_distrust(const request *asked, bt_span versions);
void ledger_forgive(const request *asked, const char *version);

/* Notes that `left` is yet to be examined. Adds the note's path, with a NUL, to `notes`. */
bool ledger_defer(const request *asked, commit_set *left, commit_set *before, bt_buffer *notes);
/* In `known`, replaces the commits that are yet to be examined with those from before them. Adds the paths of
 * the notes that named them to `notes`. */
void ledger_recall(const request *asked, commit_set *known, bt_buffer *notes);
/* Once their commits have been examined. */
void ledger_drop_notes(const bt_buffer *notes);
#endif
