#include "sandbox/protected.h"
#include <pthread.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

/* Names are compared without regard to case, since some file systems do the same. */
typedef struct {
  const char *parent, *name; /* a NULL parent stands for any */
} known_name;

static const known_name protected_names[] = {
    /* Shells */
    {NULL, ".bashrc"},
    {NULL, ".bash_profile"},
    {NULL, ".bash_login"},
    {NULL, ".bash_logout"},
    {NULL, ".bash_aliases"},
    {NULL, ".profile"},
    {NULL, ".kshrc"},
    {NULL, ".cshrc"},
    {NULL, ".tcshrc"},
    {NULL, ".zshrc"},
    {NULL, ".zshenv"},
    {NULL, ".zprofile"},
    {NULL, ".zlogin"},
    {NULL, ".zlogout"},
    {NULL, ".envrc"},
    /* What the usual managers of git's hooks run */
    {".husky", "applypatch-msg"},
    {".husky", "commit-msg"},
    {".husky", "post-applypatch"},
    {".husky", "post-checkout"},
    {".husky", "post-commit"},
    {".husky", "post-merge"},
    {".husky", "post-rewrite"},
    {".husky", "pre-applypatch"},
    {".husky", "pre-auto-gc"},
    {".husky", "pre-commit"},
    {".husky", "pre-merge-commit"},
    {".husky", "pre-push"},
    {".husky", "pre-rebase"},
    {".husky", "prepare-commit-msg"},
    {NULL, ".pre-commit-config.yaml"},
    {NULL, "lefthook.yml"},
    {NULL, ".lefthook.yml"},
    {NULL, "lefthook-local.yml"},
    {NULL, ".lefthook-local.yml"},
    /* Tools and editors */
    {NULL, ".gitconfig"},
    {NULL, ".gitmodules"},
    {NULL, ".ripgreprc"},
    {NULL, ".vscode"},
    {NULL, ".idea"},
    {NULL, ".zed"},
    {NULL, ".devcontainer"},
    {NULL, ".devcontainer.json"},
    {NULL, ".vimrc"},
    {NULL, ".exrc"},
    {NULL, ".nvimrc"},
    {NULL, ".nvim.lua"},
    {NULL, ".emacs"},
    {NULL, ".dir-locals.el"},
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
    {".cursor", "hooks.json"},
    {".cursor", "mcp.json"},
    {".cursor", "rules"},
    {".gemini", "settings.json"},
    {".github", "copilot-instructions.md"},
    {".github", "instructions"},
};

static const char *const our_names[] = {"bactrian.lua", "bactrian.lock", ".srt-settings.json",
                                        BT_IGNORE_FILE};

static const char *const git_names[] = {".git",  "HEAD",   "objects",         "refs",
                                        "hooks", "config", "config.worktree", "commondir"};

/* Folders of packages that a package manager fills. A package ships whatever its author had lying about, and
 * nobody opens one as a project. Repositories in them stay protected, since git may look into those.
 * The last two hold branches, which may have any name. */
static const known_name dependency_folders[] = {
    {NULL, "node_modules"},  {NULL, "bower_components"},
    {NULL, "site-packages"}, {NULL, "dist-packages"},
    {NULL, "vendor"},        {NULL, ".cache"},
    {NULL, ".npm"},          {NULL, ".pnpm-store"},
    {NULL, "archive-v0"},    {".yarn", "unplugged"},
    {"pkg", "mod"},          {"registry", "src"},
    {"git", "checkouts"},    {".m2", "repository"},
    {".gradle", "caches"},   {"bactrian", "caches"},
    {NULL, "Pods"},          {NULL, "_deps"},
    {".build", "checkouts"}, {".terraform", "modules"},
    {".git", "refs"},        {".git", "logs"},
};

/* The first two letters rule out nearly every name, without a call. */
static bool same(const char *left, const char *right) {
  return (left[0] | ' ') == (right[0] | ' ') && (left[1] | ' ') == (right[1] | ' ') &&
         strcasecmp(left, right) == 0;
}

static bool is_among(const char *const *names, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (same(names[i], name)) return true;
  return false;
}

