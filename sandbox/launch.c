#include "sandbox/launch.h"
#include "sandbox/tree.h"
#include <stdio.h>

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
