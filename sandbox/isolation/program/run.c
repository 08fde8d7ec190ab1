/* The action that runs a command. It ends when that process does; what it left in the background goes on. */
#include "sandbox/isolation/program/parts.h"

#include <limits.h>
#include <sched.h>
#include <sys/signalfd.h>

/* execvp copies a script's argument list onto the stack. */
#define MAX_ARGUMENTS 100000
#define LAST_READS 17 /* enough for the largest pipe, of a mebibyte, and its end */
#define SPAWN_STACK (MAX_ARGUMENTS * sizeof(char *) + 65536)

typedef struct {
  pid_t process;
  int streams[3]; /* our ends */
  bt_span input;
  bt_buffer outputs[2];
  uint64_t output_left;
  bt_ending ending;
  int code;
} job;

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static size_t count_of(char **list) {
  size_t count = 0;
  while (list[count]) count++;
  return count;
}

static char **join(char **first, char **second) {
  size_t start = count_of(first), rest = count_of(second);
  char **both = calloc(start + rest + 1, sizeof *both);
  if (!both) give_up("no memory for a command");
  memcpy(both, first, start * sizeof *both);
  memcpy(both + start, second, rest * sizeof *both);
  return both;
}

/* Our own variables, with those of the action in their place. */
static char **merge_variables(char **added) {
  char **merged = join(added, environ);
  size_t count = count_of(added);
  for (char **own = environ; *own; own++) {
    char **same = added;
    while (*same && strncmp(*same, *own, strcspn(*own, "=") + 1) != 0) same++;
    if (!*same) merged[count++] = *own;
  }
  merged[count] = NULL;
  return merged;
}

typedef struct {
  const char *program, *folder;
  char **arguments, **variables;
  int streams[3];
  int cause; /* set by the child, which shares our memory until its exec */
} launch;

static int become_command(void *context) {
  launch *child = context;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setsid();
  for (int i = 0; i < 3; i++) dup2(child->streams[i], i);
  environ = child->variables;
  if (!*child->folder || chdir(child->folder) == 0) execvp(child->program, child->arguments);
  child->cause = errno;
  _exit(127);
}

/* posix_spawn would first look at every signal's handler, and under gVisor each system call is dear. */
static int spawn(job *work, launch *child) {
  static _Alignas(16) char stack[SPAWN_STACK];
  for (int i = 0; i < 3; i++) {
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) != 0) child->cause = errno;
    int reading = ends[0], writing = ends[1];
    child->streams[i] = i == STDIN_FILENO ? reading : writing;
    work->streams[i] = i == STDIN_FILENO ? writing : reading;
    if (!child->cause && fcntl(work->streams[i], F_SETFL, O_NONBLOCK) != 0) child->cause = errno;
  }
  char **own = environ;
  if (!child->cause)
    work->process = clone(become_command, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, child);
  environ = own;
  if (work->process < 0) child->cause = errno;
  if (work->process > 0 && child->cause) waitpid(work->process, NULL, 0);
  for (int i = 0; i < 3; i++) bt_close(&child->streams[i]);
  return child->cause;
}

static void stop(job *work, bt_ending ending) {
  if (work->ending == BT_END_EXITED) work->ending = ending;
  kill(-work->process, SIGKILL);
  for (int i = 0; i < 3; i++) bt_close(&work->streams[i]);
}

static void feed(job *work) {
  ssize_t count = work->input.length ? write(work->streams[0], work->input.bytes, work->input.length) : 0;
  if (count > 0) work->input = (bt_span){work->input.bytes + count, work->input.length - (size_t)count};
  if (work->input.length == 0 || (count < 0 && errno != EAGAIN)) bt_close(&work->streams[0]);
}

/* True if there may be more to read at once. */
static bool gather(job *work, int stream) {
  char bytes[65536];
  ssize_t count = work->streams[stream] < 0 ? -1 : read(work->streams[stream], bytes, sizeof bytes);
  if (count == 0) bt_close(&work->streams[stream]);
  if (count <= 0) return false;
  size_t kept = (uint64_t)count < work->output_left ? (size_t)count : work->output_left;
  bt_buffer_add(&work->outputs[stream - 1], bytes, kept);
  work->output_left -= kept;
  if (kept < (size_t)count) stop(work, BT_END_OUTPUT);
  return true;
}

