/* The server of a kept sandbox: reads actions on standard input, and answers on standard output. */
#include "sandbox/isolation/program/parts.h"

#include <sys/prctl.h>

static bool read_exactly(void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = read(STDIN_FILENO, (char *)bytes + done, length - done);
    if (count <= 0) return false;
    done += (size_t)count;
  }
  return true;
}

static void await_action(void) {
  struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {background_descriptor(), POLLIN, 0}};
  while (waits[1].fd >= 0 && !waits[0].revents)
    if (poll(waits, BT_COUNT(waits), -1) > 0 && waits[1].revents) background_drain();
}

static void begin_answer(bt_buffer *answer, const char *error) {
  bt_buffer_free(answer);
  answer->ceiling = BT_ACTION_MAX_MESSAGE;
  bt_buffer_add(answer, &(uint32_t){0}, sizeof(uint32_t));
  bt_fields_add_text(answer, error);
}

static bool answer_one(const char *wasm_runtime) {
  uint32_t length;
  await_action();
  if (!read_exactly(&length, sizeof length)) return false;
  BT_AUTO_FREE char *bytes = malloc(length);
  if (!bytes) give_up("no memory for an action");
  if (!read_exactly(bytes, length)) return false;

  bt_fields request = {.rest = {bytes, length}};
  bt_action action = (bt_action)bt_fields_number(&request);
  BT_AUTO_BUFFER bt_buffer answer = {0};
  begin_answer(&answer, "");
  int cause = 0;
  if (action == BT_ACTION_RUN)
    cause = action_run(&request, wasm_runtime, &answer);
  else if (action != BT_ACTION_READY)
    cause = action_on_file(action, &request, &answer);
  if (!cause && answer.state) cause = answer.state == BT_BUFFER_FULL ? EFBIG : ENOMEM;
  if (cause) begin_answer(&answer, cause == ENXIO ? "Not a regular file" : strerror(cause));
  if (answer.state) give_up("no memory for an answer");
  length = (uint32_t)(answer.length - sizeof length);
  memcpy(answer.bytes, &length, sizeof length);
  return write_whole(STDOUT_FILENO, bt_buffer_span(&answer));
}

void actions_main(const char *wasm_runtime) {
  prctl(PR_SET_DUMPABLE, 0); /* keeps commands from opening our streams through /proc */
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGCHLD);
  sigaddset(&held, SIGPIPE);
  sigprocmask(SIG_BLOCK, &held, NULL);
  while (answer_one(wasm_runtime)) continue;
  _exit(0);
}
