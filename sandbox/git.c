/* Where a repository's own files lead to other paths. */
#include "sandbox/file_rules.h"
#include "sandbox/git_config.h"
#include "sandbox/references.h"
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

/* Reads the path that follows `label` in a one-line file, and resolves it from the file's folder. */
static bool read_pointer(const char *folder, const char *name, const char *label, char out[PATH_MAX]) {
  char path[PATH_MAX], text[PATH_MAX];
  if (!bt_path_join(path, folder, name) || !bt_read_small(AT_FDCWD, path, text, sizeof text) ||
      strncmp(text, label, strlen(label)) != 0)
    return false;
  text[strcspn(text, "\r\n")] = '\0';
  const char *target = text + strlen(label);
  return bt_path_join(path, target[0] == '/' ? "" : folder, target) && realpath(path, out);
}

static bool holds(const char *folder, const char *name, mode_t type, char path[PATH_MAX]) {
  struct stat facts;
  return bt_path_join(path, folder, name) && lstat(path, &facts) == 0 && (facts.st_mode & S_IFMT) == type;
}

/* A command could have written the worktree's .git file, so that alone proves nothing. The repository,
 * which lies outside, must name the worktree in return. */
bt_status bt_git_allow_worktree(bt_file_view *view, const char *root) {
  char own[PATH_MAX], path[PATH_MAX], named[PATH_MAX];
  if (!read_pointer(root, ".git", "gitdir: ", own) || bt_path_beneath(root, own) ||
      !read_pointer(own, "gitdir", "", named) || !bt_path_join(path, root, ".git") ||
      strcmp(named, path) != 0)
    return BT_OK;
  BT_AUTO_FREE char *common = strdup(own);
  if (!common) return bt_out_of_memory();
  *strrchr(common, '/') = '\0';
  if (strcmp(bt_path_name(common), "worktrees") != 0) return BT_OK;
  *strrchr(common, '/') = '\0';
  if (!holds(common, "HEAD", S_IFREG, path) || !holds(common, "objects", S_IFDIR, path)) return BT_OK;

  /* Git makes lock files all over the repository, so it is writable as one inside the folder would be, but
   * for what is the main worktree's alone. */
  static const char *const not_shared[] = {"HEAD", "index"};
  BT_TRY(bt_view_mark(view, common, BT_ALLOW_WRITE, BT_ENTRY_NONE, NULL));
  for (size_t i = 0; i < BT_COUNT(not_shared); i++)
    if (holds(common, not_shared[i], S_IFREG, path)) BT_TRY(bt_view_deny(view, path, BT_DENY_WRITE, NULL));
  if (holds(common, "worktrees", S_IFDIR, path)) BT_TRY(bt_view_deny(view, path, BT_GUARD, NULL));
  return bt_view_mark(view, own, BT_ALLOW_WRITE | BT_UNGUARD, BT_ENTRY_NONE, NULL);
}

/* Git forgets a worktree even if it could not remove the files, or cannot see them. */
bt_status bt_git_keep_distant_worktree(bt_file_view *view, const char *own) {
  static const char *const needed[] = {"HEAD", "index", "gitdir", "commondir"};
  char named[PATH_MAX], path[PATH_MAX];
  if (!read_pointer(own, "gitdir", "", named)) return BT_OK;
  bt_path_folder(path, named);
  const bt_entry *mount = bt_mount_of(view->entries, view->mount_count, path);
  if (mount && mount->tag == BT_MOUNT_WRITABLE) return BT_OK;
  for (size_t i = 0; i < BT_COUNT(needed); i++)
    if (holds(own, needed[i], S_IFREG, path)) BT_TRY(bt_view_deny(view, path, BT_GUARD, NULL));
  return BT_OK;
}

static bt_status add_commit(void *commits, bt_span commit, int folder, const char *path) {
  (void)folder, (void)path;
  bool added = json_object_setn_nocheck(commits, commit.bytes, commit.length, json_true()) == 0;
  return added ? BT_OK : bt_out_of_memory();
}

bt_status bt_git_list_commits(const char *repository, json_t *commits) {
  BT_AUTO_FD int folder = bt_open_exact(AT_FDCWD, repository, O_PATH | O_DIRECTORY);
  return folder < 0 ? BT_OK : bt_references_list(folder, repository, add_commit, commits);
}

/* The value on `line`, if that sets `key`. */
static const char *value_of(const char *line, const char *key, char value[PATH_MAX]) {
  if (strncasecmp(line, key, strlen(key)) != 0) return NULL;
  const char *equals = line + strlen(key) + strspn(line + strlen(key), " \t");
  return *equals == '=' && bt_git_value_read(equals + 1, value) && *value ? value : NULL;
}

static bt_status protect(bt_file_view *view, const char *repository, const char *folder, const char *name) {
  BT_AUTO_FREE char *path = NULL;
  if (!name || !bt_succeeded(bt_path_resolve(folder, name, &path))) return BT_OK;
  return bt_view_protect(view, path, BT_GUARD, repository);
}

bt_status bt_git_protect_named(bt_file_view *view, const char *path) {
  enum { MAX_CONFIG_BYTES = 1 << 20 };
  BT_AUTO_FREE char *text = malloc(MAX_CONFIG_BYTES);
  BT_AUTO_FREE char *repository = strndup(path, (size_t)(bt_path_name(path) - path - 1));
  if (!text || !repository) return bt_out_of_memory();
  if (!bt_read_small(AT_FDCWD, path, text, MAX_CONFIG_BYTES)) return BT_OK;
  char work_tree[PATH_MAX], value[PATH_MAX], *rest = NULL;
  snprintf(work_tree, sizeof work_tree, "%s%s", repository,
           strcmp(bt_path_name(repository), ".git") == 0 ? "/.." : "");
  bool including = false;
  for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
    line += strspn(line, " \t");
    if (*line == '[') including = strncasecmp(line, "[include", strlen("[include")) == 0;
    if (including)
      BT_TRY(protect(view, repository, repository, value_of(line, "path", value)));
    else
      BT_TRY(protect(view, repository, work_tree, value_of(line, "hooksPath", value)));
  }
  return BT_OK;
}
