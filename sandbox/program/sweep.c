/* After the command: whatever protected path it made is moved out of the way.
 *
 * A mount can only guard what exists, and a placeholder to mount on would show in the user's folder. Nothing
 * is deleted from the host, since the user may have made the file while the command ran. */
#include "sandbox/glob.h"
#include "sandbox/program/launcher.h"
#include "sandbox/protected.h"
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

typedef struct {
  const char *base;
  bt_glob glob;
} pattern;

typedef struct {
  request *asked;
  bt_message *report;
  pattern *patterns;
  size_t pattern_count, unreported;
  time_t started; /* no later than any change that the command made */
  bool in_overlay;
  bool aside_is_unsafe; /* the command could have made, or redirected, the folder for what is set aside */
} sweeper;

static BT_PRINTF(2, 3) void note(sweeper *self, const char *format, ...) {
  bt_message *report = self->report;
  size_t room = sizeof report->text - 128 - report->length; /* the last is kept for the count */
  va_list arguments;
  va_start(arguments, format);
  size_t length = (size_t)vsnprintf(report->text + report->length, room, format, arguments);
  va_end(arguments);
  if (length < room)
    report->length += length + 1;
  else
    self->unreported++;
}

static void make_parents(char *path) {
  for (char *slash = path + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
}

static bool move(int folder, const char *name, int to_folder, const char *to_name) {
  if (renameat(folder, name, to_folder, to_name) == 0) return true;
  if (errno != EACCES) return false;
  bt_folder_unlock(folder, "");
  bt_folder_unlock(folder, name);
  return renameat(folder, name, to_folder, to_name) == 0;
}

static void set_aside(sweeper *self, int folder, const char *name, const char *path) {
  if (self->in_overlay) {
    bt_folder_unlock(folder, "");
    if (bt_tree_remove(folder, name)) {
      note(self, "%s is protected, so it was left out of the overlay", path);
      return;
    }
  }
  unsigned long long unique = 0;
  while (getrandom(&unique, sizeof unique, 0) < 0 && errno == EINTR) continue;
  char target[PATH_MAX];
  snprintf(target, sizeof target, "%s/%016llx-%.200s", request_text(self->asked, BT_ENTRY_ASIDE), unique,
           name);
  if (!self->aside_is_unsafe && !self->in_overlay) {
    make_parents(target);
    if (move(folder, name, AT_FDCWD, target)) {
      note(self, "%s is protected, so it was moved to %s", path, target);
      return;
    }
  }
  snprintf(target, sizeof target, "bactrian-blocked-%016llx", unique);
  if (move(folder, name, folder, target))
    note(self, "%s is protected, so it was renamed to %s", path, target);
  else if (errno != ENOENT)
    note(self, "%s is protected and new, and could not be set aside (%s): check it", path, strerror(errno));
}

/* The root of a writable mount, as the command saw it. */
static int open_root(sweeper *self, const bt_entry *mount) {
  int *root = &self->asked->roots[mount - self->asked->entries];
  self->in_overlay = *mount->detail != '\0';
  if (*root < 0 && !self->in_overlay) *root = bt_open_exact(AT_FDCWD, mount->text, O_PATH);
  return *root;
}

/* Follows an absent path down. A link on the way could lead to the rest, so it goes too. */
static void check_absent(sweeper *self, const bt_entry *absent) {
  const bt_entry *mount = request_mount_of(self->asked, absent->text);
  char path[PATH_MAX];
  if (!mount || mount->tag != BT_MOUNT_WRITABLE) return;
  snprintf(path, sizeof path, "%s%s%s", absent->text, *absent->detail ? "/" : "", absent->detail);
  BT_AUTO_FD int folder = fcntl(open_root(self, mount), F_DUPFD_CLOEXEC, 0);
  for (char *name = (char *)bt_path_beneath(mount->text, path), *slash; folder >= 0; name = slash + 1) {
    if ((slash = strchr(name, '/'))) *slash = '\0';
    struct stat facts;
    if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0 &&
        !(errno == EACCES && bt_folder_unlock(folder, "") &&
          fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0))
      return;
    if (!slash || S_ISLNK(facts.st_mode)) {
      set_aside(self, folder, name, path);
      return;
    }
    int next = bt_open_exact(folder, name, O_PATH | O_DIRECTORY);
    close(folder);
    folder = next;
    *slash = '/';
  }
}

