/* Makes a call in the command's place. Each acts on one name in a folder that is already open, and follows no
 * link, so it changes exactly what the guard was shown. */
#include "sandbox/program/removal.h"
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Major numbers of devices. Any other may tie what is opened to the process that opens it. */
enum { MEMORY_DEVICES = 1, CONSOLE_DEVICES = 5, TERMINALS = 136 };

static int result_of(int returned) { return returned < 0 ? -errno : returned; }

static bool look_at(const place *at, struct stat *facts) {
  return fstatat(at->folder, at->name, facts, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0;
}

static int adopt_umask(const file_call *call) {
  char status[256]; /* it is the second line, and the first has its line feeds escaped */
  const char *line =
      read_about_caller(call, "status", status, sizeof status) ? strstr(status, "\nUmask:") : NULL;
  if (!line) return UNSURE;
  umask((mode_t)strtoul(line + strlen("\nUmask:"), NULL, 8));
  return 0;
}

static int open_place(const file_call *call, const place *at) {
  int flags = call->flags | O_CLOEXEC | O_NOCTTY;
  if (*at->name) return result_of(openat(at->folder, at->name, flags | O_NOFOLLOW, call->mode & ALLPERMS));
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", at->folder);
  return result_of(open(link, flags, 0));
}

typedef struct {
  long session, terminal; /* the terminal is 0 if it has none */
} standing;

static bool read_standing(const file_call *call, standing *out) {
  char text[512];
  char *field = read_about_caller(call, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
  for (int skipped = 0; field && skipped < 4; skipped++) field = strchr(field + 1, ' ');
  if (!field) return false;
  out->session = strtol(field, &field, 10);
  out->terminal = strtol(field, NULL, 10);
  return true;
}

static int open_device(const file_call *call, const place *at, dev_t device) {
  standing caller;
  if (major(device) == MEMORY_DEVICES) return open_place(call, at);
  if ((major(device) != CONSOLE_DEVICES && major(device) != TERMINALS) || !read_standing(call, &caller))
    return UNSURE;
  if (device != makedev(CONSOLE_DEVICES, 0)) {
    bool takes_terminal = major(device) == TERMINALS && caller.session == call->thread && !caller.terminal &&
                          !(call->flags & O_NOCTTY);
    return takes_terminal ? UNSURE : open_place(call, at);
  }
  /* /dev/tty is whichever terminal the caller has. */
  if (!caller.terminal) return -ENXIO;
  if (caller.session == getsid(0)) return open_place(call, at);
  if (major((dev_t)caller.terminal) != TERMINALS) return UNSURE;
  char own[32];
  snprintf(own, sizeof own, "/dev/pts/%u", minor((dev_t)caller.terminal));
  return result_of(open(own, (call->flags & ~O_CREAT) | O_CLOEXEC | O_NOCTTY));
}

/* The witness must not wait, so a FIFO whose other end is not yet open is left to the caller. */
static int open_fifo(const file_call *call, const place *at) {
  if ((call->flags & O_ACCMODE) == O_RDONLY) return UNSURE;
  file_call at_once = *call;
  at_once.flags |= O_NONBLOCK;
  int fifo = open_place(&at_once, at);
  if (call->flags & O_NONBLOCK) return fifo;
  if (fifo >= 0) fcntl(fifo, F_SETFL, call->flags);
  return fifo == -ENXIO ? UNSURE : fifo;
}

static int perform_open(const file_call *call, const place *at) {
  struct stat facts;
  if ((call->flags & O_CREAT) && strchr(at->name, '/')) return -EISDIR;
  if (!look_at(at, &facts)) {
    if (errno != ENOENT || !(call->flags & O_CREAT)) return -errno;
    if (adopt_umask(call) != 0) return UNSURE;
  } else if ((call->flags & O_CREAT) && (call->flags & O_EXCL)) {
    return -EEXIST;
  } else if (S_ISCHR(facts.st_mode)) {
    return open_device(call, at, facts.st_rdev);
  } else if (S_ISFIFO(facts.st_mode)) {
    return open_fifo(call, at);
  } else if (S_ISDIR(facts.st_mode)) {
    return -EISDIR;
  }
  int refused = guard_change(call, at);
  return refused ? refused : open_place(call, at);
}

static int link_place(const place *source, const place *at) {
  if (*source->name) return result_of(linkat(source->folder, source->name, at->folder, at->name, 0));
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", source->folder);
  return result_of(linkat(AT_FDCWD, link, at->folder, at->name, AT_SYMLINK_FOLLOW));
}

/* Through a second name a file can be changed, so to link it counts as changing it. */
static int perform_link(const file_call *call, const place *at) {
  BT_AUTO(place_close) place source = NO_PLACE;
  if (call->flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) return -EINVAL;
  int result = place_find(call, &call->source, call->flags & AT_SYMLINK_FOLLOW, &source);
  if (result == 0 && guard_change(call, &source) != 0) return -EXDEV; /* on which a program makes a copy */
  if (result == 0) result = guard_change(call, at);
  return result == 0 ? link_place(&source, at) : result;
}

static int perform_making(const file_call *call, const place *at) {
  struct stat facts;
  if (look_at(at, &facts)) return -EEXIST;
  if (call->kind == CALL_LINK) return perform_link(call, at);
  int result = guard_change(call, at);
  if (result != 0) return result;
  if (call->kind == CALL_SYMLINK) return result_of(symlinkat(call->source.text, at->folder, at->name));
  if (adopt_umask(call) != 0) return UNSURE;
  if (call->kind == CALL_MKDIR) return result_of(mkdirat(at->folder, at->name, call->mode));
  return result_of(mknodat(at->folder, at->name, call->mode, call->device));
}

static folder_move record_if_folder(const place *from, const place *to) {
  struct stat facts;
  return look_at(from, &facts) && S_ISDIR(facts.st_mode) ? record_move_begin(to->path) : (folder_move){0};
}

static bool is_dots(const place *at) {
  bt_span name = {at->name, strcspn(at->name, "/")};
  return bt_span_is(name, ".") || bt_span_is(name, "..");
}

static int perform_rename(const file_call *call, const place *at) {
  BT_AUTO(place_close) place source = NO_PLACE;
  struct stat moving, facts;
  int result = place_find(call, &call->source, false, &source);
  if (result != 0) return result;
  if (is_dots(&source) || is_dots(at)) return -EBUSY;
  if (!look_at(&source, &moving)) return -errno;
  if ((call->flags & RENAME_NOREPLACE) && look_at(at, &facts)) return -EEXIST;
  if ((result = guard_change(call, &source))) return guard_explain(call, source.path, result);
  if ((result = guard_change(call, at)))
    return guard_tracks(call, &source, at) ? 0 : guard_explain(call, at->path, result);
  if (S_ISDIR(moving.st_mode) && (result = guard_move(call, &source))) return result;
  if ((call->flags & RENAME_EXCHANGE) && (result = guard_move(call, at))) return result;
  folder_move there = record_if_folder(&source, at), back = {0};
  if (call->flags & RENAME_EXCHANGE) back = record_if_folder(at, &source);
  result = result_of(renameat2(source.folder, source.name, at->folder, at->name, (unsigned)call->flags));
  /* Over a network, a rename can take effect and still fail. */
  bool has_moved = result == 0 || !look_at(&source, &facts) || facts.st_ino != moving.st_ino;
  record_move_end(back, has_moved);
  record_move_end(there, has_moved);
  bool source_is_held = result == -EBUSY && !look_at(at, &facts);
  return guard_explain(call, source_is_held ? source.path : at->path, result);
}

static bool has_entries(const place *at) {
  BT_AUTO_FD int folder = bt_open_exact(at->folder, at->name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  return folder >= 0 && bt_listing_read(&listing, folder) && bt_listing_next(&listing, NULL);
}

static int perform_removal(const file_call *call, const place *at) {
  struct stat facts;
  if (!look_at(at, &facts)) return -errno;
  int result = guard_change(call, at);
  if (result == 0) result = result_of(unlinkat(at->folder, at->name, call->flags));
  if (result == -EBUSY || result == -EROFS || result == -ENOTEMPTY)
    result = removal_reconsider(call, at, result);
  /* Git tries each folder above a file that it removes. A full one would have stayed anywhere, and
   * loans_tidy removes an empty one. */
  bool refused = result == -EBUSY || result == -EROFS;
  if (!refused || call->flags != AT_REMOVEDIR) return result;
  return has_entries(at) || caller_is_git(call) ? -ENOTEMPTY : result;
}

static int perform_once(const file_call *call) {
  BT_AUTO(place_close) place at = NO_PLACE;
  bool exclusive = (call->flags & O_CREAT) && (call->flags & O_EXCL);
  bool follow = call->kind == CALL_OPEN && !exclusive && !(call->flags & O_NOFOLLOW);
  int result = place_find(call, &call->path, follow, &at);
  if (result != 0) return result;
  switch (call->kind) {
  case CALL_OPEN: return guard_explain(call, at.path, perform_open(call, &at));
  case CALL_RENAME: return perform_rename(call, &at);
  case CALL_REMOVE: return guard_explain(call, at.path, perform_removal(call, &at));
  default: return guard_explain(call, at.path, perform_making(call, &at));
  }
}

int perform(const file_call *call) {
  int result;
  do result = perform_once(call);
  while (result == START_AGAIN);
  return result;
}
