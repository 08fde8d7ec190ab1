/* User namespaces and capabilities. */
#include "sandbox/program/launcher.h"
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

void give_up_on_namespaces(const char *step) {
  const char *cause = strerror(errno);
  errno = 0;
  give_up("user namespaces are restricted here (cannot %s: %s); `bactrian doctor` gives the remedy", step,
          cause);
}

static bool map_one(int process, const char *file, unsigned inside, unsigned outside) {
  char line[64];
  snprintf(line, sizeof line, "%u %u 1", inside, outside);
  return write_text(process, file, line);
}

/* Root maps every user to itself, so that init can reach whatever the library saw when it chose the mounts.
 * The command gains nothing by that: it has no capability with which to become another user. */
bool map_identities(pid_t process) {
  static const char everyone[] = "0 0 4294967295";
  char path[32];
  snprintf(path, sizeof path, "/proc/%d", process);
  BT_AUTO_FD int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  uid_t user = geteuid();
  gid_t group = getegid();
  if (folder < 0) return false;
  if (!(user == 0 && write_text(folder, "uid_map", everyone)) && !map_one(folder, "uid_map", user, user))
    return false;
  if (user == 0 && write_text(folder, "gid_map", everyone)) return true;
  return write_text(folder, "setgroups", "deny") && map_one(folder, "gid_map", group, group);
}

/* The kernel locks the mounts that a nested user namespace inherits, so its root cannot undo them. */
void become_nested_root(void) {
  uid_t user = geteuid();
  gid_t group = getegid();
  prctl(PR_SET_DUMPABLE, 1); /* or the maps are not ours to write */
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) give_up_on_namespaces("nest one");
  BT_AUTO_FD int self = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (!map_one(self, "uid_map", 0, user) || !write_text(self, "setgroups", "deny") ||
      !map_one(self, "gid_map", 0, group))
    give_up_on_namespaces("map a user");
}

static void keep_capabilities(uint32_t kept) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{.effective = kept, .permitted = kept}};
  if (syscall(SYS_capset, &header, sets) != 0) give_up("cannot drop capabilities");
}

void keep_only_tracing(void) { keep_capabilities(1U << CAP_SYS_PTRACE); }

/* Without a user namespace the first two steps may not be ours to take. Then no_new_privs does their work:
 * an exec cannot bring back what the last step drops. */
void drop_capabilities(void) {
  if (prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED) != 0 && errno != EPERM)
    give_up("cannot give up root's privileges");
  for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0;) capability++;
  keep_capabilities(0);
}
