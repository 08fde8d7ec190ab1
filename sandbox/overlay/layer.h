/* An overlay on disk:
 *
 *   FOLDER/format          "bactrian overlay 1"; also the file that is locked
 *   FOLDER/KEY/root        the path of one writable folder; KEY is the start of that path's digest
 *   FOLDER/KEY/upper/      overlayfs's layer of changes to it
 *   FOLDER/KEY/work/       overlayfs's own */
#ifndef BT_SANDBOX_OVERLAY_LAYER_H
#define BT_SANDBOX_OVERLAY_LAYER_H

#include "sandbox/sandbox.h"

#define BT_OVERLAY_FORMAT_FILE "format"

struct bt_overlay {
  char *folder; /* without symbolic links */
};

/* Held until *out is closed. Fails with BT_CONFLICT while a command or another process has the layer. */
BT_MUST_CHECK bt_status bt_overlay_lock(const bt_overlay *overlay, int *out);
/* Gives FOLDER/KEY for `root`, and makes it if it is new. */
BT_MUST_CHECK bt_status bt_overlay_add_root(const bt_overlay *overlay, const char *root, char **out);
/* Removes every change. The caller holds the lock. */
BT_MUST_CHECK bt_status bt_overlay_empty(const bt_overlay *overlay);
#endif
