/* Tries each thing named on the command line, and prints "ok" or the error's name for it.
 *
 * Every attempt is harmless where it succeeds: it touches only this process, or a path that the test gave. */
#include <errno.h>
#include <fcntl.h>
#include <linux/keyctl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static void *do_nothing(void *argument) { return argument; }

/* The kernel answers bad arguments with errors of its own, which show that the call got through. */
static long reached(long result) { return result < 0 && errno != EPERM && errno != ENOSYS ? 0 : result; }

static long use_socket(const char *path, int type, int (*use)(int, const struct sockaddr *, socklen_t)) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  socklen_t length = (socklen_t)(sizeof address.sun_family + strlen(path));
  if (path[0] == '@') address.sun_path[0] = '\0';
  int pair[2] = {-1, -1};
  if (type == SOCK_DGRAM ? socketpair(AF_UNIX, type, 0, pair) != 0 : (pair[0] = socket(AF_UNIX, type, 0)) < 0)
    return -1;
  return use(pair[0], (struct sockaddr *)&address, length);
}

static int connect_to(int handle, const struct sockaddr *address, socklen_t length) {
  return connect(handle, address, length);
}

static int bind_to(int handle, const struct sockaddr *address, socklen_t length) {
  return bind(handle, address, length);
}

static long start_child(unsigned long flags) {
  long child = syscall(SYS_clone, flags, 0, 0, 0, 0);
  if (child == 0) _exit(0);
  return child;
}

static long use_memory(size_t megabytes) {
  char *memory = mmap(NULL, megabytes << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return -1;
  memset(memory, 1, megabytes << 20);
  return 0;
}

/* The children are never reaped, so each goes on counting. */
static long start_children(long count) {
  while (count-- > 0)
    if (start_child(0) < 0) return -1;
  return 0;
}

static long foreign_call(void) {
#ifdef __x86_64__
  return reached(syscall(0x40000000 | SYS_getpid)) * 0; /* x32, which most kernels answer with ENOSYS */
#else
  return syscall(SYS_getpid);
#endif
}

static long attempt(const char *name, const char *value) {
  static char zeros[256];
  char *again[] = {"probe", NULL};
  pthread_t thread;
#define IF(wanted, call)                                                                                     \
  if (strcmp(name, wanted) == 0) return call
  IF("ptrace", reached(ptrace(PTRACE_PEEKDATA, getpid(), NULL, NULL)));
  IF("process_vm_readv", syscall(SYS_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0));
  IF("mount", reached(syscall(SYS_mount, NULL, NULL, NULL, 0, NULL)));
  IF("unshare", unshare(CLONE_NEWUSER));
  IF("clone_namespace", start_child(CLONE_NEWUSER));
  IF("clone3", reached(syscall(SYS_clone3, NULL, 0)));
  IF("setns", reached(syscall(SYS_setns, -1, 0)));
  IF("keyctl", reached(syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING, 0)));
  IF("bpf", reached(syscall(SYS_bpf, -1, NULL, 0)));
  IF("perf_event_open", reached(syscall(SYS_perf_event_open, NULL, 0, -1, -1, -1)));
  IF("io_uring", reached(syscall(SYS_io_uring_setup, 0, zeros)));
  IF("type", reached(syscall(SYS_ioctl, -1, TIOCSTI, "x")));
  IF("type_high_bits", reached(syscall(SYS_ioctl, -1, TIOCSTI | 1UL << 32, "x")));
  IF("paste", reached(syscall(SYS_ioctl, -1, TIOCLINUX, zeros)));
  IF("foreign", foreign_call());
  IF("inet", socket(AF_INET, SOCK_STREAM, 0));
  IF("connect", use_socket(value, SOCK_STREAM, connect_to));
  IF("datagram", use_socket(value, SOCK_DGRAM, connect_to));
  IF("bind", use_socket(value, SOCK_STREAM, bind_to));
  IF("read", open(value, O_RDONLY));
  IF("write", open(value, O_WRONLY | O_CREAT | O_NONBLOCK, 0600));
  IF("execve", execve(value, again, environ));
  IF("execveat", syscall(SYS_execveat, AT_FDCWD, value, again, environ, 0, 0));
  IF("thread", -(errno = pthread_create(&thread, NULL, do_nothing, NULL)));
  IF("children", start_children(strtol(value, NULL, 10)));
  IF("memory", use_memory(strtoul(value, NULL, 10)));
  IF("variable", getenv(value) ? 0 : -(errno = ENOENT));
  IF("getppid", syscall(SYS_getppid));
  abort();
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    char *value = argv[i], *name = strsep(&value, "="), line[64];
    long result = attempt(name, value ? value : "");
    int length =
        snprintf(line, sizeof line, "%s%s", i > 1 ? " " : "", result < 0 ? strerrorname_np(errno) : "ok");
    if (write(STDOUT_FILENO, line, (size_t)length) < 0) return 1;
  }
  return 0;
}
