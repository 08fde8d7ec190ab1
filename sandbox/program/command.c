/* The last steps before the exec, in the command's own process. */
#include "base/embed.h"
#include "sandbox/landlock.h"
#include "sandbox/program/record.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

BT_EMBED(usual_filter, BT_BUILD_DIR "/sandbox/usual.bpf")
BT_EMBED(tracing_filter, BT_BUILD_DIR "/sandbox/tracing.bpf")
BT_EMBED(witness_filter, BT_BUILD_DIR "/sandbox/witness.bpf")
BT_EMBED(unix_sockets_filter, BT_BUILD_DIR "/sandbox/unix_sockets.bpf")
BT_EMBED(group_signals_filter, BT_BUILD_DIR "/sandbox/group_signals.bpf")
BT_EMBED(no_namespaces_filter, BT_BUILD_DIR "/sandbox/no_namespaces.bpf")

/* Where the settings name no limit. It stops a fork bomb, and is far above any build's needs. */
#define DEFAULT_PROCESSES 8192
/* Linux 5.19. Without it a signal could restart a call that the witness has already made. */
#define WAIT_KILLABLY (1UL << 5)

static void lower_limit(int resource, uint64_t soft, uint64_t hard) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0) give_up("cannot read a limit");
  if (hard < limit.rlim_max) limit.rlim_max = hard;
  if (soft < limit.rlim_cur) limit.rlim_cur = soft;
  if (setrlimit(resource, &limit) != 0) give_up("cannot set a limit");
}

static void apply_limits(const bt_launch_header *launch, const cgroups *groups, bool has_witness) {
  const bt_sandbox_limits *limits = &launch->limits;
  cgroups_join(groups);
  /* In a user namespace this counts only the sandbox's processes, which include init and the witness. */
  uint64_t processes = (limits->processes ? limits->processes : DEFAULT_PROCESSES) + 1 + has_witness;
  if (launch->namespaces && !groups->of[CGROUP_PROCESSES].path)
    lower_limit(RLIMIT_NPROC, processes, processes);
  /* Not RLIMIT_AS: Node, Go and Java reserve far more address space than they use. */
  if (limits->memory && !groups->of[CGROUP_MEMORY].path)
    lower_limit(RLIMIT_DATA, limits->memory, limits->memory);
  if (limits->cpu_seconds) lower_limit(RLIMIT_CPU, limits->cpu_seconds, limits->cpu_seconds + 1);
  /* A size of 1 also keeps the kernel from piping a core to a handler outside. */
  lower_limit(RLIMIT_CORE, 1, 1);
}

static int try_filter(bt_span filter, unsigned long flags) {
  struct sock_fprog program = {(unsigned short)(filter.length / sizeof(struct sock_filter)),
                               (struct sock_filter *)filter.bytes};
  return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

static void install_filter(bt_span filter) {
  if (try_filter(filter, 0) != 0) give_up("cannot install seccomp");
}

/* An older kernel refuses, and so does one where a container already listens. The record then stays
 * incomplete, which only makes the sweep stricter. */
static void meet_witness(int witness) {
  int listener = try_filter(witness_filter(), SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLY);
  if (listener >= 0) record_begin();
  if (!bt_message_tell(witness, BT_MESSAGE_LISTENER, 0, listener)) give_up("cannot reach the witness");
}

/* Each further filter stands in for a layer that this kernel or this mode lacks. */
static void install_filters(const bt_launch_header *launch) {
  install_filter(launch->allow_ptrace ? tracing_filter() : usual_filter());
  if (launch->landlock_abi < BT_LANDLOCK_ABI_SOCKETS && !launch->all_unix_sockets)
    install_filter(unix_sockets_filter());
  if (launch->landlock_abi < BT_LANDLOCK_ABI_SCOPES && launch->shares_terminal)
    install_filter(group_signals_filter());
  if (!launch->namespaces) install_filter(no_namespaces_filter());
}

static void unblock_signals(void) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

/* The jail's filter allows only write and exit_group for certain, so this uses nothing else. */
static _Noreturn void report_failed_exec(const char *name) {
  int cause = errno;
  char line[512];
  snprintf(line, sizeof line, "bactrian: %.300s: %s\n", name,
           cause == ENOENT ? "command not found" : strerror(cause));
  for (char *next = line; next[1]; next++)
    if ((unsigned char)*next < ' ') *next = '?';
  if (write(STDERR_FILENO, line, strlen(line)) < 0) cause = errno;
  _exit(cause == ENOENT ? 127 : 126);
}

/* The exec wipes the memory and the registers that hold the token, so there cannot be a second one. */
static _Noreturn void enter_jail(const bt_launch_header *launch, char **arguments, int supervisor) {
  static struct sock_filter instructions[BPF_MAXINSNS];
  ssize_t size = pread(BT_FD_FILTER, instructions, sizeof instructions, 0);
  if (size <= 0) give_up("cannot read the jail's filter");
  close(BT_FD_FILTER);
  unblock_signals();
  install_filter((bt_span){(const char *)instructions, (size_t)size});
  static const bt_message started = {.kind = BT_MESSAGE_STARTED};
  if (write(supervisor, &started, offsetof(bt_message, text)) < 0) _exit(1);
  syscall(SYS_execveat, launch->has_program ? BT_FD_PROGRAM : AT_FDCWD,
          launch->has_program ? "" : arguments[0], arguments, environ, AT_EMPTY_PATH, launch->exec_token);
  report_failed_exec(arguments[0]);
}

/* execvp says EACCES if any folder in PATH is closed to us, even where the program is in none of them.
 * bt_program_find would not do here: it skips the relative folders and the files that execvp tried. */
static bool is_on_path(const char *name) {
  char *folders = getenv("PATH"), path[PATH_MAX];
  for (char *folder; (folder = strsep(&folders, ":"));)
    if (bt_path_join(path, *folder ? folder : ".", name) && access(path, F_OK) == 0) return true;
  return false;
}

void confine_helper(const bt_launch_header *launch, int ruleset) {
  drop_capabilities();
  landlock_apply(ruleset);
  install_filters(launch);
  unblock_signals();
}

void command_main(const request *asked, const cgroups *groups, int ruleset, int supervisor, int witness) {
  const bt_launch_header *launch = &asked->launch;
  char **arguments = request_list(asked, BT_ENTRY_ARGUMENT);
  environ = request_list(asked, BT_ENTRY_VARIABLE);
  apply_limits(launch, groups, witness >= 0);
  if (launch->privileged)
    become_nested_root();
  else
    drop_capabilities();
  const char *folder = request_text(asked, BT_ENTRY_START);
  if (chdir(folder) != 0) give_up("cannot start in %s", folder);
  landlock_apply(ruleset);
  if (launch->jail) enter_jail(launch, arguments, supervisor);
  if (!launch->privileged) install_filters(launch);
  if (witness >= 0) meet_witness(witness);

  bt_message_tell(supervisor, BT_MESSAGE_STARTED, 0, -1);
  unblock_signals();
  if (launch->has_program)
    fexecve(BT_FD_PROGRAM, arguments, environ);
  else
    execvp(arguments[0], arguments);
  if (errno == EACCES && !launch->has_program && !strchr(arguments[0], '/'))
    errno = is_on_path(arguments[0]) ? EACCES : ENOENT;
  report_failed_exec(arguments[0]);
}
