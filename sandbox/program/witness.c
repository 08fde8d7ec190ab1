#include "sandbox/program/witness.h"
#include "base/thread.h"
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* Linux 6.6: wake the witness on the caller's own core, which is several times quicker. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_IN_STEP 1UL
#define SMALLEST_PAGE 4096
#define STACK_BYTES ((size_t)512 << 10)

/* Where a call keeps each argument, counted from 1. 0 is for one that it lacks. */
typedef struct {
  int number;
  call_kind kind;
  int from, path, source_from, source, flags, mode, device;
  int fixed_flags;
} layout;

static const layout layouts[] = {
    {SYS_openat, CALL_OPEN, .from = 1, .path = 2, .flags = 3, .mode = 4},
    {SYS_mkdirat, CALL_MKDIR, .from = 1, .path = 2, .mode = 3},
    {SYS_mknodat, CALL_MKNOD, .from = 1, .path = 2, .mode = 3, .device = 4},
    {SYS_symlinkat, CALL_SYMLINK, .source = 1, .from = 2, .path = 3},
    {SYS_linkat, CALL_LINK, .source_from = 1, .source = 2, .from = 3, .path = 4, .flags = 5},
    {SYS_renameat2, CALL_RENAME, .source_from = 1, .source = 2, .from = 3, .path = 4, .flags = 5},
    {SYS_unlinkat, CALL_REMOVE, .from = 1, .path = 2, .flags = 3},
#ifdef SYS_renameat
    {SYS_renameat, CALL_RENAME, .source_from = 1, .source = 2, .from = 3, .path = 4},
#endif
#ifdef SYS_open
    {SYS_open, CALL_OPEN, .path = 1, .flags = 2, .mode = 3},
    {SYS_creat, CALL_OPEN, .path = 1, .mode = 2, .fixed_flags = O_WRONLY | O_CREAT | O_TRUNC},
    {SYS_mkdir, CALL_MKDIR, .path = 1, .mode = 2},
    {SYS_mknod, CALL_MKNOD, .path = 1, .mode = 2, .device = 3},
    {SYS_symlink, CALL_SYMLINK, .source = 1, .path = 2},
    {SYS_link, CALL_LINK, .source = 1, .path = 2},
    {SYS_rename, CALL_RENAME, .source = 1, .path = 2},
    {SYS_unlink, CALL_REMOVE, .path = 1},
    {SYS_rmdir, CALL_REMOVE, .path = 1, .fixed_flags = AT_REMOVEDIR},
#endif
};

static struct {
  pthread_mutex_t busy;
  int meeting, listener;
  bool has_marked; /* some process has confined itself */
  file_call call;
} witness = {.busy = PTHREAD_MUTEX_INITIALIZER};

static int read_path(pid_t thread, uint64_t address, char out[PATH_MAX]) {
  for (size_t length = 0; length < PATH_MAX;) {
    size_t wanted = SMALLEST_PAGE - (address + length) % SMALLEST_PAGE; /* the next page may not be there */
    if (wanted > PATH_MAX - length) wanted = PATH_MAX - length;
    struct iovec ours = {out + length, wanted};
    struct iovec theirs = {(void *)(uintptr_t)(address + length),
                           wanted}; // NOLINT(performance-no-int-to-ptr)
    if (process_vm_readv(thread, &ours, 1, &theirs, 1, 0) <= 0) return errno == EFAULT ? -EFAULT : UNSURE;
    if (memchr(out + length, '\0', wanted)) return 0;
    length += wanted;
  }
  return -ENAMETOOLONG;
}

static int read_call(const struct seccomp_notif *notice, file_call *call) {
  const layout *at = layouts;
  while (at < layouts + BT_COUNT(layouts) && at->number != notice->data.nr) at++;
  call->kind = CALL_OTHER;
  if (at == layouts + BT_COUNT(layouts)) return UNSURE;
  uint64_t arguments[1 + BT_COUNT(notice->data.args)] = {0};
  memcpy(arguments + 1, notice->data.args, sizeof notice->data.args);
  call->thread = (pid_t)notice->pid;
  call->kind = at->kind;
  call->path.from = at->from ? (int)arguments[at->from] : AT_FDCWD;
  call->source.from = at->source_from ? (int)arguments[at->source_from] : AT_FDCWD;
  call->flags = (int)arguments[at->flags] | at->fixed_flags;
  call->mode = (mode_t)arguments[at->mode];
  call->device = (uint32_t)arguments[at->device];
  int result = read_path(call->thread, arguments[at->path], call->path.text);
  return result == 0 && at->source ? read_path(call->thread, arguments[at->source], call->source.text)
                                   : result;
}

