#include "tools/builtin/roots.h"

#include "base/system.h"
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MAX_TRIES 64 /* the kernel gives up on ".." whenever anything on the host is being renamed */

static int open_with(int folder, const char *path, int flags, uint64_t resolve) {
  struct open_how how = {.flags = (uint64_t)(flags | O_CLOEXEC), .resolve = resolve};
  int file = -1;
  for (int tries = 0; tries < MAX_TRIES; tries++) {
    file = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    if (file >= 0 || errno != EAGAIN) break;
  }
  return file;
}

int bt_open_resolved(const char *real, int flags) {
  return open_with(AT_FDCWD, real, flags, RESOLVE_NO_SYMLINKS);
}

bool bt_path_is_within(const char *path, const char *folder) {
  size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

/* Absolute, and without "." or empty parts. ".." stays, since only the kernel knows where it leads. */
static bt_status spell(const char *folder, const char *path, char **out) {
  BT_AUTO_FREE char *absolute = NULL;
  bt_buffer plain = {0};
  char *rest;
  BT_TRY(bt_path_resolve(folder, path, &absolute));
  for (const char *part = strtok_r(absolute, "/", &rest); part; part = strtok_r(NULL, "/", &rest))
    if (strcmp(part, ".") != 0) bt_buffer_format(&plain, "/%s", part);
  if (plain.length == 0) bt_buffer_char(&plain, '/');
  return bt_buffer_take(&plain, out);
}

static bt_status add_root(bt_roots *roots, const char *path) {
  BT_AUTO_FREE char *written = NULL;
  struct stat about;
  BT_TRY(spell(roots->folder, path, &written));
  BT_AUTO_FREE char *real = realpath(written, NULL);
  if (!real || stat(real, &about) != 0) return bt_fail_errno(BT_CONFIG, "the folder %s", written);
  if (!S_ISDIR(about.st_mode)) return bt_fail(BT_CONFIG, "%s is not a folder", written);
  BT_TRY(bt_json_append(roots->written, json_string_nocheck(written)));
  return bt_json_append(roots->real, json_string_nocheck(real));
}

bt_status bt_roots_make(const char *folder, const json_t *paths, bt_roots *roots) {
  *roots = (bt_roots){realpath(folder, NULL), json_array(), json_array()};
  if (!roots->folder) return bt_fail_errno(BT_CONFIG, "the folder %s", folder);
  for (bt_walk path = {.list = paths}; bt_walk_next(&path);)
    BT_TRY(add_root(roots, json_string_value(path.value)));
  return BT_OK;
}

void bt_roots_free(bt_roots *roots) {
  free(roots->folder);
  json_decref(roots->written);
  json_decref(roots->real);
}

const char *bt_roots_shown(const bt_roots *roots, const char *real) {
  if (strcmp(roots->folder, "/") == 0 || !bt_path_is_within(real, roots->folder)) return real;
  return real[strlen(roots->folder)] ? real + strlen(roots->folder) + 1 : ".";
}

static bt_status explain(const char *path) {
  if (errno == EXDEV)
    return bt_with_code(
        bt_fail(BT_TOOL, "%s leads outside the configured roots, or through an absolute link", path),
        "forbidden");
  if (errno == ENOSYS) return bt_fail(BT_TOOL, "the `files` tools need openat2, from Linux 5.6");
  return bt_fail_errno(BT_TOOL, "%s", path);
}

/* Opens as much of `rest` as exists, and gives the length of that part. */
static int open_existing(int root, char *rest, size_t *length) {
  for (*length = strlen(rest);;) {
    char kept = rest[*length];
    rest[*length] = 0;
    int file = open_with(root, *length ? rest : ".", O_PATH, RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS);
    rest[*length] = kept;
    if (file >= 0 || errno != ENOENT || *length == 0) return file;
    const char *slash = memrchr(rest, '/', *length);
    *length = slash ? (size_t)(slash - rest) : 0;
  }
}

static bt_status resolve_beneath(const char *root_path, char *rest, const char *path, char **out) {
  char link[32], existing[PATH_MAX];
  size_t length = 0;
  BT_AUTO_FD int root = bt_open_resolved(root_path, O_PATH | O_DIRECTORY);
  BT_AUTO_FD int file = root < 0 ? -1 : open_existing(root, rest, &length);
  if (file < 0) return explain(path);
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  ssize_t count = readlink(link, existing, sizeof existing);
  if (count < 0 || (size_t)count == sizeof existing) return bt_fail(BT_TOOL, "%s cannot be resolved", path);
  existing[count] = 0;
  if (!bt_path_is_within(existing, root_path)) return bt_fail(BT_TOOL, "%s was moved out of its root", path);

  const char *missing = rest + length + (rest[length] == '/');
  for (const char *dots = missing; (dots = strstr(dots, "..")); dots++)
    if ((dots == missing || dots[-1] == '/') && (dots[2] == '/' || !dots[2]))
      return bt_fail(BT_TOOL, "%s goes back out of a folder that does not exist", path);
  return bt_format(out, "%s%s%s", existing, *missing && count > 1 ? "/" : "", missing);
}

bt_status bt_roots_resolve(const bt_roots *roots, const char *path, char **out) {
  BT_AUTO_FREE char *absolute = NULL;
  if (strlen(path) >= PATH_MAX) return bt_fail(BT_TOOL, "a path is at most %d bytes", PATH_MAX - 1);
  BT_TRY(bt_as_kind(spell(roots->folder, path, &absolute), BT_TOOL));
  /* The longest spelling wins, so that the root ../notes is not taken for a way out of the root "." */
  const char *root = NULL;
  size_t matched = 0;
  for (bt_walk real = {.list = roots->real}; bt_walk_next(&real);) {
    const char *spellings[] = {json_string_value(real.value),
                               json_string_value(json_array_get(roots->written, real.index))};
    for (size_t i = 0; i < BT_COUNT(spellings); i++) {
      if (!bt_path_is_within(absolute, spellings[i]) || strlen(spellings[i]) <= matched) continue;
      root = json_string_value(real.value);
      matched = strlen(spellings[i]);
    }
  }
  if (!root) return bt_with_code(bt_fail(BT_TOOL, "%s is outside the configured roots", path), "forbidden");
  return resolve_beneath(root, absolute + matched + (absolute[matched] == '/'), path, out);
}
