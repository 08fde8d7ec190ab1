/* `git status` and `git diff` rewrite the index just to note the files' times. That is no change to show. */
#ifndef BT_SANDBOX_OVERLAY_GIT_INDEX_H
#define BT_SANDBOX_OVERLAY_GIT_INDEX_H

#include <stdbool.h>

/* Whether the files called `name` in the two folders are both git indexes, which stage the same things. */
bool bt_git_index_is_refreshed(int old_folder, int new_folder, const char *name);
#endif