/* A process that confines itself further must make its own calls, or we would undo that. It is marked by a
 * lower limit on locks, which Linux no longer uses, and which its children inherit and cannot raise. */
static int mark_confined(pid_t thread) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_LOCKS, &limit) != 0 || limit.rlim_max == 0) return -ENOSYS;
  witness.has_marked = true;
  return prlimit(thread, RLIMIT_LOCKS, &(struct rlimit){0, 0}, NULL) == 0 ? 0 : -errno;
}

static bool is_marked(pid_t thread) {
  struct rlimit limit;
  return witness.has_marked && (prlimit(thread, RLIMIT_LOCKS, NULL, &limit) != 0 || limit.rlim_max == 0);
}

static void answer(uint64_t id, int result) {
  struct seccomp_notif_resp response = {.id = id};
  if (result == UNSURE)
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  else if (result < 0)
    response.error = result;
  else
    response.val = result;
  ioctl(witness.listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* Our copy is closed before the caller goes on, since a file that is open for writing cannot be run. */
static int hand_over(uint64_t id, int file, int flags) {
  struct seccomp_notif_addfd gift = {.id = id, .srcfd = (uint32_t)file, .newfd_flags = flags & O_CLOEXEC};
  int number = ioctl(witness.listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift), cause = errno;
  close(file);
  return number < 0 ? -cause : number;
}

static int serve(const struct seccomp_notif *notice) {
  record_next_call((pid_t)notice->pid);
  if (notice->data.nr == SYS_landlock_restrict_self) {
    int marked = mark_confined((pid_t)notice->pid);
    return marked == 0 ? UNSURE : marked;
  }
  if (notice->data.nr == SYS_bind) {
    record_socket();
    return UNSURE;
  }
  file_call *call = &witness.call;
  int result = read_call(notice, call);
  if (call->kind == CALL_OPEN && !(call->flags & (O_ACCMODE | O_CREAT | O_TRUNC))) {
    if (result == 0) guard_explain_hidden(call, &call->path, false);
    return UNSURE; /* the flags are in a register, so it can only read */
  }
  if (result == 0) result = is_marked(call->thread) ? UNSURE : perform(call);
  if (result == UNSURE)
    record_doubt((pid_t)notice->pid, call->kind == CALL_OPEN || notice->data.nr == SYS_openat2);
  return result >= 0 && call->kind == CALL_OPEN ? hand_over(notice->id, result, call->flags) : result;
}

static void *attend(void *unused) {
  bt_message message;
  keep_only_tracing();
  if (!bt_message_receive(witness.meeting, &message, &witness.listener)) return unused;
  /* With nothing to hear it still stays, since the limit on processes counts it. */
  while (witness.listener < 0) pause();
  ioctl(witness.listener, SET_LISTENER_FLAGS, WAKE_IN_STEP);
  for (;;) {
    struct seccomp_notif notice = {0};
    if (ioctl(witness.listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0) {
      pthread_mutex_lock(&witness.busy);
      answer(notice.id, serve(&notice));
      pthread_mutex_unlock(&witness.busy);
      continue;
    }
    if (errno != ENOENT && errno != EINTR) give_up("the witness cannot hear the command");
    struct pollfd waiting = {witness.listener, POLLIN, 0};
    if (poll(&waiting, 1, -1) > 0 && (waiting.revents & POLLHUP)) return unused; /* no process is left */
  }
}

int witness_start(const request *asked, int ruleset, int loans) {
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) give_up("cannot make a socket");
  witness.meeting = pair[0];
  witness.call.asked = asked;
  witness.call.loans = loans;
  /* The command applies the rules once more. That puts it beneath us, where it can be read and we cannot. */
  landlock_apply(ruleset);
  pthread_t thread;
  if (!bt_succeeded(bt_thread_start_with_stack(&thread, STACK_BYTES, attend, NULL)))
    give_up("cannot start a thread");
  return pair[1];
}

void witness_stop(void) { pthread_mutex_lock(&witness.busy); }
