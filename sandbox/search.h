/* Finds the protected paths in a tree.
 *
 * The same search runs twice. Before a command, what it finds is made read-only. After, whatever else it
 * finds is new, and is judged. */
#ifndef BT_SANDBOX_SEARCH_H
#define BT_SANDBOX_SEARCH_H

#include "sandbox/folder_index.h"
#include "sandbox/protected.h"
#include <time.h>

typedef struct {
  const bt_protection *protection;
  bool unlock;       /* give the owner access to a folder that is locked, in place of reporting it */
  bool uses_threads; /* for a large tree. `skips` then runs on several at once, and each `found` on one at a
                        time */
  size_t most_names; /* beneath one root; 0 for no limit */
  /* If not 0: pass over a folder that holds no other, and has not changed since before this second. */
  time_t only_since;
  bt_folder_index *index; /* spares reading the folders that it knows; NULL if there is `matches` */
  /* Whether to leave a folder or a finding alone. */
  bool (*skips)(void *context, const char *path);
  /* Further protected paths; may be NULL. */
  bool (*matches)(void *context, const char *path);
  /* `name` in `folder` is what `path` leads to. The search does not look inside it. */
  bt_status (*found)(void *context, int folder, const char *name, const char *path,
                     bt_protected_kind finding);
  bt_status (*found_repository)(void *context, const char *path); /* may be NULL */
  void *context;
} bt_protected_search;

/* Searches all beneath `root`, which is open at `descriptor`. Follows no symbolic link. */
BT_MUST_CHECK bt_status bt_protected_find(const bt_protected_search *search, int descriptor,
                                          const char *root);
#endif
