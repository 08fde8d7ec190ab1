/* Makes an overlay's changes on the host. No link is followed, and each file is replaced in one step. */
#include "sandbox/overlay/changes.h"
#include "sandbox/tree.h"
#include <stdio.h>
#include <sys/sendfile.h>

static int open_parent(const char *path) {
  char parent[PATH_MAX];
  snprintf(parent, sizeof parent, "%.*s", (int)(bt_path_name(path) - path), path);
  return bt_open_exact(AT_FDCWD, parent, O_PATH | O_DIRECTORY);
}

static bool copy_file(const bt_overlay_change *change, int folder, const char *name) {
  BT_AUTO_FD int source = bt_open_exact(AT_FDCWD, change->layer_path, O_RDONLY);
  struct stat facts;
  if (source < 0 || fstat(source, &facts) != 0) return false;
  BT_AUTO_FD int copy = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  ssize_t count = -1;
  while (copy >= 0 && (count = sendfile(copy, source, NULL, 1 << 30)) > 0) continue;
  if (count < 0 || (fchown(copy, facts.st_uid, facts.st_gid) != 0 && errno != EPERM && errno != EINVAL))
    return false;
  return fchmod(copy, change->after.mode & ACCESSPERMS) == 0 &&
         futimens(copy, (struct timespec[]){facts.st_atim, facts.st_mtim}) == 0;
}

static bool copy_link(const bt_overlay_change *change, int folder, const char *name) {
  char target[PATH_MAX];
  ssize_t length = readlink(change->layer_path, target, sizeof target - 1);
  if (length < 0) return false;
  target[length] = '\0';
  return symlinkat(target, folder, name) == 0;
}

static bool make_change(const bt_overlay_change *change, int folder, const char *spare) {
  const char *name = bt_path_name(change->path);
  if (!change->after.mode)
    return unlinkat(folder, name, S_ISDIR(change->before.mode) ? AT_REMOVEDIR : 0) == 0;
  if (S_ISDIR(change->after.mode)) return change->before.mode || mkdirat(folder, name, 0700) == 0;
  if ((S_ISLNK(change->after.mode) ? copy_link : copy_file)(change, folder, spare) &&
      renameat(folder, spare, folder, name) == 0)
    return true;
  int cause = errno;
  unlinkat(folder, spare, 0);
  errno = cause;
  return false;
}

static bool set_folder_mode(int folder, mode_t mode) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", folder);
  return chmod(path, mode) == 0;
}

/* The command may have opened a read-only folder, changed what is in it, and closed it again. */
static bool make_change_anywhere(const bt_overlay_change *change, const char *spare) {
  BT_AUTO_FD int folder = open_parent(change->path);
  struct stat facts;
  if (folder < 0 || fstat(folder, &facts) != 0) return false;
  if (make_change(change, folder, spare)) return true;
  if (errno != EACCES || !bt_folder_unlock(folder, "")) return false;
  bool made = make_change(change, folder, spare);
  return set_folder_mode(folder, facts.st_mode & ALLPERMS) && made;
}

static bool finish_folder(const bt_overlay_change *change) {
  BT_AUTO_FD int folder = bt_open_exact(AT_FDCWD, change->path, O_PATH | O_DIRECTORY);
  struct stat facts;
  return folder >= 0 && fstat(folder, &facts) == 0 &&
         set_folder_mode(folder, (facts.st_mode & (S_ISGID | S_ISVTX)) | (change->after.mode & ACCESSPERMS));
}

static bt_status stopped_at(const bt_overlay_change *change) {
  return bt_fail_errno(BT_TOOL, "the overlay was applied only in part, and is kept: cannot change %s",
                       change->path);
}

bt_status bt_overlay_apply(bt_overlay *overlay, const char *digest) {
  BT_AUTO_FD int lock = -1;
  BT_AUTO(bt_changes_free) bt_changes changes = {0};
  BT_TRY(bt_overlay_lock(overlay, &lock));
  BT_TRY(bt_changes_find(overlay, &changes));
  if (!digest || strcmp(digest, changes.digest) != 0)
    return bt_fail(BT_CONFLICT, "the overlay, or a file that it changes, is no longer as the diff showed it");

  char spare[32] = ".bactrian-";
  BT_TRY(bt_random_hex(spare + strlen(spare), 17));
  for (size_t i = 0; i < changes.count; i++)
    if (!make_change_anywhere(&changes.items[i], spare)) return stopped_at(&changes.items[i]);
  for (size_t i = changes.count; i-- > 0;)
    if (S_ISDIR(changes.items[i].after.mode) && !finish_folder(&changes.items[i]))
      return stopped_at(&changes.items[i]);
  return bt_overlay_empty(overlay);
}
