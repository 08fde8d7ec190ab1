#include "sandbox/process.h"
#include "base/embed.h"
#include "base/thread.h"
#include "sandbox/landlock.h"
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

BT_EMBED(launcher_program, BT_BUILD_DIR "/sandbox/launcher")

struct bt_process {
  pid_t supervisor; /* 0 once reaped */
  int control;
  int streams[3];
  bool ended;
  bt_exit exit;
  json_t *notes, *refusals;
  bt_companion companion;
};

bt_status bt_landlock_require(int *abi) {
  *abi = bt_landlock_abi();
  if (*abi > 0) return BT_OK;
  return bt_fail(BT_TOOL, "this kernel has no Landlock; `bactrian doctor` gives the remedy");
}

int bt_command_stream(const bt_command *command, int stream) {
  switch (command->streams[stream].kind) {
  /* If the stream was closed, something of ours may have taken its number; that would be close-on-exec. */
  case BT_STREAM_INHERIT: return fcntl(stream, F_GETFD) == 0 ? stream : -1;
  case BT_STREAM_DESCRIPTOR: return command->streams[stream].descriptor;
  default: return -1;
  }
}

static bt_status open_launcher(int *out) {
  return bt_embedded_open("bactrian-launcher", launcher_program(), out);
}

/* A failure here is met again, and reported, by take_launcher. */
static void *copy_launcher(void *context) {
  bt_launcher_copy *copy = context;
  bt_status_free(open_launcher(&copy->descriptor));
  return NULL;
}

void bt_launcher_copy_begin(bt_launcher_copy *copy) {
  copy->descriptor = -1;
  copy->is_begun = bt_succeeded(bt_thread_start_elsewhere(&copy->thread, copy_launcher, copy));
}

static int finish_copy(bt_launcher_copy *copy) {
  if (!copy->is_begun) return -1;
  pthread_join(copy->thread, NULL);
  copy->is_begun = false;
  return copy->descriptor;
}

void bt_launcher_copy_drop(bt_launcher_copy *copy) { bt_close(&(int){finish_copy(copy)}); }

static bt_status take_launcher(bt_launcher_copy *copy, int *out) {
  *out = finish_copy(copy);
  return *out >= 0 ? BT_OK : open_launcher(out);
}

/* The launcher's descriptors by number, with the launcher itself last. Each is a copy above them all, so
 * that putting one in its place cannot overwrite another. */
typedef struct {
  int at[BT_FD_COUNT + 1];
} descriptor_table;

static void table_close(descriptor_table *table) {
  for (size_t i = 0; i < BT_COUNT(table->at); i++) bt_close(&table->at[i]);
}

static bt_status table_copy(descriptor_table *table, int number, int descriptor) {
  table->at[number] = fcntl(descriptor, F_DUPFD_CLOEXEC, BT_FD_COUNT);
  return table->at[number] < 0 ? bt_fail_errno(BT_TOOL, "cannot pass a descriptor") : BT_OK;
}

/* A folder's descriptor leads back to the host's own mounts, where nothing is hidden. */
static bt_status table_give(descriptor_table *table, int number, int descriptor) {
  struct stat facts;
  if (fstat(descriptor, &facts) == 0 && S_ISDIR(facts.st_mode))
    return bt_fail(BT_TOOL, "the command's descriptor %d is a folder", number);
  return table_copy(table, number, descriptor);
}

static bt_status open_stream(bt_process *self, descriptor_table *table, const bt_command *command,
                             int stream) {
  int given = bt_command_stream(command, stream), ends[2];
  if (given >= 0) return table_give(table, stream, given);
  if (command->streams[stream].kind != BT_STREAM_PIPE) return BT_OK;
  if (pipe2(ends, O_CLOEXEC) != 0) return bt_fail_errno(BT_TOOL, "cannot make a pipe");
  int reading = ends[0], writing = ends[1];
  BT_AUTO_FD int theirs = stream == STDIN_FILENO ? reading : writing;
  self->streams[stream] = stream == STDIN_FILENO ? writing : reading;
  fcntl(self->streams[stream], F_SETFL, O_NONBLOCK);
  return table_copy(table, stream, theirs);
}

