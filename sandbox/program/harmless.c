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
    "user.name",
    "user.email",
    "remote.url",
    "remote.fetch",
    "remote.mirror",
    "remote.tagopt",
    "branch.remote",
    "branch.merge",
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

static bool setting_is_harmless(const char *section, const char *line) {
  const char *equals = strstr(line, " = ");
  /* "name::address" runs a remote helper, and a leading dash may be taken for an option. */
  if (!section || !equals || strpbrk(equals, "\"") || strstr(equals, "::") || equals[3] == '-') return false;
  char key[128];
  snprintf(key, sizeof key, "%s.%.*s", section, (int)(equals - line), line);
  for (size_t i = 0; i < BT_COUNT(harmless_keys); i++)
    if (strcasecmp(key, harmless_keys[i]) == 0) return true;
  return false;
}

bool git_config_is_harmless(int folder, const char *name) {
  char text[16384], *rest = NULL;
  if (!read_unshared(folder, name, text, sizeof text) || strpbrk(text, "\\\r")) return false;
  if (!strstr(text, "repositoryformatversion")) return false;
  const char *section = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    line += strspn(line, " \t");
    if (*line == '[' ? !(section = read_section(line)) : !setting_is_harmless(section, line)) return false;
  }
  return true;
}

bool git_common_is_harmless(int folder, const char *name) {
  char text[16];
  return read_unshared(folder, name, text, sizeof text) && strcmp(text, "../..\n") == 0;
}
