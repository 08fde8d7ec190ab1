/* Reads a value in git's configuration format.
 *
 * Why not libgit2: the launcher is a static program that every start copies, and it must judge a file line by
 * line, refusing whatever two versions of git might read differently. A library gives only the settings that
 * result, by its own reading. */
#ifndef BT_SANDBOX_GIT_CONFIG_H
#define BT_SANDBOX_GIT_CONFIG_H

#include "sandbox/tree.h"

/* `text` is the rest of a line, after its "=". False if the value is too long, runs on to the next line, or
 * holds a control character. */
bool bt_git_value_read(const char *text, char out[PATH_MAX]);
#endif