static bt_status write_request(bt_start *start, const bt_command *command, descriptor_table *table) {
  for (const char *const *argument = command->argv; *argument; argument++)
    bt_entry_add(&start->entries, BT_ENTRY_ARGUMENT, *argument, NULL);
  for (bt_walk field = {.object = start->environment}; bt_walk_next(&field);) {
    bt_buffer_format(&start->entries, "%c%s=%s", BT_ENTRY_VARIABLE, field.key.bytes,
                     bt_json_span(field.value).bytes);
    bt_buffer_add(&start->entries, "\0", 2);
  }
  BT_TRY(bt_buffer_check(&start->entries));
  BT_AUTO_FD int request = memfd_create("bactrian-request", MFD_CLOEXEC);
  if (request < 0) return bt_fail_errno(BT_TOOL, "cannot make the request");
  BT_TRY(bt_write_all(request, (bt_span){(const char *)&start->launch, sizeof start->launch}));
  BT_TRY(bt_write_all(request, bt_buffer_span(&start->entries)));
  return table_copy(table, BT_FD_REQUEST, request);
}

static bt_status fill_table(bt_process *self, bt_start *start, const bt_command *command,
                            descriptor_table *table) {
  for (int stream = 0; stream < 3; stream++) BT_TRY(open_stream(self, table, command, stream));
  for (size_t i = 0; i < command->descriptor_count; i++)
    BT_TRY(table_give(table, 3 + (int)i, command->descriptors[i]));
  if (command->program) BT_TRY(table_copy(table, BT_FD_PROGRAM, command->program));
  if (start->launch.jail) BT_TRY(table_copy(table, BT_FD_FILTER, start->filter));

  int pair[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
    return bt_fail_errno(BT_TOOL, "cannot make a socket");
  self->control = pair[0];
  BT_AUTO_FD int theirs = pair[1], launcher = -1;
  BT_TRY(table_copy(table, BT_FD_CONTROL, theirs));
  BT_TRY(write_request(start, command, table));
  BT_TRY(take_launcher(&start->copy, &launcher));
  return table_copy(table, BT_FD_COUNT, launcher);
}

/* posix_spawn copies none of the host's memory, and runs none of its fork handlers. */
static bt_status spawn_launcher(bt_process *self, const descriptor_table *table) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  int failure = posix_spawn_file_actions_init(&actions) | posix_spawnattr_init(&attributes);
  for (int number = 0; !failure && number < BT_FD_COUNT; number++) {
    if (table->at[number] >= 0)
      failure = posix_spawn_file_actions_adddup2(&actions, table->at[number], number);
    else if (number < 3)
      failure = posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
    else if (number == BT_FD_PROGRAM)
      failure = posix_spawn_file_actions_addclose(&actions, number);
  }
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigdelset(&signals, SIGHUP); /* nohup still works */
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", table->at[BT_FD_COUNT]);
  if (!failure)
    failure = posix_spawn(&self->supervisor, path, &actions, &attributes,
                          (char *[]){"bactrian-sandbox", NULL}, (char *[]){NULL});
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  errno = failure;
  return failure ? bt_fail_errno(BT_TOOL, "cannot start the sandbox's launcher") : BT_OK;
}

static void reap(bt_process *self) {
  if (self->supervisor > 0) TEMP_FAILURE_RETRY(waitpid(self->supervisor, NULL, 0));
  self->supervisor = 0;
}

static void add_notes(bt_process *self, const bt_message *message) {
  for (size_t at = 0; at < message->length; at += strlen(message->text + at) + 1)
    json_array_append_new(self->notes, bt_json_string(bt_span_of(message->text + at)));
}

