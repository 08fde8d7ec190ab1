/* Paths that are protected by their name, wherever they are: whatever a shell, git, an editor or an agent
 * would later run or obey, outside the sandbox. search.h finds them in a tree. */
#ifndef BT_SANDBOX_PROTECTED_H
#define BT_SANDBOX_PROTECTED_H

#include "sandbox/tree.h"

#define BT_IGNORE_FILE ".bactrianignore"

typedef enum {
  BT_FOUND_NOTHING,
  BT_FOUND_NAMED,     /* a shell's, an editor's or an agent's; git may check it out */
  BT_FOUND_OURS,      /* no setting opens it */
  BT_FOUND_DENIED,    /* by a glob in denyWrite */
  BT_FOUND_GIT_FILE,  /* a .git that names a repository elsewhere */
  BT_FOUND_GIT_LINK,  /* the same, as a symbolic link */
  BT_FOUND_GIT_HOOKS, /* these three are protected too, and git itself makes harmless new ones */
  BT_FOUND_GIT_CONFIG,
  BT_FOUND_GIT_COMMON,   /* the file by which a worktree names its repository */
  BT_FOUND_UNSEARCHABLE, /* a folder that is locked, or nested too deep */
} bt_protected_kind;

/* What the settings change about the protection. */
typedef struct {
  bool allow_git_config;
  const char *project;       /* neither this folder nor one above it counts as a tree of dependencies */
  const char *const *opened; /* the paths that allowWrite names exactly, ending with NULL */
} bt_protection;

/* Whether a thing of this name could be protected, or could make something beside it so. */
bool bt_name_is_notable(const char *name);
/* Changes whenever the notable names do. */
uint64_t bt_notable_names_hash(void);
/* Whether git could take the folder `name`, which has these entries, for a repository. */
bool bt_is_repository(const char *name, const bt_listing *listing);

/* What the last name in `path` is. `type` is a DT_ constant, and `in_repository` speaks of its folder. */
bt_protected_kind bt_protected_as(const bt_protection *protection, const char *path, unsigned char type,
                                  bool in_repository);
/* The length of the shortest leading part of `path` that is protected and longer than `after`, or 0.
 * `path` is absolute, has no link on the way, and need not exist. */
size_t bt_protected_part(const bt_protection *protection, const char *path, size_t after,
                         bt_protected_kind *out);
/* The length of the leading part of `path` that is its holder: the folder together with which it may be
 * removed (program/removal.h). 0 if there is none. */
size_t bt_protected_holder(const char *path, bt_protected_kind finding);
/* Whether allowWrite names exactly this path. */
bool bt_protection_opens(const bt_protection *protection, const char *path);
#endif
