/* The action that runs a command. It ends when that process does; what it left in the background goes on. */
#include "sandbox/isolation/program/parts.h"

#include <spawn.h>
#include <sys/signalfd.h>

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

static int spawn(job *work, const char *program, char **arguments, char **variables, const char *folder) {
  posix_spawn_file_actions_t steps;
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  if (posix_spawn_file_actions_init(&steps) || posix_spawnattr_init(&attributes))
    give_up("no memory for a command");
  int cause = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  if (!cause) cause = posix_spawnattr_setsigmask(&attributes, &none);
  if (!cause && *folder) cause = posix_spawn_file_actions_addchdir_np(&steps, folder);
  int inner[3] = {-1, -1, -1};
  for (int i = 0; i < 3 && !cause; i++) {
    int ends[2] = {-1, -1};
    cause = pipe2(ends, O_CLOEXEC) ? errno : posix_spawn_file_actions_adddup2(&steps, ends[i != 0], i);
    inner[i] = ends[i != 0];
    work->streams[i] = ends[i == 0];
    if (!cause) fcntl(work->streams[i], F_SETFL, O_NONBLOCK);
  }
  char **own = environ;
  environ = variables; /* for the search of PATH */
  if (!cause) cause = posix_spawnp(&work->process, program, &steps, &attributes, arguments, variables);
  environ = own;
  for (int i = 0; i < 3; i++) bt_close(&inner[i]);
  posix_spawn_file_actions_destroy(&steps);
  posix_spawnattr_destroy(&attributes);
  return cause;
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
    if (deadline && left <= 0) stop(work, BT_END_TIME), deadline = 0;
    struct pollfd waits[] = {{work->streams[0], POLLOUT, 0},
                             {work->streams[1], POLLIN, 0},
                             {work->streams[2], POLLIN, 0},
                             {children, POLLIN, 0}};
    poll(waits, BT_COUNT(waits), !deadline ? -1 : left < 60000 ? (int)left : 60000);
    if (waits[0].revents) feed(work);
    for (int i = 1; i < 3; i++)
      if (waits[i].revents) gather(work, i);
    ended = waits[3].revents && reap(work, children);
  }
  for (int i = 1; i < 3; i++)
    while (gather(work, i)) continue;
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
  int cause = spawn(&work, wasm_runtime ? "/proc/self/exe" : command[0], arguments, variables, folder);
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
