/* The actions on files. They check no rules: the server is as confined as any command. */
#include "sandbox/isolation/program/parts.h"

#include <dirent.h>
#include <limits.h>

static const char *type_of(mode_t mode) {
  if (S_ISREG(mode)) return "file";
  if (S_ISDIR(mode)) return "folder";
  return S_ISLNK(mode) ? "link" : "other";
}

/* Appends `path` made absolute, with the links resolved in as much of it as exists. */
static void add_resolved(bt_buffer *answer, const char *path, bool whole) {
  char known[PATH_MAX], resolved[PATH_MAX] = "";
  snprintf(known, sizeof known, "%s%s", *path == '/' ? "/" : "./", path);
  const char *rest = "";
  size_t skipped = *path == '/' ? 1 : 2;
  for (char *slash; (!whole || !realpath(known, resolved)) && (slash = strrchr(known + skipped - 1, '/'));
       whole = true) {
    rest = path + (slash + 1 - known - skipped);
    *slash = 0;
  }
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_format(&text, "%s%s%s", resolved, *rest && strcmp(resolved, "/") != 0 ? "/" : "", rest);
  if (text.state) answer->state = text.state;
  bt_fields_add(answer, bt_buffer_span(&text));
}

/* Does not wait for the other end of a named pipe. */
static int open_regular(const char *path, int flags, struct stat *facts) {
  BT_AUTO_FD int file = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
  if (file < 0 || fstat(file, facts) != 0) return -1;
  errno = S_ISDIR(facts->st_mode) ? EISDIR : ENXIO;
  return S_ISREG(facts->st_mode) ? bt_steal_fd(&file) : -1;
}

static int read_file(const char *path, bt_fields *request, bt_buffer *answer) {
  uint64_t offset = bt_fields_number(request), most = bt_fields_number(request),
           whole = bt_fields_number(request);
  struct stat facts;
  BT_AUTO_FD int file = open_regular(path, O_RDONLY, &facts);
  if (file < 0 || (offset && lseek(file, (off_t)offset, SEEK_SET) < 0)) return errno;
  if (whole && (uint64_t)facts.st_size > offset + most) return EFBIG;
  BT_AUTO_BUFFER bt_buffer content = {0};
  static char bytes[1 << 18];
  for (ssize_t count = 1; count > 0 && content.length < most;) {
    count = read(file, bytes, most - content.length < sizeof bytes ? most - content.length : sizeof bytes);
    if (count < 0) return errno;
    bt_buffer_add(&content, bytes, (size_t)count);
    if (content.state) return ENOMEM;
  }
  add_resolved(answer, path, true);
  bt_fields_add_number(answer, (uint64_t)facts.st_size);
  bt_fields_add(answer, bt_buffer_span(&content));
  return 0;
}

static bool make_parents(const char *path) {
  char parent[PATH_MAX];
  snprintf(parent, sizeof parent, "%s", path);
  for (char *slash = parent + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = 0;
    if (access(parent, F_OK) != 0 && mkdir(parent, 0777) != 0) return false;
  }
  return true;
}

static int write_file(const char *path, bt_fields *request, bt_buffer *answer) {
  bt_span content = bt_fields_next(request);
  bool append = bt_fields_number(request);
  int flags = O_WRONLY | O_CREAT | (append ? O_APPEND : 0); /* after O_TRUNC, ext4 would flush at the close */
  struct stat facts;
  BT_AUTO_FD int file = open_regular(path, flags, &facts);
  if (file < 0 && errno == ENOENT && make_parents(path)) file = open_regular(path, flags, &facts);
  if (file < 0 || !write_whole(file, content)) return errno;
  if (!append && (size_t)facts.st_size > content.length && ftruncate(file, (off_t)content.length) != 0)
    return errno;
  if (close(bt_steal_fd(&file)) != 0) return errno;
  add_resolved(answer, path, true);
  bt_fields_add_number(answer, (append ? (uint64_t)facts.st_size : 0) + content.length);
  return 0;
}

static int list_folder(const char *path, bt_buffer *answer) {
  struct dirent **entries;
  BT_AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  int count = folder < 0 ? -1 : scandirat(folder, ".", &entries, NULL, alphasort);
  if (count < 0) return errno;
  add_resolved(answer, path, true);
  for (int i = 0; i < count; free(entries[i++])) {
    const char *name = entries[i]->d_name;
    struct stat facts = {0};
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
    fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW);
    bt_fields_add_text(answer, name);
    bt_fields_add_text(answer, type_of(facts.st_mode));
    bt_fields_add_number(answer, (uint64_t)facts.st_size);
  }
  free(entries);
  return 0;
}

static int describe(const char *path, bt_buffer *answer) {
  struct stat facts = {0};
  bool exists = stat(path, &facts) == 0 || (errno == ENOENT && lstat(path, &facts) == 0);
  if (!exists && errno != ENOENT && errno != ENOTDIR) return errno;
  add_resolved(answer, path, true);
  bt_fields_add_number(answer, (uint64_t)facts.st_size);
  bt_fields_add_text(answer, exists ? type_of(facts.st_mode) : "missing");
  return 0;
}

int action_on_file(bt_action action, bt_fields *request, bt_buffer *answer) {
  bt_span path = bt_fields_next(request);
  if (path.length == 0) return ENOENT;
  if (path.length + sizeof "./" > PATH_MAX) return ENAMETOOLONG;
  switch (action) {
  case BT_ACTION_READ: return read_file(path.bytes, request, answer);
  case BT_ACTION_WRITE: return write_file(path.bytes, request, answer);
  case BT_ACTION_LIST: return list_folder(path.bytes, answer);
  case BT_ACTION_STAT: return describe(path.bytes, answer);
  case BT_ACTION_REMOVE: add_resolved(answer, path.bytes, false); return remove(path.bytes) == 0 ? 0 : errno;
  default: return EINVAL;
  }
}
