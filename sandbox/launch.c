#include "sandbox/launch.h"
#include "sandbox/tree.h"
#include <stdio.h>

bool bt_entry_is_mount(bt_entry_tag tag) {
  switch (tag) {
  case BT_MOUNT_SHOW:
  case BT_MOUNT_PROTECT:
  case BT_MOUNT_WRITABLE:
  case BT_MOUNT_RUNTIME:
  case BT_MOUNT_CACHE:
  case BT_MOUNT_HIDE:
  case BT_MOUNT_SCRATCH:
  case BT_MOUNT_DEVICE:
  case BT_MOUNT_PROC:
  case BT_MOUNT_TERMINALS:
  case BT_MOUNT_TEXT:
  case BT_MOUNT_BYTES:
  case BT_MOUNT_LINK:
  case BT_MOUNT_FOLDER: return true;
  default: return false;
  }
}

static int compare_with_entry(const void *path, const void *entry) {
  return bt_path_compare(path, ((const bt_entry *)entry)->text);
}

const bt_entry *bt_mount_at(const bt_entry *mounts, size_t count, const char *path) {
  return count ? bsearch(path, mounts, count, sizeof *mounts, compare_with_entry) : NULL;
}

const bt_entry *bt_mount_of(const bt_entry *mounts, size_t count, const char *path) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s", path);
  for (char *slash = folder + strlen(folder); slash && slash > folder; slash = strrchr(folder, '/')) {
    *slash = '\0';
    const bt_entry *mount = bt_mount_at(mounts, count, folder);
    if (mount && mount->tag != BT_MOUNT_FOLDER) return mount;
  }
  return bt_mount_at(mounts, count, "/");
}