static bool was_guarded(void *context, const char *path) {
  return request_mount_at(((sweeper *)context)->asked, path) != NULL;
}

static bool matches_pattern(void *context, const char *path) {
  const sweeper *self = context;
  for (size_t i = 0; i < self->pattern_count; i++) {
    const char *rest = bt_path_beneath(self->patterns[i].base, path);
    if (rest && bt_glob_matches(&self->patterns[i].glob, rest)) return true;
  }
  return false;
}

/* A link cannot be mounted on, so one that was there before is known by its pin. */
static bool is_pinned_link(const request *asked, int folder, const char *name, const char *path) {
  struct stat facts;
  if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(facts.st_mode)) return false;
  for (size_t i = asked->mount_count; i < asked->count; i++)
    if (asked->entries[i].tag == BT_ENTRY_PIN && strcmp(asked->entries[i].text, path) == 0) return true;
  return false;
}

static bool is_harmless(int folder, const char *name, bt_finding finding) {
  switch (finding) {
  case BT_FOUND_GIT_FILE: /* the repository that it names is searched in its own right */
  case BT_FOUND_GIT_LINK: return true;
  case BT_FOUND_GIT_HOOKS: return git_hooks_are_harmless(folder, name);
  case BT_FOUND_GIT_CONFIG: return git_config_is_harmless(folder, name);
  case BT_FOUND_GIT_COMMON: return git_common_is_harmless(folder, name);
  default: return false;
  }
}

static bt_status found_new(void *context, int folder, const char *name, const char *path,
                           bt_finding finding) {
  sweeper *self = context;
  if (!is_harmless(folder, name, finding) && !is_pinned_link(self->asked, folder, name, path))
    set_aside(self, folder, name, path);
  return BT_OK;
}

static void search_mount(sweeper *self, const bt_entry *mount) {
  bt_protected_search search = {.allow_git_config = self->asked->launch.allow_git_config,
                                .unlock = true,
                                .only_since = self->started,
                                .skips = was_guarded,
                                .matches = self->pattern_count ? matches_pattern : NULL,
                                .found = found_new,
                                .context = self};
  int root = open_root(self, mount);
  bt_status status = root < 0 ? BT_OK : bt_protected_find(&search, root, mount->text);
  if (bt_failed(status)) note(self, "new protected paths may remain: %s", status.error->message);
  bt_status_free(status);
}

static void prepare(sweeper *self) {
  const request *asked = self->asked;
  const char *aside = request_text(asked, BT_ENTRY_ASIDE);
  size_t count = 0;
  for (size_t i = asked->mount_count; i < asked->count; i++)
    count += asked->entries[i].tag == BT_ENTRY_PATTERN;
  self->patterns = allocate(count, sizeof *self->patterns);
  const bt_entry *holder = aside ? request_mount_of(asked, aside) : NULL;
  self->aside_is_unsafe = !aside || (holder && holder->tag == BT_MOUNT_WRITABLE);
  for (size_t i = asked->mount_count; i < asked->count; i++) {
    const bt_entry *entry = &asked->entries[i];
    pattern *next = &self->patterns[self->pattern_count];
    if (entry->tag != BT_ENTRY_PATTERN || !bt_succeeded(bt_glob_new(entry->detail, &next->glob))) continue;
    next->base = entry->text;
    self->pattern_count++;
  }
}

void sweep(request *asked, time_t started, bt_message *report) {
  if (!request_text(asked, BT_MOUNT_WRITABLE)) return;
  sweeper self = {.asked = asked, .report = report, .started = started};
  prepare(&self);
  for (size_t i = asked->mount_count; i < asked->count; i++)
    if (asked->entries[i].tag == BT_ENTRY_ABSENT) check_absent(&self, &asked->entries[i]);
  for (size_t i = 0; i < asked->mount_count; i++)
    if (asked->entries[i].tag == BT_MOUNT_WRITABLE) search_mount(&self, &asked->entries[i]);
  if (self.unreported)
    report->length += 1 + (size_t)snprintf(report->text + report->length, 100,
                                           "and the same for %zu more protected paths", self.unreported);
}
