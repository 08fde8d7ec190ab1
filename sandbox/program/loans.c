#include "sandbox/program/loans.h"
#include "sandbox/program/removal.h"
#include "sandbox/program/sweep.h"
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* For all loans together. Each file also counts as a page. */
#define MAX_LENT_BYTES ((size_t)64 << 20)
#define FILE_COST 4096

static loan *loans;
static size_t lent_bytes;
static int user_namespace = -1, mount_namespace = -1;

static int open_namespace(pid_t process, const char *kind) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/ns/%s", process, kind);
  return open(path, O_RDONLY | O_CLOEXEC);
}

void loans_prepare(pid_t init) {
  user_namespace = open_namespace(init, "user");
  mount_namespace = open_namespace(init, "mnt");
}

const loan *loans_all(void) { return loans; }

const loan *loan_at(const char *path) {
  const loan *each = loans;
  while (each && strcmp(each->path, path) != 0) each = each->next;
  return each;
}

void loans_release_beneath(const char *holder) {
  for (loan *lent = loans; lent; lent = lent->next)
    if (bt_path_beneath(holder, lent->path)) lent->went_with_holder = true;
}

bool read_content(int folder, const char *name, mode_t mode, bt_buffer *out) {
  if (!S_ISLNK(mode)) {
    BT_AUTO_FD int file = S_ISREG(mode) ? bt_open_exact(folder, name, O_RDONLY | O_NONBLOCK) : -1;
    return bt_read_into(file, out);
  }
  char target[PATH_MAX];
  ssize_t length = readlinkat(folder, name, target, sizeof target);
  if (length > 0) bt_buffer_add(out, target, (size_t)length);
  return length > 0 && !out->state;
}

static bool copy_tree(loan *lent, int folder, const char *name, const char *path, int depth) {
  struct stat facts;
  if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0 || depth > MAX_REVIEW_DEPTH) return false;
  if ((lent_bytes += FILE_COST) >= MAX_LENT_BYTES) return false;
  if (!S_ISDIR(facts.st_mode)) {
    lent_file *file = allocate(0, sizeof *file);
    *file = (lent_file){lent->files, strdup(path), facts.st_mode, {.ceiling = MAX_LENT_BYTES - lent_bytes}};
    lent->files = file;
    bool copied = file->path && read_content(folder, name, facts.st_mode, &file->content);
    lent_bytes += file->content.length;
    return copied;
  }
  BT_AUTO_FD int inner = bt_open_exact(folder, name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (inner < 0 || !bt_listing_read(&listing, inner)) return false;
  BT_EACH_ENTRY(entry, &listing) {
    char child[PATH_MAX];
    if (!bt_path_join(child, path, entry->d_name) || !copy_tree(lent, inner, entry->d_name, child, depth + 1))
      return false;
  }
  return true;
}

static void loan_free(loan *lent) {
  for (lent_file *file; (file = lent->files); free(file)) {
    lent->files = file->next;
    free(file->path);
    bt_buffer_free(&file->content);
  }
  free(lent->path);
  free(lent);
}

/* Landlock keeps init from changing mounts, so a child of ours steps in to do it. */
bool unmount_inside(const char *path) {
  pid_t child = fork();
  if (child == 0) {
    if (setns(user_namespace, CLONE_NEWUSER) != 0 || setns(mount_namespace, CLONE_NEWNS) != 0) _exit(1);
    /* EINVAL: the mount went when something outside replaced the file. */
    _exit(umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) != 0 && errno != EINVAL);
  }
  int status;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Whether nothing but its protection keeps the command from `path`. */
static bool is_lendable(const request *asked, const char *path) {
  const bt_entry *mount = request_mount_of(asked, path);
  if (is_swept(mount)) return true;
  return mount && mount->tag == BT_MOUNT_PROTECT && *mount->detail && strcmp(mount->text, path) == 0;
}

/* A link is held by a pin that no path reaches. That goes once the link is made anew from out here. */
static bool release(request *asked, const loan *lent, int folder) {
  if (request_mount_at(asked, lent->path)) return unmount_inside(lent->path);
  const bt_entry *pin = request_pin_at(asked, lent->path);
  const lent_file *link = lent->files;
  if (!pin || !*pin->detail || !link || !S_ISLNK(link->mode) || strcmp(link->path, lent->path) != 0)
    return true;
  if (unlinkat(folder, bt_path_name(lent->path), 0) != 0) return false;
  loan_put_back(asked, link); /* If that fails, the sweep tries again. */
  return true;
}

