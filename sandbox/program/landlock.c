/* The Landlock ruleset. Beside the mounts it is a second wall, and it closes what a read-only mount leaves
 * open: the host's FIFOs and Unix sockets, and inherited files opened again through /proc. Without
 * namespaces it is the only wall. */
#include "sandbox/landlock.h"
#include "sandbox/program/launcher.h"
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>

typedef struct {
  const request *asked;
  int descriptor;
  uint64_t handled;
} ruleset;

static void allow(const ruleset *rules, int target, uint64_t rights) {
  struct stat facts;
  if (target < 0 || fstat(target, &facts) != 0) return;
  bt_landlock_rule rule = {rights & rules->handled & (S_ISDIR(facts.st_mode) ? ~0ULL : BT_LANDLOCK_ON_FILES),
                           target};
  /* EBADFD is for pipes and the like, which Landlock does not restrict. */
  if (rule.rights && syscall(SYS_landlock_add_rule, rules->descriptor, BT_LANDLOCK_BENEATH, &rule, 0) != 0 &&
      errno != EBADFD)
    give_up("cannot add a Landlock rule");
}

static void allow_path(const ruleset *rules, const char *path, uint64_t rights) {
  BT_AUTO_FD int target = bt_open_exact(AT_FDCWD, path, O_PATH);
  allow(rules, target, rights);
}

static bool hides_beneath(const request *asked, const char *path) {
  for (size_t i = 0; i < asked->mount_count; i++)
    if (asked->entries[i].tag == BT_MOUNT_HIDE && bt_path_beneath(path, asked->entries[i].text)) return true;
  return false;
}

/* Landlock only grants. To hide a path without a mount, grant each thing that lies beside the way to it. */
static void allow_reading_around(const ruleset *rules, const char *path) {
  const bt_entry *mount = request_mount_at(rules->asked, path);
  if (mount && mount->tag == BT_MOUNT_HIDE) return;
  if (!hides_beneath(rules->asked, path)) {
    allow_path(rules, path, BT_LANDLOCK_READING);
    return;
  }
  BT_AUTO_FD int folder = bt_open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder)) return;
  allow(rules, folder, BT_LANDLOCK_READ_FOLDER);
  BT_EACH_ENTRY(entry, &listing) {
    char child[PATH_MAX];
    if (entry->d_type != DT_LNK && bt_path_join(child, path, entry->d_name))
      allow_reading_around(rules, child);
  }
}

static void allow_mount(const ruleset *rules, const bt_entry *entry, int root) {
  uint64_t rights = BT_LANDLOCK_READING;
  switch (entry->tag) {
  case BT_MOUNT_WRITABLE:
  case BT_MOUNT_RUNTIME:
  case BT_MOUNT_CACHE:
  case BT_MOUNT_SCRATCH: rights |= BT_LANDLOCK_WRITING; break;
  case BT_MOUNT_DEVICE:
  case BT_MOUNT_TERMINALS: rights |= BT_LANDLOCK_WRITE_FILE | BT_LANDLOCK_TRUNCATE; break;
  case BT_MOUNT_SHOW:
  case BT_MOUNT_PROC:
  case BT_MOUNT_TEXT:
  case BT_MOUNT_BYTES: break;
  default: return;
  }
  if (rules->asked->launch.namespaces)
    allow(rules, root, rights);
  else if (entry->tag == BT_MOUNT_SHOW)
    allow_reading_around(rules, entry->text);
  else if (entry->tag != BT_MOUNT_SCRATCH && entry->tag != BT_MOUNT_TERMINALS)
    allow_path(rules, entry->tag == BT_MOUNT_DEVICE ? entry->detail : entry->text, rights);
}

/* So that /dev/stdout and its like can be opened, with no more access than the descriptor itself has. */
static void allow_streams(const ruleset *rules) {
  for (int stream = 0; stream < 3 + rules->asked->launch.descriptor_count; stream++) {
    int mode = fcntl(stream, F_GETFL) & O_ACCMODE;
    allow(rules, stream,
          (mode != O_WRONLY ? BT_LANDLOCK_READ_FILE : 0) |
              (mode != O_RDONLY ? BT_LANDLOCK_WRITE_FILE | BT_LANDLOCK_TRUNCATE : 0));
  }
}

static uint64_t handled_rights(const bt_launch_header *launch) {
  uint64_t rights = BT_LANDLOCK_WRITING | BT_LANDLOCK_MAKE_DEVICES;
  if (launch->jail || !launch->namespaces) rights |= BT_LANDLOCK_READING;
  if (launch->landlock_abi < BT_LANDLOCK_ABI_REFER) rights &= ~BT_LANDLOCK_REFER;
  if (launch->landlock_abi < BT_LANDLOCK_ABI_TRUNCATE) rights &= ~BT_LANDLOCK_TRUNCATE;
  if (launch->landlock_abi >= BT_LANDLOCK_ABI_SOCKETS && !launch->all_unix_sockets)
    rights |= BT_LANDLOCK_REACH_SOCKET;
  return rights;
}

int landlock_build(const request *asked) {
  const bt_launch_header *launch = &asked->launch;
  if (launch->landlock_abi == 0) return -1;
  bt_landlock_ruleset handled = {.files = handled_rights(launch)};
  if (launch->landlock_abi >= BT_LANDLOCK_ABI_SCOPES)
    handled.scopes =
        BT_LANDLOCK_SCOPE_SIGNALS | (launch->all_unix_sockets ? 0 : BT_LANDLOCK_SCOPE_ABSTRACT_SOCKETS);
  ruleset rules = {asked, (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
                   handled.files};
  if (rules.descriptor < 0) give_up("cannot make a Landlock ruleset");

  for (size_t i = 0; i < asked->mount_count; i++) allow_mount(&rules, &asked->entries[i], asked->roots[i]);
  for (size_t i = asked->mount_count; i < asked->count; i++) {
    const bt_entry *entry = &asked->entries[i];
    if (entry->tag == BT_ENTRY_SOCKET) allow_path(&rules, entry->text, BT_LANDLOCK_REACH_SOCKET);
    if (entry->tag == BT_ENTRY_TEMPORARY)
      allow_path(&rules, entry->text, BT_LANDLOCK_READING | BT_LANDLOCK_WRITING);
  }
  if (!launch->namespaces) allow_reading_around(&rules, "/");
  /* A jail's folders hold only what was mounted in them, so listing them reveals nothing more. */
  if (launch->jail) allow_path(&rules, "/", BT_LANDLOCK_READ_FOLDER);
  allow_streams(&rules);
  return rules.descriptor;
}

void landlock_apply(int rules) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) give_up("cannot forbid new privileges");
  if (rules >= 0 && syscall(SYS_landlock_restrict_self, rules, 0) != 0) give_up("cannot apply Landlock");
}