static bool is_known(const known_name *known, size_t count, const char *parent, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (same(known[i].name, name) && (!known[i].parent || same(known[i].parent, parent))) return true;
  return false;
}

static bool holds_protected_names(const char *name) {
  for (size_t i = 0; i < BT_COUNT(protected_names); i++)
    if (protected_names[i].parent && same(protected_names[i].parent, name)) return true;
  return false;
}

/* A search asks about every name in a tree, so one bit for each notable name rules out nearly all others. */
#define SIEVE_BITS 8192
static uint8_t sieve[SIEVE_BITS / CHAR_BIT];

static size_t place_in_sieve(const char *name) {
  size_t length = strlen(name);
  if (length == 0) return 0;
  size_t first = (unsigned char)name[0] | ' ', middle = (unsigned char)name[length / 2] | ' ';
  size_t last = (unsigned char)name[length - 1] | ' ';
  return (((length * 31 + first) * 31 + middle) * 31 + last) % SIEVE_BITS;
}

static void add_to_sieve(const char *name) {
  size_t place = place_in_sieve(name);
  sieve[place / CHAR_BIT] |= 1U << place % CHAR_BIT;
}

static void fill_sieve(void) {
  for (size_t i = 0; i < BT_COUNT(protected_names); i++) {
    add_to_sieve(protected_names[i].name);
    if (protected_names[i].parent) add_to_sieve(protected_names[i].parent);
  }
  for (size_t i = 0; i < BT_COUNT(our_names); i++) add_to_sieve(our_names[i]);
  for (size_t i = 0; i < BT_COUNT(git_names); i++) add_to_sieve(git_names[i]);
}

bool bt_name_is_notable(const char *name) {
  static pthread_once_t filled = PTHREAD_ONCE_INIT;
  pthread_once(&filled, fill_sieve);
  size_t place = place_in_sieve(name);
  if (!(sieve[place / CHAR_BIT] & 1U << place % CHAR_BIT)) return false;
  for (size_t i = 0; i < BT_COUNT(protected_names); i++)
    if (same(protected_names[i].name, name)) return true;
  return (name[0] == '.' && holds_protected_names(name)) || is_among(our_names, BT_COUNT(our_names), name) ||
         is_among(git_names, BT_COUNT(git_names), name);
}

uint64_t bt_notable_names_hash(void) {
  uint64_t hash = 0;
  for (size_t i = 0; i < BT_COUNT(protected_names); i++) {
    hash = bt_hash_name(hash, protected_names[i].name);
    if (protected_names[i].parent) hash = bt_hash_name(hash, protected_names[i].parent);
  }
  for (size_t i = 0; i < BT_COUNT(our_names); i++) hash = bt_hash_name(hash, our_names[i]);
  for (size_t i = 0; i < BT_COUNT(git_names); i++) hash = bt_hash_name(hash, git_names[i]);
  return hash;
}

/* Git knows a repository by what it holds, so bare ones, submodules' and worktrees' are found that way. */
bool bt_is_repository(const char *name, const bt_listing *listing) {
  bool objects = false, references = false, head = false, common = false;
  BT_EACH_ENTRY(entry, listing) {
    objects |= same("objects", entry->d_name);
    references |= same("refs", entry->d_name);
    head |= same("HEAD", entry->d_name);
    common |= same("commondir", entry->d_name);
  }
  return same(".git", name) || (head && (common || (objects && references)));
}

/* Go's modules lie in folders such as "text@v0.3.0", wherever its cache is. */
static bool is_go_module(const char *name) {
  const char *version = strstr(name, "@v");
  return version && version[2] >= '0' && version[2] <= '9';
}

/* Whether `folder` is a package, or lies in one. */
static bool is_in_package(const bt_protection *protection, const char *folder) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", folder);
  bool beneath = false;
  for (char *slash; (slash = strrchr(path, '/')) && !bt_path_beneath(path, protection->project);) {
    *slash = '\0';
    const char *name = slash + 1;
    if (is_go_module(name)) return true;
    if (beneath && is_known(dependency_folders, BT_COUNT(dependency_folders), bt_path_name(path), name))
      return true;
    beneath = true;
  }
  return false;
}

