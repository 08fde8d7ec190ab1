#include "quarantine/jails.h"

#include <glob.h>

#define WORKER_MEMORY ((uint64_t)1 << 30) /* many copies of the largest request */
#define MAX_SERVER_FILES 128

/* clang-format off */
static const char *const worker_calls[] = {
    "read", "brk", "mmap", "mremap", "munmap", "mprotect",
    "arch_prctl", /* the C library's start-up, on x86-64 */
    NULL};
/* The C library tries these, and manages without them. */
static const char *const worker_failing_calls[] = {
    "set_tid_address", "set_robust_list", "rseq", "prlimit64", "readlink", "readlinkat", "getrandom", "uname",
    "fstat", "newfstatat", "ioctl", "clock_gettime", "futex", "madvise",
    NULL};

static const char *const server_calls[] = {
    /* Loading libraries and the model. */
    "open", "openat", "close", "read", "pread64", "lseek", "fstat", "stat", "lstat", "newfstatat", "statx",
    "access", "faccessat", "readlink", "readlinkat", "getcwd", "getdents64", "fcntl", "fadvise64", "writev",
    /* Memory. */
    "brk", "mmap", "mremap", "munmap", "mprotect", "madvise",
    /* Threads. The jail allows `clone` for nothing else. */
    "clone", "exit", "futex", "arch_prctl", "set_tid_address", "set_robust_list", "rseq", "sched_yield",
    "sched_getaffinity", "sched_setaffinity", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn",
    "restart_syscall",
    "tgkill", /* for abort(); it has a process namespace to itself */
    /* Time, and facts about itself. */
    "clock_gettime", "clock_nanosleep", "nanosleep", "gettimeofday", "time", "getrandom", "getpid", "gettid",
    "getuid", "geteuid", "getgid", "getegid", "prlimit64", "getrusage", "sysinfo", "uname",
    /* Serving on a Unix socket. There is no `connect`. */
    "socket", "bind", "listen", "accept", "accept4", "poll", "ppoll", "select", "pselect6", "recvfrom", "sendto",
    "shutdown", "getsockopt", "setsockopt", "getsockname", "getpeername",
    NULL};
/* The server or its OpenMP runtime tries these, and manages without them. */
static const char *const server_failing_calls[] = {
    "ioctl", "prctl", "unlink", "unlinkat", "mkdir", "mkdirat", "ftruncate", "statfs", "faccessat2", "mlock",
    "sched_setscheduler", "setpriority", "getcpu", "get_mempolicy", "mbind", "membarrier",
    NULL};
/* clang-format on */

bt_status bt_worker_jail_spawn(int program, const char *const *argv, bt_process **out) {
  bt_jail jail = {.allowed_calls = worker_calls,
                  .failing_calls = worker_failing_calls,
                  .program = program,
                  .memory = WORKER_MEMORY};
  bt_command command = {.argv = argv, .streams = {{.kind = BT_STREAM_PIPE}, {.kind = BT_STREAM_PIPE}}};
  return bt_jail_spawn(&jail, &command, out);
}

/* Adds the paths that are `tail`, a pattern, in the folder of `server`. */
static bt_status find_near(const char *server, const char *tail, glob_t *found) {
  BT_AUTO_BUFFER bt_buffer pattern = {0};
  for (const char *at = server, *end = strrchr(server, '/'); at < end; at++) {
    if (strchr("\\*?[", *at)) bt_buffer_char(&pattern, '\\');
    bt_buffer_char(&pattern, *at);
  }
  bt_buffer_text(&pattern, tail);
  BT_TRY(bt_buffer_check(&pattern));
  return glob(pattern.bytes, GLOB_APPEND, NULL, found) == GLOB_NOSPACE ? bt_out_of_memory() : BT_OK;
}

/* The system's libraries, and the server's own. These are in the `lib` beside its `bin`, or next to it; that
 * folder is not shown whole, since it may be a home. */
static bt_status find_libraries(const char *server, glob_t *found) {
  if (glob("/{lib,lib64,usr/lib,usr/lib64,etc/ld.so.cache}", GLOB_BRACE, NULL, found) == GLOB_NOSPACE)
    return bt_out_of_memory();
  BT_TRY(find_near(server, "/lib*.so*", found));
  BT_AUTO_FREE char *folder = strndup(server, (size_t)(strrchr(server, '/') - server));
  if (!folder) return bt_out_of_memory();
  const char *name = strrchr(folder, '/');
  return name && strcmp(name, "/bin") == 0 && strcmp(folder, "/usr/bin") != 0
             ? find_near(folder, "/lib", found)
             : BT_OK;
}

bt_status bt_server_jail_spawn(const char *const *argv, const char *model_file, const char *socket_folder,
                               int log, bt_process **out) {
  BT_AUTO(globfree) glob_t libraries = {0};
  BT_TRY(find_libraries(argv[0], &libraries));
  const char *files[MAX_SERVER_FILES + 3] = {argv[0], model_file};
  if (libraries.gl_pathc > MAX_SERVER_FILES)
    return bt_fail(BT_CONFIG, "%s has over %d libraries beside it", argv[0], MAX_SERVER_FILES);
  for (size_t i = 0; i < libraries.gl_pathc; i++) files[2 + i] = libraries.gl_pathv[i];

  bt_jail jail = {.files = files,
                  .socket_folder = socket_folder,
                  .allowed_calls = server_calls,
                  .failing_calls = server_failing_calls,
                  .proc = true};
  bt_stream output = {.kind = BT_STREAM_DESCRIPTOR, .descriptor = log};
  bt_command command = {.argv = argv, .streams = {{.kind = BT_STREAM_NULL}, output, output}};
  return bt_jail_spawn(&jail, &command, out);
}