static bool reap(job *work, int children) {
  struct signalfd_siginfo caught;
  int status;
  if (read(children, &caught, sizeof caught) < 0 || waitpid(work->process, &status, WNOHANG) <= 0)
    return false;
  work->code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (work->ending == BT_END_EXITED && WIFSIGNALED(status))
    work->ending = WTERMSIG(status) == SIGXCPU ? BT_END_TIME : BT_END_SIGNALLED;
  return true;
}

static void attend(job *work, uint64_t milliseconds) {
  static int children = -1;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  if (children < 0 && (children = signalfd(-1, &set, SFD_CLOEXEC)) < 0) give_up("cannot watch for signals");
  int64_t deadline = milliseconds ? now_ms() + (int64_t)milliseconds : 0;
  feed(work);
  for (bool ended = false; !ended;) {
    int64_t left = deadline - now_ms();
    if (deadline && left <= 0) {
      stop(work, BT_END_TIME);
      deadline = 0;
    }
    if (left > INT_MAX) left = INT_MAX;
    struct pollfd waits[] = {{work->streams[0], POLLOUT, 0},
                             {work->streams[1], POLLIN, 0},
                             {work->streams[2], POLLIN, 0},
                             {children, POLLIN, 0},
                             {background_descriptor(), POLLIN, 0}};
    poll(waits, BT_COUNT(waits), deadline ? (int)left : -1);
    if (waits[0].revents) feed(work);
    for (int i = 1; i < 3; i++)
      if (waits[i].revents) gather(work, i);
    if (waits[4].revents) background_drain();
    ended = waits[3].revents && reap(work, children);
  }
  /* All that the command wrote is in the pipes by now. A background job could add to it for ever. */
  for (int i = 1; i < 3; i++) {
    for (int reads = 0; reads < LAST_READS && gather(work, i); reads++) continue;
    background_adopt(bt_steal_fd(&work->streams[i]));
  }
}

int action_run(bt_fields *request, const char *wasm_runtime, bt_buffer *answer) {
  BT_AUTO_FREE char **command = bt_fields_list(request);
  BT_AUTO_FREE char **added = bt_fields_list(request);
  const char *folder = bt_fields_next(request).bytes;
  job work = {.streams = {-1, -1, -1}, .input = bt_fields_next(request)};
  uint64_t milliseconds = bt_fields_number(request);
  work.output_left = bt_fields_number(request);
  if (request->broken || !command[0]) return EINVAL;
  struct stat facts;
  if (*folder && stat(folder, &facts) != 0) return errno;

  char *launcher[] = {wasm_runtime ? BT_GUEST_NAME : NULL, BT_GUEST_WASM, (char *)wasm_runtime, NULL};
  BT_AUTO_FREE char **arguments = join(launcher, command);
  BT_AUTO_FREE char **variables = merge_variables(added);
  launch child = {.program = wasm_runtime ? "/proc/self/exe" : command[0],
                  .folder = folder,
                  .arguments = arguments,
                  .variables = variables};
  int cause = count_of(arguments) > MAX_ARGUMENTS ? E2BIG : spawn(&work, &child);
  if (cause)
    work.code = describe_failed_exec(command[0], cause, &work.outputs[1]);
  else
    attend(&work, milliseconds);

  bt_fields_add_number(answer, work.ending);
  bt_fields_add_number(answer, (uint64_t)work.code);
  bool lost = work.outputs[0].state || work.outputs[1].state;
  for (int i = 0; i < 3; i++) bt_close(&work.streams[i]);
  for (int i = 0; i < 2; i++) {
    bt_fields_add(answer, bt_buffer_span(&work.outputs[i]));
    bt_buffer_free(&work.outputs[i]);
  }
  return lost ? ENOMEM : 0;
}