bool bt_protection_opens(const bt_protection *protection, const char *path) {
  for (const char *const *opened = protection->opened; *opened; opened++)
    if (strcmp(*opened, path) == 0) return true;
  return false;
}

static bt_protected_kind part_of_repository(const bt_protection *protection, const char *name) {
  if (same("hooks", name)) return BT_FOUND_GIT_HOOKS;
  if (same("commondir", name)) return BT_FOUND_GIT_COMMON;
  bool is_config = same("config", name) || same("config.worktree", name);
  return is_config && !protection->allow_git_config ? BT_FOUND_GIT_CONFIG : BT_FOUND_NOTHING;
}

bt_protected_kind bt_protected_as(const bt_protection *protection, const char *path, unsigned char type,
                                  bool in_repository) {
  const char *name = bt_path_name(path);
  if (is_among(our_names, BT_COUNT(our_names), name)) return BT_FOUND_OURS;
  if (bt_protection_opens(protection, path)) return BT_FOUND_NOTHING;
  bt_protected_kind part = in_repository ? part_of_repository(protection, name) : BT_FOUND_NOTHING;
  if (part) return part;
  if (type != DT_DIR && same(".git", name)) return type == DT_LNK ? BT_FOUND_GIT_LINK : BT_FOUND_GIT_FILE;
  char folder[PATH_MAX];
  bt_path_folder(folder, path);
  /* A link could lead to a folder that has the protected name inside, under any other parent. */
  bool named = is_known(protected_names, BT_COUNT(protected_names), bt_path_name(folder), name) ||
               (type == DT_LNK && holds_protected_names(name));
  return named && !is_in_package(protection, folder) ? BT_FOUND_NAMED : BT_FOUND_NOTHING;
}

size_t bt_protected_holder(const char *path, bt_protected_kind finding) {
  if (finding == BT_FOUND_OURS || finding == BT_FOUND_DENIED || finding == BT_FOUND_UNSEARCHABLE) return 0;
  char folder[PATH_MAX], above[PATH_MAX];
  bt_path_folder(folder, path);
  bt_path_folder(above, folder);
  /* .claude/settings.json speaks for the folder that holds .claude. */
  return strlen(finding == BT_FOUND_NAMED && holds_protected_names(bt_path_name(folder)) ? above : folder);
}

static bool holds(const char *folder, const char *name) {
  char path[PATH_MAX];
  struct stat facts;
  return bt_path_join(path, folder, name) && lstat(path, &facts) == 0;
}

/* As bt_is_repository, for the folder that holds `path`. */
static bool lies_in_repository(const char *path) {
  char folder[PATH_MAX];
  bt_path_folder(folder, path);
  if (same(".git", bt_path_name(folder))) return true;
  return holds(folder, "HEAD") &&
         (holds(folder, "commondir") || (holds(folder, "objects") && holds(folder, "refs")));
}

/* Whether allowWrite names something on the way from `part` down to `path`. */
static bool is_opened_between(const bt_protection *protection, const char *part, const char *path) {
  for (const char *const *opened = protection->opened; *opened; opened++)
    if (bt_path_beneath(part, *opened) && bt_path_beneath(*opened, path)) return true;
  return false;
}

size_t bt_protected_part(const bt_protection *protection, const char *path, size_t after,
                         bt_protected_kind *out) {
  char part[PATH_MAX];
  for (size_t length = after; path[length] && path[length + 1];) {
    length += 1 + strcspn(path + length + 1, "/");
    if (length >= sizeof part) return 0;
    memcpy(part, path, length);
    part[length] = '\0';
    if (!bt_name_is_notable(bt_path_name(part))) continue;
    struct stat facts;
    bool known = !path[length] && lstat(part, &facts) == 0;
    *out =
        bt_protected_as(protection, part, known ? IFTODT(facts.st_mode) : DT_DIR, lies_in_repository(part));
    if (*out == BT_FOUND_OURS || (*out && !is_opened_between(protection, part, path))) return length;
  }
  return 0;
}
