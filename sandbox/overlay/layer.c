#include "sandbox/overlay/layer.h"
#include "sandbox/tree.h"
#include <sys/file.h>
#include <sys/stat.h>

#define FORMAT "bactrian overlay 1\n"
#define KEY_LENGTH 24
/* A process that another thread is starting holds a copy of every descriptor, a lock's too, until its exec.
 */
#define LOCK_PATIENCE_MS 500

/* Dropping an overlay removes its folder, so one that holds anything else is never taken for one. */
static bt_status claim(const char *path) {
  BT_AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder))
    return bt_fail_errno(BT_USAGE, "cannot read %s", path);
  char text[PATH_MAX];
  if (!bt_listing_next(&listing, NULL) && bt_path_join(text, path, BT_OVERLAY_FORMAT_FILE))
    return bt_file_replace(text, bt_span_of(FORMAT), 0600);
  if (!bt_read_small(folder, BT_OVERLAY_FORMAT_FILE, text, sizeof text) || strcmp(text, FORMAT) != 0)
    return bt_fail(BT_USAGE, "%s is neither empty nor an overlay that this version can read", path);
  return BT_OK;
}

bt_status bt_overlay_open(const char *folder, bt_overlay **out) {
  *out = NULL;
  BT_TRY(bt_folder_make(folder));
  BT_AUTO_FREE char *path = realpath(folder, NULL);
  if (!path) return bt_fail_errno(BT_USAGE, "cannot find %s", folder);
  BT_TRY(claim(path));
  if (!(*out = malloc(sizeof **out))) return bt_out_of_memory();
  (*out)->folder = bt_steal(&path);
  return BT_OK;
}

void bt_overlay_free(bt_overlay *overlay) {
  if (overlay) free(overlay->folder);
  free(overlay);
}

bt_status bt_overlay_lock(const bt_overlay *overlay, int *out) {
  char path[PATH_MAX];
  BT_AUTO_FD int file =
      bt_path_join(path, overlay->folder, BT_OVERLAY_FORMAT_FILE) ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return bt_fail_errno(BT_CONFLICT, "cannot open the overlay %s", overlay->folder);
  for (int waited = 0; flock(file, LOCK_EX | LOCK_NB) != 0; waited++) {
    if (errno != EWOULDBLOCK || waited == LOCK_PATIENCE_MS)
      return bt_fail(BT_CONFLICT, "the overlay %s is in use", overlay->folder);
    usleep(1000);
  }
  *out = bt_steal_fd(&file);
  return BT_OK;
}

bt_status bt_overlay_add_root(const bt_overlay *overlay, const char *root, char **out) {
  char key[BT_DIGEST_SIZE], path[PATH_MAX];
  bt_digest(bt_span_of(root), key);
  BT_TRY(bt_format(out, "%s/%.*s", overlay->folder, KEY_LENGTH, key));
  if (bt_path_join(path, *out, "root") && access(path, F_OK) == 0) return BT_OK;
  BT_TRY(bt_folder_make(*out));
  BT_AUTO_FD int folder = open(*out, O_PATH | O_DIRECTORY | O_CLOEXEC);
  struct stat facts; /* the upper folder's mode is the one that the command sees */
  if (stat(root, &facts) != 0 || (mkdirat(folder, "work", 0700) != 0 && errno != EEXIST) ||
      (mkdirat(folder, "upper", 0700) != 0 && errno != EEXIST) ||
      fchmodat(folder, "upper", facts.st_mode & ACCESSPERMS, 0) != 0)
    return bt_fail_errno(BT_TOOL, "cannot make a layer for %s in %s", root, overlay->folder);
  return bt_file_replace(path, bt_span_of(root), 0600);
}

bt_status bt_overlay_empty(const bt_overlay *overlay) {
  BT_AUTO_FD int folder = open(overlay->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder))
    return bt_fail_errno(BT_TOOL, "cannot read %s", overlay->folder);
  BT_EACH_ENTRY(entry, &listing) {
    if (entry->d_type == DT_DIR && !bt_tree_remove(folder, entry->d_name))
      return bt_fail_errno(BT_TOOL, "cannot empty the overlay %s", overlay->folder);
  }
  return BT_OK;
}

bt_status bt_overlay_drop(bt_overlay *overlay) {
  if (access(overlay->folder, F_OK) != 0 && errno == ENOENT) return BT_OK;
  BT_AUTO_FD int lock = -1;
  BT_TRY(bt_overlay_lock(overlay, &lock));
  if (bt_tree_remove(AT_FDCWD, overlay->folder)) return BT_OK;
  return bt_fail_errno(BT_TOOL, "cannot remove the overlay %s", overlay->folder);
}
