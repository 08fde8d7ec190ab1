#include "sandbox/protected.h"
#include <linux/magic.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Names are compared without regard to case, since some file systems do the same. */
static const struct {
  const char *parent, *name; /* a NULL parent stands for any */
} protected_names[] = {
    /* Shells */
    {NULL, ".bashrc"},
    {NULL, ".bash_profile"},
    {NULL, ".bash_login"},
    {NULL, ".bash_logout"},
    {NULL, ".profile"},
    {NULL, ".zshrc"},
    {NULL, ".zshenv"},
    {NULL, ".zprofile"},
    {NULL, ".zlogin"},
    /* Tools and editors */
    {NULL, ".gitconfig"},
    {NULL, ".gitmodules"},
    {NULL, ".ripgreprc"},
    {NULL, ".vscode"},
    {NULL, ".idea"},
    /* Agents */
    {NULL, ".mcp.json"},
    {NULL, "AGENTS.md"},
    {NULL, "AGENTS.override.md"},
    {NULL, "CLAUDE.md"},
    {NULL, "CLAUDE.local.md"},
    {NULL, "GEMINI.md"},
    {NULL, ".cursorrules"},
    {NULL, ".clinerules"},
    {NULL, ".windsurfrules"},
    {".claude", "agents"},
    {".claude", "commands"},
    {".claude", "hooks"},
    {".claude", "rules"},
    {".claude", "skills"},
    {".claude", "settings.json"},
    {".claude", "settings.local.json"},
    {".codex", "config.toml"},
    {".cursor", "mcp.json"},
    {".cursor", "rules"},
    {".gemini", "settings.json"},
    {".github", "copilot-instructions.md"},
    {".github", "instructions"},
    /* Ours */
    {NULL, "bactrian.lua"},
    {NULL, "bactrian.lock"},
    {NULL, ".srt-settings.json"},
    {NULL, BT_IGNORE_FILE},
};

/* The first two letters rule out nearly every name, without a call. */
static bool same(const char *left, const char *right) {
  return (left[0] | ' ') == (right[0] | ' ') && (left[1] | ' ') == (right[1] | ' ') &&
         strcasecmp(left, right) == 0;
}

static bool name_is_protected(const char *parent, const char *name, bool is_link) {
  for (size_t i = 0; i < BT_COUNT(protected_names); i++) {
    const char *needed = protected_names[i].parent;
    if (same(protected_names[i].name, name) && (!needed || strcasecmp(needed, parent) == 0)) return true;
    /* A link could lead to a folder that has the protected name inside, under any other parent. */
    if (is_link && needed && same(needed, name)) return true;
  }
  return false;
}

static bool finds_in_repository(const char *name, bool allow_config, bt_finding *out) {
  if (same("hooks", name))
    *out = BT_FOUND_GIT_HOOKS;
  else if (same("commondir", name))
    *out = BT_FOUND_GIT_COMMON;
  else if (!allow_config && (same("config", name) || same("config.worktree", name)))
    *out = BT_FOUND_GIT_CONFIG;
  else
    return false;
  return true;
}

bool bt_path_is_protected(const char *path, bool allow_git_config) {
  const char *name = bt_path_name(path);
  if (!*name) return false;
  char folder[PATH_MAX] = "";
  if (name > path && name - path < PATH_MAX) memcpy(folder, path, (size_t)(name - path - 1));
  const char *parent = bt_path_name(folder);
  bt_finding finding;
  return name_is_protected(parent, name, false) ||
         (strcasecmp(parent, ".git") == 0 && finds_in_repository(name, allow_git_config, &finding));
}

/* Git knows a repository by what it holds, so bare ones, submodules' and worktrees' are found that way. */
static bool is_repository(const char *name, const bt_listing *listing) {
  bool objects = false, references = false, head = false, common = false;
  BT_EACH_ENTRY(entry, listing) {
    objects |= same("objects", entry->d_name);
    references |= same("refs", entry->d_name);
    head |= same("HEAD", entry->d_name);
    common |= same("commondir", entry->d_name);
  }
  return strcasecmp(name, ".git") == 0 || (objects && references) || (head && common);
}

typedef struct {
  const bt_protected_search *search;
  size_t names;
  dev_t dependable; /* the root's file system, if its times and link counts can be relied on; or 0 */
  bt_buffer path;
  bt_listing listings[BT_TREE_MAX_DEPTH + 1];
} walk;

static bool classify(const walk *state, const char *parent, bool repository, const struct dirent64 *entry,
                     bt_finding *out) {
  const char *name = entry->d_name;
  if (repository && finds_in_repository(name, state->search->allow_git_config, out)) return true;
  if (entry->d_type != DT_DIR && same(".git", name)) {
    *out = entry->d_type == DT_LNK ? BT_FOUND_GIT_LINK : BT_FOUND_GIT_FILE;
    return true;
  }
  *out = BT_FOUND_PROTECTED;
  return name_is_protected(parent, name, entry->d_type == DT_LNK);
}

