#include "quarantine/jails.h"

#include "base/text.h"
#include <glob.h>
#include <sys/stat.h>

#define WORKER_MEMORY ((uint64_t)1 << 30)      /* many copies of the largest request */
#define MAX_LISTED 256                         /* files, devices or system calls of the server's jail */
#define VECTOR_KERNELS "libbactrian-vector.so" /* see program/vector_kernels.c */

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
    /* Serving on a Unix socket. `connect` only ever fails. */
    "socket", "bind", "listen", "accept", "accept4", "poll", "ppoll", "select", "pselect6", "recvfrom", "sendto",
    "shutdown", "getsockopt", "setsockopt", "getsockname", "getpeername",
    NULL};
/* The server or its OpenMP runtime tries these, and manages without them. */
static const char *const server_failing_calls[] = {
    "ioctl", "prctl", "unlink", "unlinkat", "mkdir", "mkdirat", "ftruncate", "statfs", "faccessat2", "mlock",
    "sched_setscheduler", "setpriority", "getcpu", "get_mempolicy", "mbind", "membarrier",
    "connect", /* the C library asks nscd before it reads /etc/passwd */
    "getppid", "getpriority", "sched_getparam", "sched_getscheduler", "set_mempolicy", "fstatfs",
    NULL};
/* What a GPU's driver needs besides. The jail has them only when it has a device. */
static const char *const device_calls[] = {
    "ioctl", "eventfd2", "pipe2", "memfd_create", "ftruncate", "epoll_create1", "epoll_ctl", "epoll_wait",
    "epoll_pwait", "dup", "dup2", "dup3", "munlock", "mincore", "sched_get_priority_max", "sched_get_priority_min",
    NULL};
static const char *const device_files[] = {"/sys", "/usr/share/vulkan", "/etc/vulkan", "/usr/share/libdrm", NULL};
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
    if (strchr("\\*?[{},", *at)) bt_buffer_char(&pattern, '\\');
    bt_buffer_char(&pattern, *at);
  }
  bt_buffer_text(&pattern, tail);
  BT_TRY(bt_buffer_check(&pattern));
  return glob(pattern.bytes, GLOB_APPEND | GLOB_BRACE, NULL, found) == GLOB_NOSPACE ? bt_out_of_memory()
                                                                                    : BT_OK;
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
  bool has_own_prefix = name && strcmp(name, "/bin") == 0 && strcmp(folder, "/usr/bin") != 0;
  return has_own_prefix ? find_near(folder, "/{lib,lib64}", found) : BT_OK;
}

bool bt_server_has_vector_kernels(const char *program) {
  BT_AUTO(globfree) glob_t found = {0};
  return bt_succeeded(find_near(program, "/../lib/" VECTOR_KERNELS, &found)) && found.gl_pathc > 0;
}

/* Ends with NULL. `count` goes on rising once it is full. */
typedef struct {
  const char *items[MAX_LISTED + 1];
  size_t count;
} listing;

static void list_one(listing *list, const char *item) {
  if (list->count < MAX_LISTED) list->items[list->count] = item;
  list->count++;
}

static void list_all(listing *list, const char *const *items) {
  for (; items && *items; items++) list_one(list, *items);
}

static void list_strings(listing *list, const json_t *strings) {
  for (bt_walk each = {.of = strings}; bt_walk_next(&each);) list_one(list, json_string_value(each.value));
}

static void list_calls(bool has_devices, listing *allowed, listing *failing) {
  list_all(allowed, server_calls);
  if (has_devices) list_all(allowed, device_calls);
  for (const char *const *name = server_failing_calls; *name; name++)
    if (!bt_is_among(bt_span_of(*name), allowed->items, allowed->count)) list_one(failing, *name);
}

/* A block device would be a way round every rule about files. */
static bt_status check_devices(const json_t *devices) {
  for (bt_walk each = {.of = devices}; bt_walk_next(&each);) {
    const char *path = json_string_value(each.value);
    struct stat facts;
    if (lstat(path, &facts) != 0) return bt_fail_errno(BT_CONFIG, "the device %s cannot be found", path);
    if (!S_ISCHR(facts.st_mode)) return bt_fail(BT_CONFIG, "%s is not a character device", path);
  }
  return BT_OK;
}

bt_status bt_server_jail_spawn(const char *const *argv, const bt_server_reach *reach, int log,
                               bt_process **out) {
  BT_AUTO(globfree) glob_t libraries = {0};
  BT_TRY(find_libraries(argv[0], &libraries));
  BT_TRY(check_devices(reach->devices));
  listing files = {{argv[0], reach->model_file}, 2}, devices = {0}, allowed = {0}, failing = {0};
  list_all(&files, (const char *const *)libraries.gl_pathv);
  list_strings(&files, reach->files);
  list_strings(&devices, reach->devices);
  if (devices.count) list_all(&files, device_files);
  list_calls(devices.count > 0, &allowed, &failing);
  if (files.count > MAX_LISTED || devices.count > MAX_LISTED)
    return bt_fail(BT_CONFIG, "%s has over %d libraries, files or devices", argv[0], MAX_LISTED);

  bt_jail jail = {.files = files.items,
                  .socket_folder = reach->socket_folder,
                  .kept_folder = reach->prompt_folder,
                  .devices = devices.items,
                  .allowed_calls = allowed.items,
                  .failing_calls = failing.items,
                  .proc = true,
                  .account = true};
  static const char *const preload[] = {"LD_PRELOAD=" VECTOR_KERNELS, NULL};
  bt_stream output = {.kind = BT_STREAM_DESCRIPTOR, .descriptor = log};
  bt_command command = {.argv = argv,
                        .environment = bt_server_has_vector_kernels(argv[0]) ? preload : NULL,
                        .streams = {{.kind = BT_STREAM_NULL}, output, output}};
  return bt_jail_spawn(&jail, &command, out);
}
