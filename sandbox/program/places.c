/* Follows a path as the calling thread would. Only /proc reads differently to the witness: the caller's own
 * descriptors are looked up for it, and any other way through there is left to the caller. */
#include "sandbox/program/witness.h"
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define MAX_LINKS 40 /* as in the kernel */

void place_close(place *self) { bt_close(&self->folder); }

bool read_about_caller(const file_call *call, const char *name, char *out, size_t size) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", call->thread, name);
  BT_AUTO_FD int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t count = file < 0 ? -1 : read(file, out, size - 1);
  if (count >= 0) out[count] = '\0';
  return count >= 0;
}

static void name_descriptor(const file_call *call, int number, char out[64]) {
  if (number == AT_FDCWD)
    snprintf(out, 64, "/proc/%d/cwd", call->thread);
  else
    snprintf(out, 64, "/proc/%d/fd/%d", call->thread, number);
}

static int borrow_descriptor(const file_call *call, int number) {
  char link[64];
  name_descriptor(call, number, link);
  int borrowed = open(link, O_PATH | O_CLOEXEC);
  if (borrowed >= 0) return borrowed;
  return errno == ENOENT ? -EBADF : UNSURE;
}

static bool read_link(int folder, const char *name, char out[PATH_MAX]) {
  ssize_t length = readlinkat(folder, name, out, PATH_MAX);
  if (length < 0 || length == PATH_MAX) return false;
  out[length] = '\0';
  return true;
}

/* If `text` starts with one of the caller's descriptors, gives the rest of it. */
static const char *after_descriptor(const char *text, int *number) {
  static const char *const folders[] = {"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"};
  for (size_t i = 0; i < BT_COUNT(folders); i++) {
    if (strncmp(text, folders[i], strlen(folders[i])) != 0) continue;
    const char *digits = text + strlen(folders[i]), *rest = digits + strspn(digits, "0123456789");
    if (rest == digits || rest - digits > 9 || (*rest && *rest != '/')) return NULL;
    *number = (int)strtol(digits, NULL, 10);
    return rest + strspn(rest, "/");
  }
  return NULL;
}

static int name_place(place *self) {
  char link[32], folder[PATH_MAX];
  snprintf(link, sizeof link, "/proc/self/fd/%d", self->folder);
  if (!read_link(AT_FDCWD, link, *self->name ? folder : self->path)) return UNSURE;
  if (!*self->name) return 0;
  if (!bt_path_join(self->path, folder, self->name)) return UNSURE;
  char *last = self->path + strlen(self->path) - 1;
  if (*last == '/') *last = '\0';
  return 0;
}

/* Opens all of `text` but its last name. */
static int open_holder(int start, const char *text, place *out) {
  size_t end = strlen(text);
  while (end > 0 && text[end - 1] == '/') end--;
  size_t name = end;
  while (name > 0 && text[name - 1] != '/') name--;
  char folder[PATH_MAX];
  if (end == 0) {
    snprintf(folder, sizeof folder, "/");
    snprintf(out->name, sizeof out->name, ".");
  } else {
    snprintf(folder, sizeof folder, "%.*s", (int)name, text);
    snprintf(out->name, sizeof out->name, "%.*s%s", (int)(end - name), text + name, text[end] ? "/" : "");
  }
  struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
  out->folder = (int)syscall(SYS_openat2, start, *folder ? folder : ".", &how, sizeof how);
  if (out->folder >= 0) return 0;
  return errno == ELOOP ? UNSURE : -errno;
}

/* `start` is our own descriptor of where a relative `text` starts. */
static int find_from(const file_call *call, int start, const char *text, place *out) {
  int number;
  const char *rest = after_descriptor(text, &number);
  if (!rest) return open_holder(start, text, out);
  BT_AUTO_FD int borrowed = borrow_descriptor(call, number);
  if (borrowed < 0) return borrowed == -EBADF ? -ENOENT : UNSURE;
  if (*rest) return open_holder(borrowed, rest, out);
  out->folder = bt_steal_fd(&borrowed);
  *out->name = '\0';
  return 0;
}

static bool is_in_proc(const place *at) {
  struct statfs system;
  return fstatfs(at->folder, &system) != 0 || system.f_type == PROC_SUPER_MAGIC;
}

static int follow_links(const file_call *call, bool follow, place *at) {
  for (int links = 0; links <= MAX_LINKS; links++) {
    char target[PATH_MAX];
    bool is_link = follow && *at->name && read_link(at->folder, at->name, target);
    if (is_in_proc(at)) {
      /* It is mounted read-only, and "self" there is init, which the caller must never get to read. */
      bool only_writes = call->kind != CALL_OPEN || (call->flags & O_ACCMODE) != O_RDONLY;
      return only_writes && *at->name && !is_link && call->kind != CALL_LINK ? -EROFS : UNSURE;
    }
    if (!is_link) return name_place(at);
    BT_AUTO_FD int holder = bt_steal_fd(&at->folder);
    int result = find_from(call, holder, target, at);
    if (result != 0) return result;
  }
  return -ELOOP;
}

int place_find(const file_call *call, const given_path *given, bool follow, place *out) {
  bool may_be_empty = call->kind == CALL_LINK && given == &call->source && (call->flags & AT_EMPTY_PATH);
  if (!*given->text && !may_be_empty) return -ENOENT;
  BT_AUTO_FD int start = *given->text == '/' ? AT_FDCWD : borrow_descriptor(call, given->from);
  if (*given->text != '/' && start < 0) return start;
  if (!*given->text) {
    out->folder = bt_steal_fd(&start);
    return follow_links(call, false, out);
  }
  int result = find_from(call, start, given->text, out);
  if (result == -ENOENT) guard_explain_hidden(call, given, true);
  if (result == 0 && !*out->name && !follow) return UNSURE;
  return result == 0 ? follow_links(call, follow, out) : result;
}

bool path_as_written(const file_call *call, const given_path *given, char out[PATH_MAX]) {
  char link[64];
  *out = '\0';
  if (*given->text != '/') {
    name_descriptor(call, given->from, link);
    if (!read_link(AT_FDCWD, link, out) || *out != '/') return false;
  }
  size_t length = strcmp(out, "/") == 0 ? 0 : strlen(out);
  for (const char *name = given->text; *(name += strspn(name, "/"));) {
    bt_span part = {name, strcspn(name, "/")};
    name += part.length;
    if (length + part.length + 2 > PATH_MAX) return false;
    if (bt_span_is(part, "..")) {
      while (length > 0 && out[--length] != '/') continue;
    } else if (!bt_span_is(part, ".")) {
      out[length++] = '/';
      memcpy(out + length, part.bytes, part.length);
      length += part.length;
    }
  }
  out[length] = '\0';
  return length > 0;
}
