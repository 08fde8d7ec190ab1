/* `git init`, `clone` and `worktree add` make protected paths. Those may stay if nothing in them can run a
 * program. Anything that this file does not recognise exactly counts as harmful. */
#include "sandbox/git_config.h"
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
  const char *rest = end;
  if (end[0] == ' ' && end[1] == '"') {
    for (rest = end + 2; *rest != '"'; rest++) {
      if (*rest == '\\') rest++;
      if (!*rest) return NULL;
    }
    rest++;
  }
  if (strcmp(rest, "]") != 0) return NULL;
  *end = '\0';
  return line + 1;
}

typedef struct {
  char key[128]; /* "section.name" */
  char value[PATH_MAX];
} setting;

/* name = value */
static bool read_setting(const char *section, const char *line, setting *out) {
  int length = (int)strcspn(line, " \t=");
  const char *equals = line + length + strspn(line + length, " \t");
  if (!section || *equals != '=' || !bt_git_value_read(equals + 1, out->value)) return false;
  return snprintf(out->key, sizeof out->key, "%s.%.*s", section, length, line) < (int)sizeof out->key;
}

/* "name::address" runs a remote helper, and a leading dash may be taken for an option. */
static bool could_name_program(const char *value) {
  return *value == '-' || strncmp(value + strcspn(value, ":/[ "), "::", 2) == 0;
}

static bool sets_one_of(const char *const *keys, size_t count, const setting *given) {
  for (size_t i = 0; i < count; i++)
    if (strcasecmp(given->key, keys[i]) == 0) return !could_name_program(given->value);
  return false;
}

static bool sets(const char *key, const setting *given) { return sets_one_of(&key, 1, given); }

/* A submodule's repository lies in .git/modules, and names its files by a path back into the same project. */
static bool names_own_submodule(const char *path, const setting *given) {
  const char *modules = strstr(path, "/.git/modules/"), *rest = given->value;
  if (!modules || !sets("core.worktree", given)) return false;
  for (const char *slash = modules; (slash = strchr(slash + 1, '/')); rest += 3)
    if (strncmp(rest, "../", 3) != 0) return false;
  if (!*rest || strstr(rest, "..") || strcasestr(rest, ".git")) return false;
  char files[2 * PATH_MAX];
  snprintf(files, sizeof files, "%.*s/%s", (int)(modules - path), path, rest);
  BT_AUTO_FD int folder = bt_open_exact(AT_FDCWD, files, O_PATH | O_DIRECTORY);
  return folder >= 0 || errno == ENOENT;
}

static bool suits_config(const char *path, const setting *given) {
  return sets_one_of(harmless_keys, BT_COUNT(harmless_keys), given) || names_own_submodule(path, given);
}

static bool suits_modules(const char *path, const setting *given) {
  (void)path;
  static const char *const keys[] = {"submodule.url", "submodule.branch", "submodule.shallow",
                                     "submodule.ignore", "submodule.fetchrecursesubmodules"};
  const char *value = given->value;
  if (sets("submodule.update", given)) return *value != '!';
  if (sets("submodule.path", given)) return *value != '/' && !strstr(value, "../");
  return sets_one_of(keys, BT_COUNT(keys), given);
}

/* Writes the lines that are harmless, and says whether all were. */
static bool sift(char *text, const char *path, bool (*suits)(const char *, const setting *), bt_buffer *out) {
  bool whole = true;
  const char *section = NULL;
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    size_t before = out->length;
    bt_buffer_format(out, "%s\n", line);
    line += strspn(line, " \t");
    setting given;
    bool harmless = !strchr(line, '\r');
    if (*line == '[') {
      /* Git names a submodule's folder after the heading. */
      section = harmless && !strstr(line, "../") ? read_section(line) : NULL;
      harmless = section != NULL;
    } else if (harmless && *line && !strchr("#;", *line)) {
      harmless = read_setting(section, line, &given) && suits(path, &given);
    }
    if (!harmless) bt_buffer_truncate(out, before);
    whole &= harmless;
  }
  return whole;
}

bool git_config_is_harmless(int folder, const char *name, const char *path, bt_buffer *harmless_part) {
  BT_AUTO_FREE char *text = allocate(MAX_CONFIG_BYTES, 1);
  if (!read_unshared(folder, name, text, MAX_CONFIG_BYTES)) return false;
  if (strcmp(name, "config.worktree") != 0 && !strstr(text, "repositoryformatversion")) return false;
  return sift(text, path, suits_config, harmless_part);
}

bool git_modules_are_harmless(int folder, const char *name) {
  BT_AUTO_FREE char *text = allocate(MAX_CONFIG_BYTES, 1);
  BT_AUTO_BUFFER bt_buffer unused = {0};
  return read_unshared(folder, name, text, MAX_CONFIG_BYTES) && sift(text, name, suits_modules, &unused);
}

static bool is_tracking(const char *path, const char *section, const char *line) {
  static const char *const keys[] = {"branch.merge", "branch.rebase", "submodule.active", "submodule.url"};
  setting given;
  if (!read_setting(section, line, &given)) return false;
  /* A remote by its name. A URL there would send the user's next push elsewhere. */
  return sets_one_of(keys, BT_COUNT(keys), &given) || names_own_submodule(path, &given) ||
         (sets("branch.remote", &given) && !strpbrk(given.value, ":/"));
}

/* Writes each line that is not about tracking, after the heading that it stands under. */
static bool without_tracking(const char *path, const char *given, bt_buffer *out) {
  BT_AUTO_FREE char *text = strdup(given);
  if (!text || strstr(text, "\\\n") || strchr(text, '\r')) return false;
  char heading[PATH_MAX] = "", *rest = NULL;
  const char *section = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    line += strspn(line, " \t");
    if (*line != '[') {
      if (!is_tracking(path, section, line)) bt_buffer_format(out, "%s\n%s\n", heading, line);
      continue;
    }
    if (snprintf(heading, sizeof heading, "%s", line) >= (int)sizeof heading) return false;
    section = read_section(line);
    bool plain = section && (strcmp(section, "branch") == 0 || strcmp(section, "submodule") == 0);
    if (!plain) bt_buffer_format(out, "%s\n", heading);
  }
  return !out->state;
}

bool git_config_change_is_harmless(const char *path, const char *before, const char *after) {
  BT_AUTO_BUFFER bt_buffer old = {0}, new = {0};
  return without_tracking(path, before, &old) && without_tracking(path, after, &new) &&
         bt_span_compare(bt_buffer_span(&old), bt_buffer_span(&new)) == 0;
}

bool git_common_is_harmless(int folder, const char *name) {
  char text[16];
  return read_unshared(folder, name, text, sizeof text) && strcmp(text, "../..\n") == 0;
}
