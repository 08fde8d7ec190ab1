/* Paths under given roots. The kernel resolves them (openat2), so no link or ".." leads out. */
#ifndef BT_TOOLS_BUILTIN_ROOTS_H
#define BT_TOOLS_BUILTIN_ROOTS_H

#include "base/json.h"

/* Start from {0}. Every path here is absolute. */
typedef struct {
  char *folder;    /* where relative paths start */
  json_t *written; /* each root as the configuration spells it */
  json_t *real;    /* the same without links */
} bt_roots;

/* Fails with BT_CONFIG for a root that is not a folder. Free `roots` either way. */
BT_MUST_CHECK bt_status bt_roots_make(const char *folder, const json_t *paths, bt_roots *roots);
void bt_roots_free(bt_roots *roots);

/* Gives `path` absolute and without links. Its last parts need not exist. Fails with BT_TOOL. */
BT_MUST_CHECK bt_status bt_roots_resolve(const bt_roots *roots, const char *path, char **out);
/* A resolved path as a plan should see it: relative to the folder if it is inside. It borrows from `real`. */
const char *bt_roots_shown(const bt_roots *roots, const char *real);

/* open() for a resolved path. It fails if any part has since become a link. */
int bt_open_resolved(const char *real, int flags);
/* Whether `path` is `folder` or lies beneath it, by their text alone. */
bool bt_path_is_within(const char *path, const char *folder);
#endif
