/* Follows a path one name at a time, as the kernel would, and shows each step to the caller. */
#ifndef BT_SANDBOX_RESOLVE_H
#define BT_SANDBOX_RESOLVE_H

#include "sandbox/tree.h"

typedef struct {
  enum {
    BT_PATH_EXISTS,
    BT_PATH_MISSING, /* `path` ends with the first name that is not there, and `rest` is what follows */
    BT_PATH_LOCKED,  /* `path` is a folder that we may not enter */
    BT_PATH_BROKEN,  /* a loop of links, or a file where a folder is needed */
  } outcome;
  bool is_folder;
  char path[PATH_MAX]; /* has no link, "." or ".." */
  char rest[PATH_MAX];
} bt_resolved;

/* Called for each thing on the way that exists. `target` is NULL unless it is a symbolic link. */
typedef bt_status bt_path_step(void *context, const char *path, const char *target, bool is_last);

/* `path` is absolute. `step` may be NULL. */
BT_MUST_CHECK bt_status bt_resolve(const char *path, bt_path_step *step, void *context, bt_resolved *out);
#endif