static bt_status search_folder(walk *state, int folder, const char *name, int depth);

/* Making or renaming an entry, and renaming the folder itself, each set a time that no process can set back.
 */
static bool is_untouched_leaf(const walk *state, int parent, const char *name) {
  struct stat facts;
  return state->dependable && fstatat(parent, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
         facts.st_dev == state->dependable && facts.st_nlink == 2 &&
         facts.st_ctime < state->search->only_since;
}

static dev_t dependable_device(int folder) {
  struct statfs system;
  struct stat facts;
  if (fstatfs(folder, &system) != 0 || fstat(folder, &facts) != 0) return 0;
  return system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC || system.f_type == TMPFS_MAGIC
             ? facts.st_dev
             : 0;
}

static bt_status descend(walk *state, int parent, const char *name, int depth) {
  const bt_protected_search *search = state->search;
  if (depth > BT_TREE_MAX_DEPTH || state->path.length > PATH_MAX - 2 * (NAME_MAX + 2))
    return search->found(search->context, parent, name, state->path.bytes, BT_FOUND_UNSEARCHABLE);
  if (is_untouched_leaf(state, parent, name)) return BT_OK;
  int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  BT_AUTO_FD int folder = openat(parent, name, flags);
  if (folder < 0 && errno == EACCES && search->unlock) {
    if (faccessat(parent, ".", X_OK, AT_EACCESS) != 0) bt_folder_unlock(parent, "");
    bt_folder_unlock(parent, name);
    folder = openat(parent, name, flags);
  }
  if (folder >= 0) return search_folder(state, folder, name, depth);
  if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return BT_OK; /* it has just been changed */
  if (errno != EACCES && errno != EPERM) return bt_fail_errno(BT_TOOL, "cannot search %s", state->path.bytes);
  /* Another user's folder that we may not even enter is closed to the command too. */
  struct stat facts;
  if (fstatat(parent, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 && facts.st_uid != geteuid() &&
      faccessat(parent, name, X_OK, AT_EACCESS) != 0)
    return BT_OK;
  return search->found(search->context, parent, name, state->path.bytes, BT_FOUND_UNSEARCHABLE);
}

static bt_status visit(walk *state, int folder, const struct dirent64 *entry, const bt_finding *finding,
                       int depth) {
  const bt_protected_search *search = state->search;
  BT_TRY(bt_buffer_check(&state->path));
  const char *path = state->path.bytes;
  bool matches = search->matches && search->matches(search->context, path);
  if (!finding && !matches && entry->d_type != DT_DIR) return BT_OK;
  if (search->skips(search->context, path)) return BT_OK;
  if (!finding && !matches) return descend(state, folder, entry->d_name, depth + 1);
  return search->found(search->context, folder, entry->d_name, path, matches ? BT_FOUND_PROTECTED : *finding);
}

static bt_status search_folder(walk *state, int folder, const char *name, int depth) {
  bt_listing *listing = &state->listings[depth];
  if (!bt_listing_read(listing, folder))
    return errno == ENOENT ? BT_OK : bt_fail_errno(BT_TOOL, "cannot search %s", state->path.bytes);
  bool repository = is_repository(name, listing);
  BT_EACH_ENTRY(entry, listing) {
    if (state->search->most_names && ++state->names > state->search->most_names)
      return bt_fail(BT_TOOL, "it holds more than %zu names, too many to search for protected paths",
                     state->search->most_names);
    bt_finding finding;
    bool found = classify(state, name, repository, entry, &finding);
    if (!found && entry->d_type != DT_DIR && !state->search->matches) continue;
    size_t before = bt_path_push(&state->path, entry->d_name);
    BT_TRY(visit(state, folder, entry, found ? &finding : NULL, depth));
    bt_buffer_truncate(&state->path, before);
  }
  return BT_OK;
}

static void walk_free(walk *state) {
  bt_buffer_free(&state->path);
  for (size_t i = 0; i < BT_COUNT(state->listings); i++) bt_listing_free(&state->listings[i]);
}

bt_status bt_protected_find(const bt_protected_search *search, int descriptor, const char *root) {
  BT_AUTO_FD int folder = bt_open_exact(descriptor, "", O_RDONLY | O_DIRECTORY);
  if (folder < 0 && errno == EACCES && search->unlock && bt_folder_unlock(descriptor, ""))
    folder = bt_open_exact(descriptor, "", O_RDONLY | O_DIRECTORY);
  if (folder < 0) return errno == ENOTDIR ? BT_OK : bt_fail_errno(BT_TOOL, "cannot search %s", root);
  BT_AUTO(walk_free) walk state = {.search = search};
  /* What `matches` depends on a folder's whole path, which changes when any parent is renamed. */
  if (search->only_since && !search->matches) state.dependable = dependable_device(folder);
  bt_buffer_text(&state.path, root);
  BT_TRY(bt_buffer_check(&state.path));
  return search_folder(&state, folder, bt_path_name(root), 0);
}
