/* What an overlay would change, found by comparing its layer with the files beneath. */
#ifndef BT_SANDBOX_OVERLAY_CHANGES_H
#define BT_SANDBOX_OVERLAY_CHANGES_H

#include "sandbox/overlay/layer.h"
#include <sys/stat.h>

/* A command decides how much there is to compare, and a sparse file costs it nothing. */
#define BT_OVERLAY_MAX_CHANGES 500000
#define BT_OVERLAY_MAX_BYTES ((uint64_t)8 << 30)

typedef struct {
  mode_t mode; /* the type and the permissions, without set-ID bits; 0 where there is nothing */
  off_t size;
  unsigned char hash[32]; /* of a file's bytes or a link's target */
} bt_node;

/* `before` and `after` are never a folder and something else: that is a removal and then an addition. */
typedef struct {
  char *path;       /* where it applies */
  char *layer_path; /* where the new version is */
  bt_node before, after;
} bt_overlay_change;

/* In an order in which they can be made: a folder is added before its contents, and removed after them. */
typedef struct {
  bt_overlay_change *items;
  size_t count;
  char digest[BT_DIGEST_SIZE];
} bt_changes;

/* The caller holds the overlay's lock, and frees *out either way. */
BT_MUST_CHECK bt_status bt_changes_find(const bt_overlay *overlay, bt_changes *out);
void bt_changes_free(bt_changes *changes);
#endif
