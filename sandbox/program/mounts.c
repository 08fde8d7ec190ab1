/* Builds the sandbox's file system, in four steps:
 *
 *   1. take a detached copy of each part of the host that must show through;
 *   2. make every mount read-only;
 *   3. pin the parents of protected paths;
 *   4. attach the mounts, parents first.
 *
 * Paths are opened without following links, so one that is swapped meanwhile stops the set-up. What is made
 * from nothing lives in one tmpfs, the stage, and so no mount point is ever created on the host. */
#include "sandbox/program/launcher.h"
#include <linux/mount.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif
#define INERT (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define READ_ONLY (INERT | MOUNT_ATTR_RDONLY)

typedef struct {
  request *asked;
  int stage;
} builder;

static void restrict_mount(int mount, uint64_t attributes, const char *path) {
  struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
  if (syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) != 0)
    give_up("cannot restrict the mount of %s", path);
}

static int copy_mount(int from, const char *name, uint64_t attributes, const char *path) {
  int mount = (int)syscall(SYS_open_tree, from, name,
                           OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH);
  if (mount < 0) give_up("cannot copy the mount of %s", path);
  if (attributes) restrict_mount(mount, attributes, path);
  return mount;
}

static void attach(int mount, int target, const char *name, const char *path) {
  if (syscall(SYS_move_mount, mount, "", target, name, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) !=
      0)
    give_up("cannot mount %s", path);
}

/* `options` holds pairs of a name and a value (NULL for a flag), and ends with NULL. Gives -1 on failure. */
static int new_file_system(const char *type, const char *const *options, unsigned attributes) {
  BT_AUTO_FD int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
  if (context < 0) return -1;
  for (; options && options[0]; options += 2)
    if (syscall(SYS_fsconfig, context, options[1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, options[0],
                options[1], 0) != 0)
      return -1;
  if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0) return -1;
  return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
}

/* Gives -1 if the path has gone since the library saw it. */
static int open_path(const char *path, int flags) {
  int descriptor = bt_open_exact(AT_FDCWD, path, O_PATH | flags);
  if (descriptor < 0 && errno != ENOENT) give_up("cannot open %s", path);
  return descriptor;
}

