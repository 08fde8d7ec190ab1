#include "sandbox/program/verifier.h"
#include "base/embed.h"
#include <poll.h>
#include <sys/socket.h>

BT_EMBED(verifier_script, "sandbox/program/verifier.bash")

#define VERIFY_MS 60000

verifier verifier_new(const request *asked, int init) { return (verifier){asked, init, -1, 0}; }

void verifier_close(verifier *self) { bt_close(&self->socket); }

static bool wait_until_ready(const verifier *self, short events) {
  int64_t left = self->deadline_ms - clock_ms(CLOCK_MONOTONIC);
  return self->socket >= 0 && left > 0 && poll(&(struct pollfd){self->socket, events, 0}, 1, (int)left) > 0;
}

/* Sends the text with its NUL. */
static bool send_text(const verifier *self, const bt_buffer *text) {
  for (size_t sent = 0; sent <= text->length;) {
    if (text->state || !wait_until_ready(self, POLLOUT)) return false;
    ssize_t count = send(self->socket, bt_buffer_string(text) + sent, text->length + 1 - sent,
                         MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0) return false;
    sent += (size_t)count;
  }
  return true;
}

static void begin(verifier *self) {
  int init = bt_steal_fd(&self->init), pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) return;
  bt_message_tell(init, BT_MESSAGE_VERIFY, 0, pair[1]);
  close(pair[1]);
  self->socket = pair[0];
  self->deadline_ms = clock_ms(CLOCK_MONOTONIC) + VERIFY_MS;
  BT_AUTO_BUFFER bt_buffer commits = {0};
  for (const bt_entry *entry = self->asked->entries; entry < self->asked->entries + self->asked->count;
       entry++)
    if (entry->tag == BT_ENTRY_COMMIT) bt_buffer_format(&commits, "%s\n", entry->text);
  if (!send_text(self, &commits)) verifier_close(self);
}

bool verifier_ask(verifier *self, question asked, const char *path) {
  if (self->init >= 0) begin(self);
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_format(&text, "%c%s", asked, path);
  char answer;
  if (send_text(self, &text) && wait_until_ready(self, POLLIN) && read(self->socket, &answer, 1) == 1)
    return answer == 'y';
  verifier_close(self);
  return false;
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
