/* Runs at build time, and writes a compiled seccomp filter, so that a start does not pay for libseccomp.
 *
 * Each filter kills a process that makes a call of a foreign ABI (32-bit x86, x32, 32-bit Arm). */
#include "base/status.h"
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* Looking into other processes. */
static const char *const tracing_calls[] = {"ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd"};

static const char *const refused_calls[] = {
    /* Changing what is mounted, or getting round it */
    "mount", "umount", "umount2", "mount_setattr", "move_mount", "open_tree", "fsopen", "fsconfig", "fsmount",
    "fspick", "pivot_root", "chroot", "open_by_handle_at", "setns",
    /* The user's keyring, which no namespace divides */
    "keyctl", "add_key", "request_key",
    /* Large parts of the kernel with a history of escapes; io_uring also makes calls that seccomp never sees
     */
    "bpf", "perf_event_open", "userfaultfd", "io_uring_setup", "io_uring_enter", "io_uring_register",
    "fanotify_init", "modify_ldt",
    /* Running the machine */
    "init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot", "swapon",
    "swapoff", "acct", "quotactl", "quotactl_fd", "syslog", "iopl", "ioperm", "vhangup"};

/* Without an IPC namespace, these would reach the host's objects. */
static const char *const shared_ipc_calls[] = {"shmget",  "shmat",      "shmctl",   "msgget", "msgsnd",
                                               "msgrcv",  "msgctl",     "semget",   "semop",  "semctl",
                                               "mq_open", "semtimedop", "mq_unlink"};

static const unsigned long namespace_flags[] = {CLONE_NEWUSER, CLONE_NEWNS,  CLONE_NEWPID,   CLONE_NEWNET,
                                                CLONE_NEWIPC,  CLONE_NEWUTS, CLONE_NEWCGROUP};

/* The kernel ignores the upper half of an int argument, so a test for equality must too. */
#define INT_IS(index, value) SCMP_CMP(index, SCMP_CMP_MASKED_EQ, 0xffffffff, value)
#define HAS_FLAG(index, flag) SCMP_CMP(index, SCMP_CMP_MASKED_EQ, flag, flag)

static void check(int result) {
  if (result >= 0) return;
  fprintf(stderr, "write_filters: libseccomp failed with %d\n", result);
  exit(1);
}

static void refuse_all(scmp_filter_ctx filter, const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++)
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), seccomp_syscall_resolve_name(names[i]), 0));
}

static void refuse_new_namespaces(scmp_filter_ctx filter) {
  for (size_t i = 0; i < BT_COUNT(namespace_flags); i++) {
    unsigned long flag = namespace_flags[i];
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1, HAS_FLAG(0, flag)));
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(unshare), 1, HAS_FLAG(0, flag)));
  }
  /* Its flags are in memory, out of a filter's sight. On ENOSYS the C library falls back to clone. */
  check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0));
}

/* Some families, such as AF_VSOCK, pass through a network namespace. */
static void refuse_odd_sockets(scmp_filter_ctx filter) {
  uint32_t refuse = SCMP_ACT_ERRNO(EAFNOSUPPORT);
  for (unsigned family = AF_INET + 1; family < AF_NETLINK; family++)
    if (family != AF_INET6)
      check(seccomp_rule_add(filter, refuse, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_EQ, family, 0)));
  check(seccomp_rule_add(filter, refuse, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0)));
  check(seccomp_rule_add(filter, refuse, SCMP_SYS(socketpair), 1, SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0)));
}

/* For allowPtrace. */
static void tracing_rules(scmp_filter_ctx filter) {
  refuse_all(filter, refused_calls, BT_COUNT(refused_calls));
  refuse_new_namespaces(filter);
  refuse_odd_sockets(filter);
  /* Typing into the terminal, pasting into the console, and changing the terminal's driver. */
  static const unsigned long requests[] = {TIOCSTI, TIOCLINUX, TIOCSETD};
  for (size_t i = 0; i < BT_COUNT(requests); i++)
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 1, INT_IS(1, requests[i])));
}

static void usual_rules(scmp_filter_ctx filter) {
  tracing_rules(filter);
  refuse_all(filter, tracing_calls, BT_COUNT(tracing_calls));
}

static void witness_opening(scmp_filter_ctx filter, int call, unsigned flags_at) {
  check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 1,
                         SCMP_CMP(flags_at, SCMP_CMP_MASKED_EQ, O_PATH | O_DIRECTORY, 0)));
  /* Before Linux 6.4, O_CREAT made a file even beside O_DIRECTORY. */
  check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 1,
                         SCMP_CMP(flags_at, SCMP_CMP_MASKED_EQ, O_PATH | O_CREAT, O_CREAT)));
}

/* Every call that can make, rename or remove a name, or open a file. witness.c reads the same list. */
static void witness_rules(scmp_filter_ctx filter) {
  static const char *const calls[] = {
      "creat",     "openat2",   "mkdir",    "mkdirat", "mknod",  "mknodat",
      "symlink",   "symlinkat", "link",     "linkat",  "rename", "renameat",
      "renameat2", "unlink",    "unlinkat", "rmdir",   "bind",   "landlock_restrict_self"};
  witness_opening(filter, SCMP_SYS(open), 1);
  witness_opening(filter, SCMP_SYS(openat), 2);
  for (size_t i = 0; i < BT_COUNT(calls); i++)
    check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(calls[i]), 0));
}

/* Where Landlock cannot tell the host's sockets from the sandbox's own. A connected pair is harmless, unless
 * it is a datagram one, which can still send to any address; SOCK_RAW is another name for that. */
static void unix_socket_rules(scmp_filter_ctx filter) {
  check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1, INT_IS(0, AF_UNIX)));
  static const unsigned types[] = {SOCK_DGRAM, SOCK_RAW};
  for (size_t i = 0; i < BT_COUNT(types); i++)
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socketpair), 1,
                           SCMP_A1(SCMP_CMP_MASKED_EQ, 0xf, types[i])));
}

/* A command on the terminal shares the caller's process group, and kill(0) reaches all of that. */
static void group_signal_rules(scmp_filter_ctx filter) {
  check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(kill), 1, INT_IS(0, 0)));
}

static void no_namespace_rules(scmp_filter_ctx filter) {
  refuse_all(filter, shared_ipc_calls, BT_COUNT(shared_ipc_calls));
  check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1,
                         SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0)));
}

static const struct {
  const char *name;
  void (*add_rules)(scmp_filter_ctx);
} filters[] = {{"usual", usual_rules},
               {"tracing", tracing_rules},
               {"witness", witness_rules},
               {"unix_sockets", unix_socket_rules},
               {"group_signals", group_signal_rules},
               {"no_namespaces", no_namespace_rules}};

int main(int argc, char **argv) {
  check(seccomp_api_set(5)); /* describe the kernels that we run on, not the one that builds us */
  for (size_t i = 0; argc == 2 && i < BT_COUNT(filters); i++) {
    if (strcmp(argv[1], filters[i].name) != 0) continue;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
    check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2));
    filters[i].add_rules(filter);
    check(seccomp_export_bpf(filter, fileno(stdout)));
    seccomp_release(filter);
    return 0;
  }
  fprintf(stderr, "usage: write_filters NAME > NAME.bpf\n");
  return 2;
}