static void explain(bt_process *self, bool failed) {
  if (self->companion.explain)
    self->companion.explain(self->companion.context, self->refusals, failed, self->notes);
}

/* `message` is NULL if the supervisor was killed before it could report. */
static void record_end(bt_process *self, const bt_message *message) {
  self->ended = true;
  self->exit = message ? message->exit : (bt_exit){BT_END_SIGNALLED, 128 + SIGKILL, SIGKILL};
  if (message)
    add_notes(self, message);
  else
    json_array_append_new(self->notes, json_string("the sandbox was killed before it could clean up"));
  reap(self);
  if (self->companion.finish) self->companion.finish(self->companion.context, &self->exit);
  explain(self, self->exit.code != 0);
}

/* The next message that is not a refusal. Those are gathered on the way. */
static bool receive(bt_process *self, bt_message *message, int *descriptor) {
  while (bt_message_receive(self->control, message, descriptor)) {
    if (message->kind != BT_MESSAGE_REFUSED) return true;
    json_array_append_new(self->refusals,
                          json_pack("{so sb sb}", "path", bt_json_string(bt_span_of(message->text)),
                                    "writing", message->number == BT_REFUSED_WRITE, "in_part",
                                    message->number == BT_REFUSED_IN_PART));
  }
  return false;
}

static void await_end(bt_process *self) {
  bt_message message;
  if (self->ended) return;
  bool heard = receive(self, &message, NULL) && message.kind == BT_MESSAGE_ENDED;
  record_end(self, heard ? &message : NULL);
}

static bt_status await_start(bt_process *self) {
  for (;;) {
    bt_message message;
    BT_AUTO_FD int listener = -1;
    if (!receive(self, &message, &listener)) return bt_fail(BT_TOOL, "the sandbox's launcher was killed");
    switch (message.kind) {
    case BT_MESSAGE_STARTED: return BT_OK;
    case BT_MESSAGE_ENDED: record_end(self, &message); return BT_OK;
    case BT_MESSAGE_LISTENER:
    case BT_MESSAGE_INWARD:
      BT_TRY(self->companion.serve(self->companion.context, message.kind, listener));
      bt_message_tell(self->control, BT_MESSAGE_GO, 0, -1);
      break;
    default: return bt_fail(BT_TOOL, "the sandbox did not start: %s", message.text);
    }
  }
}

static bt_status launch(bt_process *self, bt_start *start, const bt_command *command) {
  if (!command->argv || !command->argv[0]) return bt_fail(BT_USAGE, "there is no command to run");
  if (command->descriptor_count > BT_COMMAND_MAX_DESCRIPTORS)
    return bt_fail(BT_USAGE, "a command takes at most %d descriptors", BT_COMMAND_MAX_DESCRIPTORS);
  BT_TRY(bt_json_made(start->notes ? json_deep_copy(start->notes) : json_array(), &self->notes));
  BT_TRY(bt_json_made(json_array(), &self->refusals));
  start->launch.host = getpid();
  start->launch.descriptor_count = (int)command->descriptor_count;
  start->launch.has_program = command->program != 0;
  BT_AUTO(table_close) descriptor_table table;
  memset(&table, -1, sizeof table);
  BT_TRY(fill_table(self, start, command, &table));
  return spawn_launcher(self, &table);
}

bt_status bt_process_start(bt_start *start, const bt_command *command, bt_process **out) {
  bt_process *self = malloc(sizeof *self);
  *out = NULL;
  if (!self) {
    if (start->companion.release) start->companion.release(start->companion.context);
    return bt_out_of_memory();
  }
  *self = (bt_process){.control = -1, .streams = {-1, -1, -1}, .companion = start->companion};
  bt_status status = launch(self, start, command);
  if (!bt_failed(status)) status = await_start(self);
  if (bt_failed(status))
    bt_process_free(self);
  else
    *out = self;
  return status;
}

