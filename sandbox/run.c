/* One command, from its input to its captured outputs. */
#include "sandbox/settings.h"
#include <poll.h>
#include <signal.h>

typedef struct {
  bt_process *process;
  bt_span input;
  size_t room; /* of the output cap */
  int outputs[2];
  bool overflowed;
  bt_capture *capture;
} exchange;

static void feed(exchange *self) {
  ssize_t count = self->input.length ? bt_process_write_some(self->process, self->input) : 0;
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count > 0) self->input = (bt_span){self->input.bytes + count, self->input.length - (size_t)count};
  /* A command need not read its input. */
  if (count < 0 || self->input.length == 0) bt_process_close_input(self->process);
}

/* True if there may be more to read at once. */
static bool collect(exchange *self, int which) {
  char bytes[1 << 15];
  ssize_t count = self->outputs[which] < 0 ? 0 : read(self->outputs[which], bytes, sizeof bytes);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return errno == EINTR;
  size_t kept = count > 0 ? (size_t)count : 0;
  if (kept > self->room) kept = self->room;
  bt_buffer_add(which ? &self->capture->errors : &self->capture->output, bytes, kept);
  self->room -= kept;
  if (count > 0 && kept < (size_t)count) {
    self->overflowed = true;
    bt_process_signal(self->process, SIGKILL);
  }
  if (count <= 0 || self->overflowed) self->outputs[which] = -1;
  return self->outputs[which] >= 0;
}

static bt_status converse(exchange *self, bt_deadline deadline) {
  feed(self);
  for (bool ended = false; !ended;) {
    BT_TRY(bt_deadline_check(deadline));
    struct pollfd watched[] = {{self->outputs[0], POLLIN, 0},
                               {self->outputs[1], POLLIN, 0},
                               {bt_process_stream(self->process, 0), POLLOUT, 0},
                               {bt_process_end_descriptor(self->process), POLLIN, 0}};
    if (poll(watched, BT_COUNT(watched), bt_deadline_slice(deadline)) < 0 && errno != EINTR)
      return bt_fail_errno(BT_TOOL, "cannot wait for the command");
    ended = watched[3].revents != 0;
    for (int which = 0; which < 2; which++) {
      if (!ended && watched[which].revents) collect(self, which);
      while (ended && collect(self, which)) continue;
    }
    if (watched[2].revents) feed(self);
  }
  return bt_process_wait(self->process, deadline, &self->capture->exit);
}

static bt_status conclude(const exchange *self) {
  bt_capture *capture = self->capture;
  if (self->overflowed) capture->exit = (bt_exit){BT_END_OUTPUT, 128 + SIGKILL, SIGKILL};
  for (bt_walk note = {.list = bt_process_notes(self->process)}; bt_walk_next(&note);) {
    bool mid_line = capture->errors.length && capture->errors.bytes[capture->errors.length - 1] != '\n';
    bt_buffer_format(&capture->errors, "%sbactrian: %s\n", mid_line ? "\n" : "",
                     json_string_value(note.value));
  }
  BT_TRY(bt_buffer_check(&capture->output));
  return bt_buffer_check(&capture->errors);
}

static bt_command with_pipes(const bt_command *command) {
  bt_command piped = *command;
  for (int stream = 0; stream < 3; stream++) piped.streams[stream].kind = BT_STREAM_PIPE;
  return piped;
}

/* Takes `process`. */
static bt_status run_to_end(bt_process *process, bt_span input, size_t output_cap, bt_deadline deadline,
                            bt_capture *out) {
  exchange self = {.process = process,
                   .input = input,
                   .room = output_cap ? output_cap : BT_SANDBOX_DEFAULT_OUTPUT,
                   .capture = out};
  out->started = true;
  for (int which = 0; which < 2; which++) self.outputs[which] = bt_process_stream(process, 1 + which);
  bt_status status = converse(&self, deadline);
  if (!bt_failed(status)) status = conclude(&self);
  out->notes = bt_json_share(bt_process_stop(process));
  bt_process_free(process);
  return status;
}

bt_status bt_sandbox_run(const bt_sandbox *sandbox, const bt_command *command, bt_span input,
                         size_t output_cap, bt_deadline deadline, bt_capture *out) {
  bt_command piped = with_pipes(command);
  bt_process *process;
  *out = (bt_capture){0};
  BT_TRY(bt_deadline_check(deadline));
  BT_TRY(bt_sandbox_spawn(sandbox, &piped, &process));
  return run_to_end(process, input, output_cap, deadline, out);
}

bt_status bt_jail_run(const bt_jail *jail, const bt_command *command, bt_span input, size_t output_cap,
                      bt_deadline deadline, bt_capture *out) {
  bt_command piped = with_pipes(command);
  bt_process *process;
  *out = (bt_capture){0};
  BT_TRY(bt_deadline_check(deadline));
  BT_TRY(bt_jail_spawn(jail, &piped, &process));
  return run_to_end(process, input, output_cap, deadline, out);
}

void bt_capture_free(bt_capture *capture) {
  bt_buffer_free(&capture->output);
  bt_buffer_free(&capture->errors);
  json_decref(bt_steal(&capture->notes));
}

const char *bt_ending_phrase(bt_ending ending) {
  switch (ending) {
  case BT_END_SIGNALLED: return "was killed by a signal";
  case BT_END_TIME: return "ran out of time";
  case BT_END_OUTPUT: return "wrote more output than its limit";
  case BT_END_MEMORY: return "ran out of memory";
  default: return NULL;
  }
}
