/* Moves a path out of the way, and writes down where it came from. */
#include "sandbox/program/record.h"
#include "sandbox/program/sweep.h"
#include "sandbox/restore.h"
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

/* Of a report, for the lines that end it. */
#define ROOM_KEPT 512

int open_root_of(request *asked, const bt_entry *mount) {
  int *root = &asked->roots[mount - asked->entries];
  if (*root < 0 && !*mount->detail) *root = bt_open_exact(AT_FDCWD, mount->text, O_PATH);
  return *root;
}

static bool may_be_lifted(const request *asked, const bt_entry *mount) {
  return *mount->detail || request_entry_at(asked, BT_ENTRY_REMOVABLE, mount->text);
}

const bt_entry *swept_mount_over(const request *asked, const char *path) {
  char folder[PATH_MAX];
  bt_path_folder(folder, path);
  const bt_entry *mount = request_mount_of(asked, folder);
  if (mount && mount->tag == BT_MOUNT_PROTECT && may_be_lifted(asked, mount))
    return swept_mount_over(asked, mount->text);
  return is_swept(mount) ? mount : NULL;
}

const bt_entry *overlay_over(const request *asked, const char *path) {
  const bt_entry *mount = swept_mount_over(asked, path);
  return mount && *mount->detail ? mount : NULL;
}

int open_holder_of(request *asked, const char *path) {
  const bt_entry *mount = swept_mount_over(asked, path);
  errno = EROFS;
  if (!mount) return -1;
  char folder[PATH_MAX], *rest = NULL;
  bt_path_folder(folder, path);
  int holder = fcntl(open_root_of(asked, mount), F_DUPFD_CLOEXEC, 0);
  char *name = strtok_r((char *)bt_path_beneath(mount->text, folder), "/", &rest);
  for (; holder >= 0; name = strtok_r(NULL, "/", &rest)) {
    if (faccessat(holder, ".", X_OK, AT_EACCESS) != 0) bt_folder_unlock(holder, "");
    if (!name) break;
    BT_AUTO_FD int above = holder;
    holder = bt_open_exact(above, name, O_PATH | O_DIRECTORY);
  }
  return holder;
}

static BT_PRINTF(3, 0) bool add_note(bt_message *report, size_t kept, const char *format, va_list arguments) {
  if (report->length + kept >= sizeof report->text) return false;
  size_t room = sizeof report->text - kept - report->length;
  size_t length = (size_t)vsnprintf(report->text + report->length, room, format, arguments);
  if (length < room) report->length += length + 1;
  return length < room;
}

void aside_note(aside *self, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  self->unreported += !add_note(self->report, ROOM_KEPT, format, arguments);
  va_end(arguments);
}

static BT_PRINTF(2, 3) void closing_note(aside *self, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_note(self->report, 1, format, arguments);
  va_end(arguments);
}

void make_parents(char *path) {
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

static void make_unique(char out[17]) {
  unsigned long long unique = 0;
  while (getrandom(&unique, sizeof unique, 0) < 0 && errno == EINTR) continue;
  snprintf(out, 17, "%016llx", unique);
}

const char *safe_state(const request *asked) {
  const char *state = request_text(asked, BT_ENTRY_STATE);
  return state && !is_swept(request_mount_of(asked, state)) ? state : NULL;
}

static void list_move(aside *self, const char *from, const char *to) {
  const char *state = safe_state(self->asked);
  char path[PATH_MAX];
  if (!*self->id) make_unique(self->id);
  if (!state || snprintf(path, sizeof path, "%s/" BT_ASIDE_LISTS "/%s", state, self->id) >= PATH_MAX) return;
  make_parents(path);
  BT_AUTO_FD int list = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (list < 0 || (!self->listed && dprintf(list, BT_ASIDE_FORMAT) < 0)) return;
  self->listed = true;
  dprintf(list, "%s%c%s%c", from, '\0', to, '\0');
}

void aside_move(aside *self, int folder, const char *path) {
  const char *name = bt_path_name(path), *state = safe_state(self->asked);
  bool in_overlay = overlay_over(self->asked, path);
  if (in_overlay && bt_folder_unlock(folder, "") && bt_tree_remove(folder, name)) {
    aside_note(self, "%s is protected, so it was left out of the overlay", path);
    return;
  }
  char unique[17], target[PATH_MAX + NAME_MAX];
  make_unique(unique);
  if (state && !in_overlay) {
    snprintf(target, sizeof target, "%s/" BT_ASIDE_FILES "/%s-%.200s", state, unique, name);
    make_parents(target);
    if (move(folder, name, AT_FDCWD, target)) {
      list_move(self, path, target);
      aside_note(self, "%s is protected, so it was moved to %s", path, target);
      return;
    }
  }
  snprintf(target, sizeof target, "%.*sbactrian-blocked-%s", (int)(name - path), path, unique);
  if (move(folder, name, folder, bt_path_name(target))) {
    if (!in_overlay) list_move(self, path, target);
    aside_note(self, "%s is protected, so it was renamed to %s", path, bt_path_name(target));
  } else if (errno != ENOENT) {
    aside_note(self, "%s is protected and new, and could not be set aside (%s): check it", path,
               strerror(errno));
  }
}

void aside_finish(aside *self) {
  if (self->unreported) closing_note(self, "and the same for %zu more protected paths", self->unreported);
  if (!self->listed) return;
  if (!record_is_complete())
    closing_note(
        self, "this sandbox could not always tell the command's files from those made outside it meanwhile");
  closing_note(
      self,
      "`bactrian sandbox --restore %s` puts that back; to let a command write a protected path, name "
      "it exactly in filesystem.allowWrite",
      self->id);
}