int bt_process_stream(const bt_process *process, int stream) { return process->streams[stream]; }

/* SIGPIPE goes to the thread that wrote, so it can be held back and then taken, unless one was waiting. */
ssize_t bt_process_write_some(bt_process *process, bt_span bytes) {
  sigset_t broken, before, waiting;
  sigemptyset(&broken);
  sigaddset(&broken, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken, &before);
  bool was_waiting =
      sigismember(&before, SIGPIPE) && sigpending(&waiting) == 0 && sigismember(&waiting, SIGPIPE);
  ssize_t count = write(process->streams[0], bytes.bytes, bytes.length);
  int cause = errno;
  bool may_have_signalled = count < 0 ? cause == EPIPE : (size_t)count < bytes.length;
  if (may_have_signalled && !was_waiting)
    TEMP_FAILURE_RETRY(sigtimedwait(&broken, NULL, &(struct timespec){0}));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  errno = cause;
  return count;
}

bt_status bt_process_write(bt_process *process, bt_span bytes, bt_deadline deadline) {
  while (bytes.length > 0) {
    ssize_t count = bt_process_write_some(process, bytes);
    if (count >= 0)
      bytes = (bt_span){bytes.bytes + count, bytes.length - (size_t)count};
    else if (errno == EAGAIN || errno == EINTR)
      BT_TRY(bt_wait_for(process->streams[0], POLLOUT, deadline));
    else
      return bt_fail(BT_TOOL, "the process has closed its input");
  }
  return BT_OK;
}

void bt_process_close_input(bt_process *process) { bt_close(&process->streams[0]); }

int bt_process_end_descriptor(const bt_process *process) { return process->control; }

bool bt_process_has_ended(const bt_process *process) {
  return process->ended || poll(&(struct pollfd){process->control, POLLIN, 0}, 1, 0) > 0;
}

bt_status bt_process_wait(bt_process *process, bt_deadline deadline, bt_exit *out) {
  if (!bt_process_has_ended(process)) BT_TRY(bt_wait_for(process->control, POLLIN, deadline));
  await_end(process);
  *out = process->exit;
  return BT_OK;
}

const json_t *bt_process_notes(const bt_process *process) { return process->notes; }

const json_t *bt_process_refusals(const bt_process *process) { return process->refusals; }

void bt_process_review(bt_process *process, bool failed, json_t *notes) {
  bt_message message;
  if (!process->ended) {
    bt_message_tell(process->control, BT_MESSAGE_REVIEW, 0, -1);
    bool heard = receive(process, &message, NULL);
    if (heard && message.kind == BT_MESSAGE_REVIEW) {
      add_notes(process, &message);
      explain(process, failed);
    } else {
      record_end(process, heard && message.kind == BT_MESSAGE_ENDED ? &message : NULL);
    }
  }
  json_array_extend(notes, process->notes);
  json_array_clear(process->notes);
  json_array_clear(process->refusals);
}

const json_t *bt_process_stop(bt_process *process) {
  bt_process_signal(process, SIGKILL);
  await_end(process);
  return process->notes;
}

void bt_process_discard(bt_process *process) {
  bt_message_tell(process->control, BT_MESSAGE_DISCARD, 0, -1);
  reap(process);
}

void bt_process_signal(bt_process *process, int signal) {
  bt_message_tell(process->control, BT_MESSAGE_SIGNAL, signal, -1);
}

void bt_process_free(bt_process *process) {
  if (!process) return;
  for (int stream = 0; stream < 3; stream++) bt_close(&process->streams[stream]);
  if (process->supervisor > 0) bt_process_signal(process, SIGKILL);
  if (process->control >= 0) shutdown(process->control, SHUT_RD); /* so that it never waits to report */
  reap(process);
  bt_close(&process->control);
  if (process->companion.release) process->companion.release(process->companion.context);
  json_decref(process->notes);
  json_decref(process->refusals);
  free(process);
}
