#include "sandbox/program/verifier.h"
#include "base/embed.h"
#include "sandbox/program/ledger.h"
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

BT_EMBED(verifier_script, "sandbox/program/verifier.bash")

#define VERIFY_MS 60000

#define LENGTH_DIGITS 10
/* The changes of some 500,000 files. */
#define MAX_ANSWER_BYTES ((size_t)64 << 20)

/* The questions that verifier.h does not name. */
enum { TAKE_KNOWN = 'k', HASH = 'i', LIST_CHANGES = 'l', IS_HELD = 'h' };

verifier verifier_new(const request *asked, int init, commit_set *known, time_t started) {
  return (verifier){.asked = asked, .known = known, .started = started, .init = init, .socket = -1};
}

void verifier_close(verifier *self) { bt_close(&self->socket); }

static bool wait_until_ready(const verifier *self, short events) {
  int64_t left = self->deadline_ms - clock_ms(CLOCK_MONOTONIC);
  return self->socket >= 0 && left > 0 && poll(&(struct pollfd){self->socket, events, 0}, 1, (int)left) > 0;
}

static bool send_bytes(const verifier *self, bt_span bytes) {
  for (size_t sent = 0; sent < bytes.length;) {
    if (!wait_until_ready(self, POLLOUT)) return false;
    ssize_t count = send(self->socket, bytes.bytes + sent, bytes.length - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0) return false;
    sent += (size_t)count;
  }
  return true;
}

static bool receive_bytes(const verifier *self, size_t length, bt_buffer *out) {
  char bytes[1 << 15];
  while (length > 0) {
    if (!wait_until_ready(self, POLLIN)) return false;
    ssize_t count = read(self->socket, bytes, length < sizeof bytes ? length : sizeof bytes);
    if (count <= 0) return false;
    bt_buffer_add(out, bytes, (size_t)count);
    length -= (size_t)count;
  }
  return !out->state;
}

/* verifier.bash describes both directions. */
static bool exchange(verifier *self, char letter, const char *subject, bt_span attached, bt_buffer *said) {
  BT_AUTO_BUFFER bt_buffer text = {0}, head = {0};
  bt_buffer_format(&text, "%c%s%c%zu%c", letter, subject, '\0', attached.length, '\0');
  if (!text.state && send_bytes(self, bt_buffer_span(&text)) && send_bytes(self, attached) &&
      receive_bytes(self, 1 + LENGTH_DIGITS, &head)) {
    size_t length = strtoull(head.bytes + 1, NULL, 10);
    self->has_answered = true;
    if (length <= MAX_ANSWER_BYTES && receive_bytes(self, length, said)) return head.bytes[0] == 'y';
  }
  verifier_close(self);
  return false;
}

static void begin(verifier *self) {
  int init = bt_steal_fd(&self->init), pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) return;
  bt_message_tell(init, BT_MESSAGE_VERIFY, 0, pair[1]);
  close(pair[1]);
  self->socket = pair[0];
  self->deadline_ms = clock_ms(CLOCK_MONOTONIC) + VERIFY_MS;
  BT_AUTO_BUFFER bt_buffer commits = {0}, said = {0};
  char started[32];
  snprintf(started, sizeof started, "%lld", (long long)self->started);
  commit_set_write(self->known, &commits);
  if (!exchange(self, TAKE_KNOWN, started, bt_buffer_span(&commits), &said)) verifier_close(self);
}

static bool converse(verifier *self, char letter, const char *subject, bt_span attached, bt_buffer *said) {
  if (self->init >= 0) begin(self);
  return exchange(self, letter, subject, attached, said);
}

/* The script says which versions its answer rests on. */
static bool is_confirmed(verifier *self, char letter, const char *subject) {
  BT_AUTO_BUFFER bt_buffer versions = {0};
  if (!converse(self, letter, subject, bt_span_of(""), &versions)) return false;
  for (size_t at = 0; at < versions.length; at += strlen(versions.bytes + at) + 1)
    if (ledger_distrusts(self->asked, versions.bytes + at)) return false;
  return true;
}

bool verifier_ask(verifier *self, question asked, const char *path) {
  return is_confirmed(self, (char)asked, path);
}

bool verifier_holds(verifier *self, const char *mode, const char *version) {
  char subject[2 * PATH_MAX + 16];
  snprintf(subject, sizeof subject, "%s %s", mode, version);
  return is_confirmed(self, IS_HELD, subject);
}

bool verifier_hash(verifier *self, bt_span content, bt_buffer *out) {
  return converse(self, HASH, "", content, out);
}

bool verifier_list_changes(verifier *self, const char *repository, commit_set *commands, commit_set *users,
                           bt_buffer *out) {
  BT_AUTO_BUFFER bt_buffer commits = {0};
  commit_set_write(commands, &commits);
  bt_buffer_text(&commits, "--\n");
  commit_set_write(users, &commits);
  return !commits.state && converse(self, LIST_CHANGES, repository, bt_buffer_span(&commits), out);
}

static bool takes_writes(const bt_entry *mount) {
  return is_swept(mount) || (mount && (mount->tag == BT_MOUNT_SCRATCH || mount->tag == BT_MOUNT_RUNTIME));
}

/* Only what git needs to reach a remote, and nothing that could lead it to a file of the command's. */
static char **choose_variables(const request *asked) {
  static const char *const passed[] = {
      "http_proxy=",   "https_proxy=", "no_proxy=", "GIT_SSL_CAINFO=/dev/", "GIT_SSH_COMMAND=ssh -F /dev/",
      "SSH_AUTH_SOCK="};
  char **variables = request_list(asked, BT_ENTRY_VARIABLE), **kept = variables;
  for (char **each = variables; *each; each++) {
    bool passes = strncmp(*each, "HOME=", strlen("HOME=")) == 0;
    if (passes) {
      char home[PATH_MAX];
      passes = realpath(*each + strlen("HOME="), home) && !takes_writes(request_mount_of(asked, home));
    }
    for (size_t i = 0; i < BT_COUNT(passed); i++) passes |= strncmp(*each, passed[i], strlen(passed[i])) == 0;
    if (passes) *kept++ = *each;
  }
  *kept = NULL;
  return variables;
}

void verifier_start(const request *asked, int ruleset, int socket) {
  if (fork() != 0) return;
  report_to(-1);
  /* Init has closed its streams, so the socket may have the number of one. */
  int moved = fcntl(socket, F_DUPFD_CLOEXEC, 3);
  int nowhere = fcntl(open("/dev/null", O_WRONLY | O_CLOEXEC), F_DUPFD_CLOEXEC, 3);
  if (dup2(moved, 0) < 0 || dup2(moved, 1) < 0 || dup2(nowhere, 2) < 0 || setsid() < 0 || chdir("/") != 0)
    _exit(1);
  const char *start[] = {"bash", "--norc", "-c", verifier_script().bytes, "verifier"};
  const char **arguments = allocate(BT_COUNT(start) + asked->mount_count, sizeof *arguments);
  const char **next = mempcpy(arguments, start, sizeof start);
  for (size_t i = 0; i < asked->mount_count; i++)
    if (takes_writes(&asked->entries[i])) *next++ = asked->entries[i].text;
  char **variables = choose_variables(asked);
  confine_helper(&asked->launch, ruleset);
  execve("/bin/bash", (char **)arguments, variables);
  _exit(1);
}