static bool is_folder(int descriptor) {
  struct stat facts;
  return fstat(descriptor, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static void make_file(int folder, const char *name, mode_t mode, bt_span content) {
  BT_AUTO_FD int file = openat(folder, name, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
  if (file < 0 || (content.length && write(file, content.bytes, content.length) != (ssize_t)content.length))
    give_up("cannot make %s", name);
}

static void make_folder(int folder, const char *name, mode_t mode) {
  if (mkdirat(folder, name, mode) != 0 && errno != EEXIST) give_up("cannot make %s", name);
}

/* Older kernels copy only attached mounts, so the stage is attached, where the new /proc will cover it. */
static int make_stage(const bt_sandbox_limits *limits) {
  char size[32];
  snprintf(size, sizeof size, "%llu", (unsigned long long)limits->memory);
  const char *options[] = {"mode", "755", limits->memory ? "size" : NULL, size, NULL};
  int stage = new_file_system("tmpfs", options, INERT);
  if (stage < 0) give_up_on_namespaces("mount a tmpfs");
  attach(stage, AT_FDCWD, "/proc", "/proc");
  make_folder(stage, "folder", 0555);
  make_file(stage, "file", 0, bt_span_of(""));
  return stage;
}

static int make_overlay(const bt_entry *entry, int lower) {
  char upper_path[PATH_MAX], work_path[PATH_MAX];
  if (!bt_path_join(upper_path, entry->detail, "upper") || !bt_path_join(work_path, entry->detail, "work"))
    give_up("cannot use the layer in %s", entry->detail);
  BT_AUTO_FD int upper = open_path(upper_path, O_DIRECTORY), work = open_path(work_path, O_DIRECTORY);
  /* Naming them by descriptor spares us overlayfs's rules for commas and colons. */
  char names[3][32];
  const int folders[] = {lower, upper, work};
  for (size_t i = 0; i < BT_COUNT(folders); i++)
    snprintf(names[i], sizeof names[i], "/proc/self/fd/%d", folders[i]);
  const char *options[] = {"lowerdir", names[0],    "upperdir", names[1], "workdir",
                           names[2],   "userxattr", NULL,       NULL};
  int overlay = new_file_system("overlay", options, INERT);
  if (overlay < 0)
    give_up("cannot put an overlay on %s, which must hold no mount, with its layer in %s, which must be on a "
            "local file system such as ext4, XFS or Btrfs",
            entry->text, entry->detail);
  return overlay;
}

static int make_proc(const bt_launch_header *launch) {
  unsigned attributes = (launch->privileged ? INERT : READ_ONLY) | MOUNT_ATTR_NOEXEC;
  int proc = new_file_system("proc", NULL, attributes);
  if (proc < 0 && launch->outer_proc) return copy_mount(AT_FDCWD, "/proc", attributes, "/proc");
  errno = 0;
  if (proc < 0)
    give_up("cannot mount a private /proc, as in a container that masks parts of it; `bactrian doctor` "
            "gives the remedy");
  return proc;
}

/* Step 1, for one entry. Gives -1 for those that need nothing from the host. */
static int take_source(const request *asked, const bt_entry *entry) {
  bool is_device = entry->tag == BT_MOUNT_DEVICE;
  if (entry->tag == BT_MOUNT_PROC) return make_proc(&asked->launch);
  if (entry->tag != BT_MOUNT_SHOW && entry->tag != BT_MOUNT_WRITABLE && entry->tag != BT_MOUNT_RUNTIME &&
      entry->tag != BT_MOUNT_CACHE && !is_device)
    return -1;
  BT_AUTO_FD int source = open_path(is_device ? entry->detail : entry->text, 0);
  if (source < 0) return -1;
  if (entry->tag == BT_MOUNT_WRITABLE && *entry->detail) return make_overlay(entry, source);
  /* A device takes writes even on a read-only mount, which keeps its mode and owner from being changed. */
  uint64_t attributes = is_device ? MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID : INERT;
  return copy_mount(source, "", entry->tag == BT_MOUNT_SHOW ? READ_ONLY : attributes, entry->text);
}

/* Pins must be on the overlay's own entries, so it is mounted twice: here, beneath them, and again above. */
static void lay_overlays(request *asked, int supervisor) {
  for (size_t i = 0; i < asked->mount_count; i++) {
    const bt_entry *entry = &asked->entries[i];
    if (entry->tag != BT_MOUNT_WRITABLE || !*entry->detail || asked->roots[i] < 0) continue;
    BT_AUTO_FD int overlay = asked->roots[i], target = open_path(entry->text, 0);
    attach(overlay, target, "", entry->text);
    asked->roots[i] = copy_mount(overlay, "", 0, entry->text);
    bt_message_tell(supervisor, BT_MESSAGE_LAYER, (int)i, asked->roots[i]);
  }
}

/* The kernel refuses to rename or remove what is a mount point anywhere in the namespace. These mounts go on
 * the tree that step 4 covers, so the command never crosses one, and can still move files between folders. */
static void pin_parents(const builder *self) {
  for (size_t i = self->asked->count; i-- > 0;) { /* children first, since a pin hides them */
    const bt_entry *entry = &self->asked->entries[i];
    if (entry->tag != BT_ENTRY_PIN) continue;
    BT_AUTO_FD int target = open_path(entry->text, O_NOFOLLOW);
    if (target < 0) continue;
    BT_AUTO_FD int pin = copy_mount(self->stage, is_folder(target) ? "folder" : "file", 0, entry->text);
    attach(pin, target, "", entry->text);
  }
}

/* If the entry lies in a folder of the stage, makes its parents there and gives its name on the stage. */
static bool place_on_stage(const builder *self, const bt_entry *entry, char name[PATH_MAX]) {
  const char *last = bt_path_name(entry->text);
  if (!*last) return false;
  snprintf(name, PATH_MAX, "%.*s", (int)(last - entry->text - 1), entry->text);
  const bt_entry *parent = request_mount_of(self->asked, name);
  if (!parent || (parent->tag != BT_MOUNT_HIDE && parent->tag != BT_MOUNT_SCRATCH)) return false;
  int start = snprintf(name, PATH_MAX, "%td/", parent - self->asked->entries);
  snprintf(name + start, PATH_MAX - (size_t)start, "%s", bt_path_beneath(parent->text, entry->text));
  for (char *slash = name + start; (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = '\0';
    make_folder(self->stage, name, 0755);
  }
  return true;
}

static bt_span content_of(const bt_entry *entry) {
  if (entry->tag == BT_MOUNT_TEXT) return bt_span_of(entry->detail);
  size_t length = strlen(entry->detail) / 2;
  char *bytes = allocate(length, 1);
  for (size_t i = 0; i < length; i++)
    bytes[i] = (char)strtoul((char[]){entry->detail[2 * i], entry->detail[2 * i + 1], '\0'}, NULL, 16);
  return (bt_span){bytes, length};
}

/* The mount for an entry that step 1 did not serve. `target` is -1 where the mount point is ours to make. */
static int make_source(const builder *self, const bt_entry *entry, int target) {
  static const char *const terminal_options[] = {"mode", "620", "ptmxmode", "666", NULL};
  char name[32];
  snprintf(name, sizeof name, "%td", entry - self->asked->entries);
  switch (entry->tag) {
  case BT_MOUNT_PROTECT: return target < 0 ? -1 : copy_mount(target, "", READ_ONLY, entry->text);
  case BT_MOUNT_HIDE:
    if (target >= 0 && !is_folder(target)) return copy_mount(self->stage, "file", READ_ONLY, entry->text);
    make_folder(self->stage, name, 0755);
    return copy_mount(self->stage, name, READ_ONLY, entry->text);
  case BT_MOUNT_SCRATCH:
    make_folder(self->stage, name, 01777);
    return copy_mount(self->stage, name, 0, entry->text);
  case BT_MOUNT_TEXT:
  case BT_MOUNT_BYTES:
    make_file(self->stage, name, 0400, content_of(entry));
    return copy_mount(self->stage, name, READ_ONLY, entry->text);
  case BT_MOUNT_TERMINALS: {
    int terminals = new_file_system("devpts", terminal_options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
    if (terminals < 0) give_up("cannot mount %s", entry->text);
    return terminals;
  }
  default: return -1;
  }
}

/* Step 4, for one entry. */
static void mount_entry(const builder *self, const bt_entry *entry, int *source) {
  char name[PATH_MAX];
  bool staged = place_on_stage(self, entry, name);
  if (entry->tag == BT_MOUNT_LINK || entry->tag == BT_MOUNT_FOLDER) {
    if (staged && entry->tag == BT_MOUNT_FOLDER) make_folder(self->stage, name, 0755);
    if (staged && entry->tag == BT_MOUNT_LINK && symlinkat(entry->detail, self->stage, name) != 0)
      give_up("cannot make the link %s", entry->text);
    return;
  }
  BT_AUTO_FD int target = staged ? -1 : open_path(entry->text, 0);
  if (!staged && target < 0) return;
  if (*source < 0) *source = make_source(self, entry, target);
  if (*source < 0) return;
  if (staged) {
    if (is_folder(*source))
      make_folder(self->stage, name, 0755);
    else if (mknodat(self->stage, name, S_IFREG, 0) != 0)
      give_up("cannot make %s", entry->text);
    target = open_path(entry->text, 0);
  }
  attach(*source, target, "", entry->text);
  if (strcmp(entry->text, "/") == 0 && (fchdir(*source) != 0 || chroot(".") != 0))
    give_up("cannot change the root");
  /* There may be thousands of these, and Landlock has no use for them. */
  if (entry->tag == BT_MOUNT_PROTECT || entry->tag == BT_MOUNT_HIDE) bt_close(source);
}

void mounts_build(request *asked, int supervisor) {
  struct rlimit files, raised;
  getrlimit(RLIMIT_NOFILE, &files);
  raised = (struct rlimit){files.rlim_max, files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  mode_t mask = umask(0);

  for (size_t i = 0; i < asked->mount_count; i++) asked->roots[i] = take_source(asked, &asked->entries[i]);
  lay_overlays(asked, supervisor);
  BT_AUTO_FD int root = open_path("/", 0);
  restrict_mount(root, READ_ONLY, "/");
  builder self = {asked, make_stage(&asked->launch.limits)};
  pin_parents(&self);
  for (size_t i = 0; i < asked->mount_count; i++) mount_entry(&self, &asked->entries[i], &asked->roots[i]);

  close(self.stage);
  umask(mask);
  setrlimit(RLIMIT_NOFILE, &files);
}
