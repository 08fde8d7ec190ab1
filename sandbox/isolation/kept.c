#include "sandbox/isolation/kept.h"

#include "sandbox/backend.h"
#include "sandbox/file_rules.h"
#include "sandbox/isolation/action.h"
#include "sandbox/isolation/fields.h"
#include "sandbox/isolation/guest.h"
#include "sandbox/isolation/isolation.h"
#include "sandbox/isolation/strength.h"
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#define START_MS 120000
/* The server keeps an action's time. It has this much longer to say so, and then the sandbox is ended. */
#define GRACE_MS 10000

struct bt_kept {
  bt_sandbox *sandbox;
  bt_process *process;
  bt_sandbox_limits limits; /* as they were given */
  bool ready, acted, ended;
  char view[BT_DIGEST_SIZE]; /* a spare's, from before it started */
};

/* Covers each mount that the file rules call for now, and which file it would be made on. */
static bt_status digest_view(const bt_sandbox *sandbox, char out[BT_DIGEST_SIZE]) {
  bt_file_rules *rules;
  BT_TRY(bt_file_rules_new(sandbox, true, &rules));
  BT_AUTO_BUFFER bt_buffer text = {0};
  for (size_t i = 0; i < rules->view.count; i++) {
    const bt_entry *entry = &rules->view.entries[i];
    struct stat facts = {0};
    lstat(entry->text, &facts);
    bt_entry_add(&text, entry->tag, entry->text, entry->detail);
    bt_buffer_format(
        &text, "%ju %ju %jd\n", (uintmax_t)facts.st_dev, (uintmax_t)facts.st_ino,
        S_ISREG(facts.st_mode) ? (intmax_t)facts.st_ctim.tv_sec * 1000000000 + facts.st_ctim.tv_nsec : 0);
  }
  bt_file_rules_free(rules);
  bt_digest(bt_buffer_span(&text), out);
  return bt_buffer_check(&text);
}

static bt_status start(bt_kept *kept, const json_t *settings, const bt_sandbox_context *context,
                       const bt_overlay *overlay, bool spare) {
  BT_TRY(bt_sandbox_new(settings, context, &kept->sandbox));
  if (spare && bt_proxy_publishes(kept->sandbox)) return bt_fail(BT_TOOL, "a spare would take the port");
  if (spare) BT_TRY(digest_view(kept->sandbox, kept->view));
  bt_sandbox_limits *lifelong = &kept->sandbox->limits;
  kept->limits = *lifelong;
  lifelong->milliseconds = lifelong->output = 0;
  lifelong->processes += lifelong->processes > 0; /* the server is one */
  return bt_isolation_spawn_actions(kept->sandbox, overlay, &kept->process);
}

static bt_status make(const json_t *settings, const bt_sandbox_context *context, const bt_overlay *overlay,
                      bool spare, bt_kept **out) {
  if (!(*out = calloc(1, sizeof **out))) return bt_out_of_memory();
  bt_status status = start(*out, settings, context, overlay, spare);
  if (bt_failed(status)) bt_kept_free(bt_steal(out));
  return status;
}

bt_status bt_kept_new(const json_t *settings, const bt_sandbox_context *context, const bt_overlay *overlay,
                      bt_kept **out) {
  return make(settings, context, overlay, false, out);
}

bt_status bt_kept_new_spare(const json_t *settings, const bt_sandbox_context *context, bt_kept **out) {
  return make(settings, context, NULL, true, out);
}

bool bt_kept_is_fresh(const bt_kept *kept) {
  char view[BT_DIGEST_SIZE];
  return !kept->acted && !bt_kept_has_ended(kept) && bt_succeeded(digest_view(kept->sandbox, view)) &&
         strcmp(view, kept->view) == 0;
}

static bt_status explain_end(bt_kept *kept) {
  bt_exit exit;
  BT_TRY(bt_process_wait(kept->process, bt_deadline_within((bt_deadline){0}, GRACE_MS), &exit));
  char said[2048];
  ssize_t length = read(bt_process_stream(kept->process, 2), said, sizeof said);
  if (length > 0)
    return bt_fail(BT_TOOL, "the sandbox has ended: %.*s", (int)length - (said[length - 1] == '\n'), said);
  return bt_fail(BT_TOOL, "the sandbox %s",
                 exit.ending == BT_END_EXITED ? "has ended" : bt_ending_phrase(exit.ending));
}

static bt_status read_exactly(bt_kept *kept, void *bytes, size_t length, bt_deadline deadline) {
  int stream = bt_process_stream(kept->process, 1);
  for (size_t done = 0; done < length;) {
    BT_TRY(bt_wait_for(stream, POLLIN, deadline));
    ssize_t count = read(stream, (char *)bytes + done, length - done);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return explain_end(kept);
    if (count > 0) done += (size_t)count;
  }
  return BT_OK;
}

