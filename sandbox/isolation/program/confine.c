/* Gives the command inside a runtime the limits and the filter that it would have in the native sandbox. */
#include "sandbox/isolation/program/parts.h"

#include "base/embed.h"
#include "sandbox/landlock.h"
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <mntent.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

BT_EMBED(usual_filter, BT_BUILD_DIR "/sandbox/usual.bpf")
BT_EMBED(unix_sockets_filter, BT_BUILD_DIR "/sandbox/unix_sockets.bpf")

static void limit(int resource, uint64_t soft, uint64_t hard) {
  if (soft && setrlimit(resource, &(struct rlimit){soft, hard}) != 0) give_up("cannot set a limit");
}

static void install_filter(bt_span filter) {
  struct sock_fprog program = {(unsigned short)(filter.length / sizeof(struct sock_filter)),
                               (void *)filter.bytes};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) give_up("cannot install seccomp");
}

static void grant(int ruleset, const char *path, uint64_t rights) {
  BT_AUTO_FD int target = open(path, O_PATH | O_CLOEXEC);
  if (target >= 0)
    syscall(SYS_landlock_add_rule, ruleset, BT_LANDLOCK_BENEATH, &(bt_landlock_rule){rights, target}, 0);
}

/* A container shares the host's kernel, so a socket or a named pipe in its view is the host's real one, and a
 * read-only mount stops writes to neither. */
static void shut_out_host_channels(void) {
  int version = bt_landlock_abi();
  if (version < BT_LANDLOCK_ABI_SOCKETS) install_filter(unix_sockets_filter());
  if (version < BT_LANDLOCK_ABI_REFER) give_up("container isolation needs Landlock, of Linux 5.19 or later");
  uint64_t handled = BT_LANDLOCK_WRITE_FILE | BT_LANDLOCK_REFER |
                     (version < BT_LANDLOCK_ABI_SOCKETS ? 0 : BT_LANDLOCK_REACH_SOCKET);
  BT_AUTO_FD int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  FILE *mounts = setmntent("/proc/self/mounts", "re");
  if (ruleset < 0 || !mounts) give_up("cannot prepare Landlock");
  grant(ruleset, "/", BT_LANDLOCK_REFER); /* any ruleset forbids moving files, unless it says otherwise */
  for (const struct mntent *mount; (mount = getmntent(mounts));) {
    struct statvfs facts; /* of the topmost mount there, which may be another */
    if (!hasmntopt(mount, "ro") && statvfs(mount->mnt_dir, &facts) == 0 && !(facts.f_flag & ST_RDONLY))
      grant(ruleset, mount->mnt_dir, BT_LANDLOCK_WRITE_FILE);
  }
  endmntent(mounts);
  if (syscall(SYS_landlock_restrict_self, ruleset, 0) != 0) give_up("cannot apply Landlock");
}

/* no_new_privs keeps an exec from bringing any back. */
static void drop_capabilities(void) {
  for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0;) capability++;
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
  if (syscall(SYS_capset, &header, none) != 0) give_up("cannot drop capabilities");
}

void confine_command(const start_facts *facts) {
  const bt_sandbox_limits *limits = &facts->setup.limits;
  limit(RLIMIT_CPU, limits->cpu_seconds, limits->cpu_seconds + 1);
  if (facts->setup.mode == BT_GUEST_MICROVM) {
    machine_join_limits();
    if (setgroups(0, NULL) || setgid(facts->group) || setuid(facts->user)) give_up("cannot become the user");
  } else {
    /* gVisor applies RLIMIT_DATA to brk alone. */
    limit(facts->setup.mode == BT_GUEST_GVISOR ? RLIMIT_AS : RLIMIT_DATA, limits->memory, limits->memory);
  }
  drop_capabilities();
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) give_up("cannot forbid new privileges");
  if (facts->setup.mode == BT_GUEST_CONTAINER) shut_out_host_channels();
  install_filter(usual_filter());
}
