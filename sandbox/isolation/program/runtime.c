/* Starts an OCI runtime or QEMU. */
#include "sandbox/isolation/program/parts.h"

#include <sys/mount.h>
#include <sys/socket.h>

/* The mount points that a root file system lacks are made in a layer above it. */
static void lay_root_file_system(const char *root) {
  make_mount(root, "lower", NULL, MS_BIND, NULL);
  if (mkdir("upper", 0755) != 0 || mkdir("work", 0755) != 0) give_up("cannot make a layer");
  make_mount("overlay", "root", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work,userxattr");
}

/* The root is the native sandbox's own view, with all its rules, and without what the runtime provides anew.
 */
static void lay_view(void) {
  make_mount("/", "root", NULL, MS_BIND | MS_REC, NULL);
  make_mount("tmpfs", "root/dev", "tmpfs", 0, NULL);
  make_mount("tmpfs", "root/proc", "tmpfs", MS_RDONLY, NULL);
}

void runtime_lay_bundle(bt_span configuration, const char *root) {
  make_mount("tmpfs", BT_GUEST_BUNDLE, "tmpfs", 0, NULL);
  if (chdir(BT_GUEST_BUNDLE) != 0) give_up("cannot enter the bundle");
  if (*root)
    lay_root_file_system(root);
  else
    lay_view();
  BT_AUTO_FD int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  BT_AUTO_BUFFER bt_buffer program = {0};
  if (!read_whole(self, &program)) give_up("cannot copy the guest program");
  make_file(BT_GUEST_NAME, bt_buffer_span(&program), 0555);
  make_file("config.json", configuration, 0400);
}

runtime runtime_start(char **arguments, const bt_guest_setup *setup) {
  bool with_monitor = setup->mode == BT_GUEST_SAVE_SNAPSHOT || setup->restores;
  /* The command's variables are not for the runtime. Go's threads count against the limit on processes. */
  char *variables[] = {"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "GOMAXPROCS=2",
                       NULL, NULL};
  int input[2], output[2], log[2], monitor[2] = {-1, -1};
  if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC) || pipe2(log, O_CLOEXEC | O_NONBLOCK) ||
      (with_monitor && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, monitor)))
    give_up("cannot make a pipe");
  pid_t process = fork();
  if (process < 0) give_up("cannot start a process");
  if (process == 0) {
    setsid(); /* away from the terminal and its signals */
    reset_signals();
    dup2(input[0], STDIN_FILENO);
    dup2(output[1], STDOUT_FILENO);
    dup2(log[1], STDERR_FILENO);
    if (with_monitor) dup2(monitor[1], BT_GUEST_MONITOR_FD);
    if (with_monitor || setup->mode == BT_GUEST_MICROVM) dup2(STDERR_FILENO, BT_GUEST_CONSOLE_FD);
    if (setup->restores) variables[2] = preload_read_only_open();
    execve(arguments[0], arguments, variables);
    give_up("cannot run %s", arguments[0]);
  }
  close(input[0]), close(output[1]), close(log[1]);
  bt_close(&monitor[1]);
  set_nonblocking(input[1]);
  set_nonblocking(output[0]);
  return (runtime){process, input[1], output[0], log[0], monitor[0]};
}

void runtime_failed(const runtime *started) {
  char log[1500] = "";
  poll(&(struct pollfd){started->log, POLLIN, 0}, 1, 200);
  ssize_t length = read(started->log, log, sizeof log - 1);
  while (length > 0 && log[length - 1] == '\n') log[--length] = 0;
  errno = 0;
  give_up("the isolation's runtime stopped before the command ended (`bactrian doctor` tests it)%s%s",
          *log ? ":\n" : "", log);
}

void runtime_await_detach(const runtime *started, bool limits_processes) {
  int status;
  if (waitpid(started->process, &status, 0) < 0 || status != 0) runtime_failed(started);
  /* The runtime has gone. Children that are never reaped use up what it was allowed, less the driver's place
   * and the relay's, and so leave the command exactly its own limit. */
  for (int i = 2; limits_processes && i < BT_GUEST_RUNTIME_PROCESSES; i++) {
    pid_t child = fork();
    if (child == 0) _exit(0);
    if (child < 0) give_up("cannot apply limits.processes");
  }
}

/* Sends one QMP command, with the snapshot's descriptor, which only getfd takes. Gives the answer. */
static const char *ask(const runtime *started, const char *command) {
  static char line[4096];
  _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(int))] = {0};
  struct iovec text = {(char *)command, strlen(command)};
  struct msghdr message = {
      .msg_iov = &text, .msg_iovlen = 1, .msg_control = space, .msg_controllen = sizeof space};
  *CMSG_FIRSTHDR(&message) =
      (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &(int){BT_GUEST_SNAPSHOT_FD}, sizeof(int));
  if (sendmsg(started->monitor, &message, 0) < 0) runtime_failed(started);
  do {
    size_t length = 0;
    for (char byte = 0; byte != '\n'; line[length] = 0) {
      if (read(started->monitor, &byte, 1) != 1) runtime_failed(started);
      if (length < sizeof line - 1) line[length++] = byte;
    }
    errno = 0;
    if (strstr(line, "\"error\"") || strstr(line, "\"failed\""))
      give_up("QEMU cannot use the snapshot: %s", line);
  } while (!strstr(line, "\"return\""));
  return line;
}

/* The guest's memory is a file of its own, so the migration carries only the state of its devices. */
static void prepare_migration(const runtime *started) {
  ask(started, "{\"execute\": \"qmp_capabilities\"}");
  ask(started, "{\"execute\": \"migrate-set-capabilities\", \"arguments\": {\"capabilities\": "
               "[{\"capability\": \"x-ignore-shared\", \"state\": true}]}}");
  ask(started, "{\"execute\": \"getfd\", \"arguments\": {\"fdname\": \"snapshot\"}}");
}

void runtime_restore_snapshot(const runtime *started) {
  prepare_migration(started);
  ask(started, "{\"execute\": \"migrate-incoming\", \"arguments\": {\"uri\": \"fd:snapshot\"}}");
  close(started->monitor);
}

void runtime_save_snapshot(const runtime *started) {
  prepare_migration(started);
  ask(started, "{\"execute\": \"migrate\", \"arguments\": {\"uri\": \"fd:snapshot\"}}");
  while (!strstr(ask(started, "{\"execute\": \"query-migrate\"}"), "\"completed\"")) usleep(20000);
  int status;
  if (!write_whole(started->monitor, bt_span_of("{\"execute\": \"quit\"}")) ||
      waitpid(started->process, &status, 0) < 0 || status != 0)
    runtime_failed(started);
}