/* `message` starts with room for its length. */
static bt_status send_and_receive(bt_kept *kept, bt_buffer *message, bt_deadline deadline, char **answer,
                                  uint32_t *length) {
  *length = (uint32_t)(message->length - sizeof *length);
  memcpy(message->bytes, length, sizeof *length);
  bt_status sent = bt_process_write(kept->process, bt_buffer_span(message), deadline);
  if (bt_failed(sent) && sent.error->kind != BT_TOOL) return sent;
  if (!bt_succeeded(sent)) return explain_end(kept);
  BT_TRY(read_exactly(kept, length, sizeof *length, deadline));
  if (*length > BT_ACTION_MAX_MESSAGE) return bt_fail(BT_TOOL, "the sandbox gave a malformed answer");
  if (!(*answer = malloc(*length + 1))) return bt_out_of_memory();
  return read_exactly(kept, *answer, *length, deadline);
}

/* After a failure the two ends are out of step, so it ends the sandbox. */
static bt_status exchange(bt_kept *kept, bt_buffer *message, bt_deadline deadline, char **answer,
                          uint32_t *length) {
  if (kept->ended) return bt_fail(BT_TOOL, "the sandbox has ended");
  BT_TRY(bt_buffer_check(message));
  bt_status status = send_and_receive(kept, message, deadline, answer, length);
  kept->ended = bt_failed(status);
  if (kept->ended) bt_kept_interrupt(kept);
  return status;
}

bt_status bt_kept_ready(bt_kept *kept, bt_deadline deadline) {
  if (kept->ready) return BT_OK;
  BT_AUTO_BUFFER bt_buffer message = {0};
  BT_AUTO_FREE char *answer = NULL;
  uint32_t length = 0;
  bt_buffer_add(&message, &length, sizeof length);
  bt_fields_add_number(&message, BT_ACTION_READY);
  BT_TRY(exchange(kept, &message, bt_deadline_within(deadline, START_MS), &answer, &length));
  kept->ready = true;
  return BT_OK;
}

/* What was blocked or set aside follows the command's own errors, as it does in a single run, unless
 * those were asked for byte for byte. */
static bt_status add_notes(bt_kept *kept, const json_t *action, json_t *observation) {
  json_auto_t *notes = NULL;
  BT_TRY(bt_json_made(json_array(), &notes));
  bt_process_review(kept->process, json_integer_value(json_object_get(observation, "code")) != 0, notes);
  if (json_array_size(notes) == 0) return BT_OK;
  BT_TRY(bt_json_set(observation, "notes", json_incref(notes)));
  bool exact = bt_span_is(bt_json_span(json_object_get(action, "encoding")), "base64");
  if (exact || !json_object_get(observation, "stderr")) return BT_OK;
  BT_AUTO_BUFFER bt_buffer errors = {0};
  bt_span own = bt_json_span(json_object_get(observation, "stderr"));
  bt_buffer_add(&errors, own.bytes, own.length);
  for (bt_walk each = {.list = notes}; bt_walk_next(&each);)
    bt_buffer_format(&errors, "bactrian: %s\n", json_string_value(each.value));
  BT_TRY(bt_buffer_check(&errors));
  return bt_json_set(observation, "stderr", bt_json_string(bt_buffer_span(&errors)));
}

bt_status bt_kept_act(bt_kept *kept, const json_t *action, bt_deadline deadline, json_t **out) {
  *out = NULL;
  BT_AUTO_BUFFER bt_buffer message = {0};
  BT_AUTO_FREE char *answer = NULL;
  json_auto_t *observation = NULL;
  uint32_t length = 0;
  uint64_t milliseconds;
  bt_buffer_add(&message, &length, sizeof length);
  BT_TRY(bt_action_write(action, kept->limits, &message, &milliseconds));
  BT_TRY(bt_kept_ready(kept, deadline));
  kept->acted = true;
  if (milliseconds) deadline = bt_deadline_within(deadline, (int64_t)milliseconds + GRACE_MS);
  BT_TRY(exchange(kept, &message, deadline, &answer, &length));
  BT_TRY(bt_action_read_answer(action, (bt_span){answer, length}, &observation));
  if (json_object_get(observation, "stderr") ||
      bt_span_is(bt_json_span(json_object_get(action, "action")), "write"))
    BT_TRY(add_notes(kept, action, observation));
  BT_TRY(bt_json_set(observation, "isolation", json_string(bt_kept_isolation(kept))));
  *out = bt_steal(&observation);
  return BT_OK;
}

void bt_kept_interrupt(bt_kept *kept) { bt_process_signal(kept->process, SIGKILL); }
bool bt_kept_has_ended(const bt_kept *kept) { return kept->ended || bt_process_has_ended(kept->process); }
const char *bt_kept_isolation(const bt_kept *kept) {
  return bt_isolation_name(bt_sandbox_isolation(kept->sandbox));
}

void bt_kept_free(bt_kept *kept) {
  if (!kept) return;
  if (kept->process && !kept->acted) bt_process_discard(kept->process);
  bt_process_free(kept->process);
  bt_sandbox_free(kept->sandbox);
  free(kept);
}
