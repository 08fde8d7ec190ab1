#include "sandbox/resolve.h"
#include <stdio.h>
#include <sys/stat.h>

#define MAX_LINKS 40 /* the kernel's own limit */

static void go_up(char *path) {
  char *slash = strrchr(path, '/');
  slash[slash == path] = '\0';
}

/* Moves the first name of `rest` to the end of `path`. False for ".", and for "..", which takes one off. */
static bool advance(bt_resolved *at) {
  size_t length = strcspn(at->rest, "/"), end = strlen(at->path);
  bool is_dots = length <= 2 && strspn(at->rest, ".") == length;
  if (is_dots && length == 2) go_up(at->path);
  if (!is_dots) snprintf(at->path + end, PATH_MAX - end, "%s%.*s", end > 1 ? "/" : "", (int)length, at->rest);
  length += strspn(at->rest + length, "/");
  memmove(at->rest, at->rest + length, strlen(at->rest + length) + 1);
  return !is_dots;
}

static bt_status too_long(const char *path) {
  return bt_fail(BT_TOOL, "the path %.100s... is too long", path);
}

static bt_status follow_link(bt_resolved *at, bt_path_step *step, void *context) {
  char target[PATH_MAX];
  ssize_t length = readlink(at->path, target, sizeof target - 1);
  if (length < 0) return bt_fail_errno(BT_TOOL, "cannot read the link %s", at->path);
  target[length] = '\0';
  if (step) BT_TRY(step(context, at->path, target, !at->rest[0]));
  if ((size_t)length + 1 + strlen(at->rest) >= PATH_MAX) return too_long(at->path);
  go_up(at->path);
  if (target[0] == '/') at->path[1] = '\0';
  target[length] = '/';
  memcpy(target + length + 1, at->rest, strlen(at->rest) + 1);
  memcpy(at->rest, target, strlen(target) + 1);
  return BT_OK;
}

static bt_status stop_short(bt_resolved *at) {
  if (errno == ENOENT) {
    at->outcome = BT_PATH_MISSING;
  } else if (errno == EACCES || errno == EPERM) {
    go_up(at->path);
    at->outcome = BT_PATH_LOCKED;
  } else if (errno == ENOTDIR || errno == ENAMETOOLONG) {
    at->outcome = BT_PATH_BROKEN;
  } else {
    return bt_fail_errno(BT_TOOL, "cannot look at %s", at->path);
  }
  return BT_OK;
}

bt_status bt_resolve(const char *path, bt_path_step *step, void *context, bt_resolved *out) {
  out->outcome = BT_PATH_EXISTS;
  out->is_folder = true;
  memcpy(out->path, "/", 2);
  if (snprintf(out->rest, PATH_MAX, "%s", path) >= PATH_MAX) return too_long(path);
  for (int links = 0; out->rest[0];) {
    if (strlen(out->path) + 1 + strcspn(out->rest, "/") >= PATH_MAX) return too_long(path);
    if (!advance(out)) continue;
    struct stat facts;
    if (lstat(out->path, &facts) != 0) return stop_short(out);
    out->is_folder = S_ISDIR(facts.st_mode) || S_ISLNK(facts.st_mode);
    if (!S_ISLNK(facts.st_mode)) {
      if (step) BT_TRY(step(context, out->path, NULL, !out->rest[0]));
    } else if (++links <= MAX_LINKS) {
      BT_TRY(follow_link(out, step, context));
    } else {
      out->outcome = BT_PATH_BROKEN;
      break;
    }
  }
  return BT_OK;
}