static loan_answer lend(request *asked, const char *path) {
  if (loan_at(path)) return LOAN_GRANTED;
  BT_AUTO_FD int folder = is_lendable(asked, path) ? open_holder_of(asked, path) : -1;
  if (folder < 0) return LOAN_REFUSED;
  size_t before = lent_bytes;
  loan *lent = allocate(0, sizeof *lent);
  if ((lent->path = strdup(path)) && copy_tree(lent, folder, bt_path_name(path), path, 0) &&
      release(asked, lent, folder)) {
    lent->next = loans;
    loans = lent;
    return LOAN_UNMOUNTED;
  }
  lent_bytes = before;
  loan_free(lent);
  return LOAN_REFUSED;
}

/* The file is written in place, so the mount that guards it stays. Git holds its lock meanwhile. */
static bool track(request *asked, const char *path, int proposed) {
  BT_AUTO_BUFFER bt_buffer before = {.ceiling = MAX_CONFIG_BYTES}, after = {.ceiling = MAX_CONFIG_BYTES};
  BT_AUTO_FD int folder = is_lendable(asked, path) ? open_holder_of(asked, path) : -1;
  BT_AUTO_FD int file = folder < 0 ? -1 : bt_open_exact(folder, bt_path_name(path), O_RDWR | O_NONBLOCK);
  if (!bt_read_into(file, &before) || !bt_read_into(proposed, &after)) return false;
  const char *old = bt_buffer_string(&before), *new = bt_buffer_string(&after);
  if (strlen(old) != before.length || strlen(new) != after.length ||
      !git_config_change_is_harmless(path, old, new))
    return false;
  if (pwrite(file, new, after.length, 0) == (ssize_t)after.length &&
      ftruncate(file, (off_t)after.length) == 0)
    return true;
  /* The disk is full, and the old text still fits. */
  if (pwrite(file, old, before.length, 0) > 0) TEMP_FAILURE_RETRY(ftruncate(file, (off_t)before.length));
  return false;
}

void loans_serve(request *asked, int *socket) {
  bt_message message;
  BT_AUTO_FD int file = -1;
  if (!bt_message_receive(*socket, &message, &file)) {
    bt_close(socket);
    return;
  }
  loan_answer answer = LOAN_REFUSED;
  if (message.kind == BT_MESSAGE_LEND)
    answer = lend(asked, message.text);
  else if (message.kind == BT_MESSAGE_REMOVE)
    answer = removal_carry_out(asked, message.text) ? LOAN_GRANTED : LOAN_REFUSED;
  else
    answer = track(asked, message.text, file) ? LOAN_GRANTED : LOAN_REFUSED;
  bt_message_tell(*socket, message.kind, (int)answer, -1);
}

bool loan_is_unchanged(const loan *lent, int folder, const char *name, const char *path) {
  const lent_file *file = lent->files;
  while (file && strcmp(file->path, path) != 0) file = file->next;
  struct stat facts;
  if (!file || fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0) return false;
  BT_AUTO_BUFFER bt_buffer now = {.ceiling = file->content.length + 1};
  return (facts.st_mode & S_IFMT) == (file->mode & S_IFMT) && facts.st_nlink == 1 &&
         read_content(folder, name, facts.st_mode, &now) &&
         bt_span_compare(bt_buffer_span(&now), bt_buffer_span(&file->content)) == 0;
}

static int make_holder_of(request *asked, const char *path) {
  int folder = open_holder_of(asked, path);
  if (folder >= 0 || errno != ENOENT) return folder;
  char parent[PATH_MAX];
  bt_path_folder(parent, path);
  BT_AUTO_FD int above = make_holder_of(asked, parent);
  if (above < 0 || !bt_folder_unlock(above, "") || mkdirat(above, bt_path_name(parent), ACCESSPERMS) != 0)
    return -1;
  return open_holder_of(asked, path);
}

bool loan_put_back(request *asked, const lent_file *file) {
  const char *name = bt_path_name(file->path);
  bt_span content = bt_buffer_span(&file->content);
  BT_AUTO_FD int folder = make_holder_of(asked, file->path);
  if (folder < 0 || !bt_folder_unlock(folder, "")) return false;
  if (S_ISLNK(file->mode)) return symlinkat(content.bytes, folder, name) == 0;
  BT_AUTO_FD int made = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  return made >= 0 && write(made, content.bytes, content.length) == (ssize_t)content.length &&
         fchmod(made, file->mode & ACCESSPERMS) == 0;
}

void loans_tidy(request *asked) {
  for (const loan *lent = loans; lent; lent = lent->next) {
    if (lent->went_with_holder) continue;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", lent->path);
    for (char *slash; (slash = strrchr(path, '/')) && slash != path;) {
      *slash = '\0';
      bool stays = request_mount_at(asked, path) || strcmp(path, request_text(asked, BT_ENTRY_START)) == 0;
      BT_AUTO_FD int folder = stays ? -1 : open_holder_of(asked, path);
      if (folder < 0 || unlinkat(folder, bt_path_name(path), AT_REMOVEDIR) != 0) break;
    }
  }
}
