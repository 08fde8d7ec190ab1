/* Paths that are protected by their name, wherever they are: whatever a shell, git, an editor or an agent
 * would later run or obey, outside the sandbox.
 *
 * The same search runs twice. Before a command, what it finds is made read-only. After, whatever else it
 * finds is new, and is set aside. */
#ifndef BT_SANDBOX_PROTECTED_H
#define BT_SANDBOX_PROTECTED_H

#include "sandbox/tree.h"
#include <time.h>

#define BT_IGNORE_FILE ".bactrianignore"

typedef enum {
  BT_FOUND_PROTECTED,
  BT_FOUND_GIT_FILE,  /* a .git that names a repository elsewhere */
  BT_FOUND_GIT_LINK,  /* the same, as a symbolic link */
  BT_FOUND_GIT_HOOKS, /* these three are protected too, and git itself makes harmless new ones */
  BT_FOUND_GIT_CONFIG,
  BT_FOUND_GIT_COMMON,   /* the file by which a worktree names its repository */
  BT_FOUND_UNSEARCHABLE, /* a folder that is locked, or nested too deep */
} bt_finding;

typedef struct {
  bool allow_git_config;
  bool unlock;       /* give the owner access to a folder that is locked, in place of reporting it */
  size_t most_names; /* beneath one root; 0 for no limit */
  /* If not 0: pass over a folder that holds no other, and has not changed since before this second. */
  time_t only_since;
  /* Whether to leave a folder or a finding alone. */
  bool (*skips)(void *context, const char *path);
  /* Further protected paths; may be NULL. */
  bool (*matches)(void *context, const char *path);
  /* `name` in `folder` is what `path` leads to. The search does not look inside it. */
  bt_status (*found)(void *context, int folder, const char *name, const char *path, bt_finding finding);
  void *context;
} bt_protected_search;

/* Searches all beneath `root`, which is open at `descriptor`. Follows no symbolic link. */
BT_MUST_CHECK bt_status bt_protected_find(const bt_protected_search *search, int descriptor,
                                          const char *root);
/* Whether the last name in `path` is a protected one, going by the path alone. */
bool bt_path_is_protected(const char *path, bool allow_git_config);
#endif
