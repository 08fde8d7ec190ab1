/* `git init`, `clone` and `worktree add` make protected paths. Those may stay if nothing in them can run a
 * program. Anything that this file does not recognise exactly counts as harmful. */
#include "sandbox/program/launcher.h"
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

static const char *const harmless_keys[] = {
    "core.repositoryformatversion",
    "core.filemode",
    "core.bare",
    "core.logallrefupdates",
    "core.ignorecase",
    "core.symlinks",
    "core.autocrlf",
    "core.eol",
    "core.safecrlf",
    "core.quotepath",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "init.defaultbranch",
    "commit.gpgsign",
    "tag.gpgsign",
    "gc.auto",
    "maintenance.auto",
    "fetch.prune",
    "pull.ff",
    "pull.rebase",
    "push.default",
    "push.autosetupremote",
    "advice.detachedhead",
    "extensions.objectformat",
    "extensions.refstorage",
    "extensions.worktreeconfig", /* the file that it names is protected in its own right */
    "index.sparse",
    "rerere.enabled",
    "user.name",
    "user.email",
    "remote.url",
    "remote.fetch",
    "remote.mirror",
    "remote.tagopt",
    "branch.remote",
    "branch.merge",
    "branch.rebase",
    "remote.promisor",
    "core.precomposeunicode",
    "core.longpaths",
    "remote.partialclonefilter",
    "submodule.active",
    "submodule.url",
    "lfs.repositoryformatversion",
};

static bool ends_with(const char *text, const char *ending) {
  return strlen(text) >= strlen(ending) && strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

/* Through a second name, a later command could change the file while this one is read-only. */
static bool read_unshared(int folder, const char *name, char *out, size_t size) {
  struct stat facts;
  return fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 && facts.st_nlink == 1 &&
         bt_read_small(folder, name, out, size);
}

bool git_hooks_are_harmless(int folder, const char *name) {
  BT_AUTO_FD int hooks = bt_open_exact(folder, name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (hooks < 0 || !bt_listing_read(&listing, hooks)) return false;
  BT_EACH_ENTRY(entry, &listing) {
    if (entry->d_type != DT_REG || !ends_with(entry->d_name, ".sample")) return false;
  }
  return bt_listing_next(&listing, NULL) != NULL;
}

/* [section] or [section "name"], alone on its line. Gives the section. */
static const char *read_section(char *line) {
  char *end = line + 1 + strcspn(line + 1, " ]");
  bool named = end[0] == ' ' && end[1] == '"';
  const char *rest = named ? strchr(end + 2, '"') : end;
  if (!rest || strcmp(rest, named ? "\"]" : "]") != 0) return NULL;
  *end = '\0';
  return line + 1;
}

static bool sets_one_of(const char *const *keys, size_t count, const char *section, const char *line) {
  const char *equals = strstr(line, " = ");
  /* "name::address" runs a remote helper, and a leading dash may be taken for an option. */
  if (!section || !equals || strpbrk(equals, "\"") || strstr(equals, "::") || equals[3] == '-') return false;
  char key[128];
  snprintf(key, sizeof key, "%s.%.*s", section, (int)(equals - line), line);
  for (size_t i = 0; i < count; i++)
    if (strcasecmp(key, keys[i]) == 0) return true;
  return false;
}

/* A submodule's repository lies in .git/modules, and names its files by a path back into the same project. */
static bool names_own_submodule(const char *path, const char *section, const char *line) {
  static const char *const key[] = {"core.worktree"};
  const char *modules = strstr(path, "/.git/modules/");
  if (!modules || !sets_one_of(key, 1, section, line)) return false;
  const char *rest = strstr(line, " = ") + 3;
  for (const char *slash = modules; (slash = strchr(slash + 1, '/')); rest += 3)
    if (strncmp(rest, "../", 3) != 0) return false;
  if (!*rest || strstr(rest, "..") || strcasestr(rest, ".git") || strpbrk(rest, "#;")) return false;
  char files[PATH_MAX];
  snprintf(files, sizeof files, "%.*s/%s", (int)(modules - path), path, rest);
  BT_AUTO_FD int folder = bt_open_exact(AT_FDCWD, files, O_PATH | O_DIRECTORY);
  return folder >= 0 || errno == ENOENT;
}

/* Writes the lines that are harmless, and says whether all were. */
static bool sift_config(char *text, const char *path, bt_buffer *out) {
  bool whole = true;
  const char *section = NULL;
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    size_t before = out->length;
    bt_buffer_format(out, "%s\n", line);
    line += strspn(line, " \t");
    bool harmless = !strpbrk(line, "\\\r");
    if (*line == '[') {
      section = harmless ? read_section(line) : NULL;
      harmless = section != NULL;
    } else if (harmless) {
      harmless = sets_one_of(harmless_keys, BT_COUNT(harmless_keys), section, line) ||
                 names_own_submodule(path, section, line);
    }
    if (!harmless) bt_buffer_truncate(out, before);
    whole &= harmless;
  }
  return whole;
}

bool git_config_is_harmless(int folder, const char *name, const char *path, bt_buffer *harmless_part) {
  char text[65536];
  if (!read_unshared(folder, name, text, sizeof text)) return false;
  if (strcmp(name, "config.worktree") != 0 && !strstr(text, "repositoryformatversion")) return false;
  return sift_config(text, path, harmless_part);
}

static bool is_tracking(const char *section, const char *line) {
  static const char *const keys[] = {"branch.merge", "branch.rebase", "submodule.active", "submodule.url"};
  static const char *const remote[] = {"branch.remote"};
  if (strpbrk(line, "\\\r")) return false;
  /* A remote by its name. A URL there would send the user's next push elsewhere. */
  return sets_one_of(keys, BT_COUNT(keys), section, line) ||
         (sets_one_of(remote, 1, section, line) && !strpbrk(line, ":/"));
}

/* Writes each line that is not about tracking, after the heading that it stands under. */
static bool without_tracking(const char *given, bt_buffer *out) {
  BT_AUTO_FREE char *text = strdup(given);
  if (!text || strstr(text, "\\\n") || strchr(text, '\r')) return false;
  char heading[PATH_MAX] = "", *rest = NULL;
  const char *section = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    line += strspn(line, " \t");
    if (*line != '[') {
      if (!is_tracking(section, line)) bt_buffer_format(out, "%s\n%s\n", heading, line);
      continue;
    }
    if (snprintf(heading, sizeof heading, "%s", line) >= (int)sizeof heading) return false;
    section = strchr(line, '\\') ? NULL : read_section(line);
    bool plain = section && (strcmp(section, "branch") == 0 || strcmp(section, "submodule") == 0);
    if (!plain) bt_buffer_format(out, "%s\n", heading);
  }
  return !out->state;
}

bool git_config_change_is_harmless(const char *before, const char *after) {
  BT_AUTO_BUFFER bt_buffer old = {0}, new = {0};
  return without_tracking(before, &old) && without_tracking(after, &new) &&
         bt_span_compare(bt_buffer_span(&old), bt_buffer_span(&new)) == 0;
}

bool git_common_is_harmless(int folder, const char *name) {
  char text[16];
  return read_unshared(folder, name, text, sizeof text) && strcmp(text, "../..\n") == 0;
}
