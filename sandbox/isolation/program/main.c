/* Chooses the part to play, and holds what the parts share. */
#include "sandbox/isolation/program/parts.h"

#include "base/embed.h"
#include <sys/mman.h>
#include <sys/mount.h>

BT_EMBED(read_only_open_library, BT_BUILD_DIR "/preload/read_only_open.so")

void give_up(const char *format, ...) {
  int cause = errno;
  char what[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(what, sizeof what, format, arguments);
  va_end(arguments);
  for (char *next = what; *next; next++)
    if ((*next < ' ' && *next != '\n') || *next == 0x7f) *next = ' ';
  dprintf(STDERR_FILENO, "bactrian: %s%s%s\n", what, cause ? ": " : "", cause ? strerror(cause) : "");
  _exit(BT_GUEST_FAILED);
}

int describe_failed_exec(const char *name, int cause, bt_buffer *out) {
  bt_buffer_text(out, "bactrian: ");
  for (; *name; name++) bt_buffer_char(out, (char)((unsigned char)*name < ' ' ? '?' : *name));
  bt_buffer_format(out, ": %s\n", cause == ENOENT ? "command not found" : strerror(cause));
  return cause == ENOENT ? 127 : 126;
}

void set_nonblocking(int descriptor) {
  if (fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK) != 0)
    give_up("cannot set up a stream");
}

bool read_whole(int descriptor, bt_buffer *out) {
  char bytes[65536];
  ssize_t count;
  while ((count = read(descriptor, bytes, sizeof bytes)) > 0) bt_buffer_add(out, bytes, (size_t)count);
  return count == 0 && !out->state;
}

bool write_whole(int descriptor, bt_span bytes) {
  for (size_t done = 0; done < bytes.length;) {
    ssize_t count = write(descriptor, bytes.bytes + done, bytes.length - done);
    if (count < 0) return false;
    done += (size_t)count;
  }
  return true;
}

void make_file(const char *path, bt_span bytes, mode_t mode) {
  BT_AUTO_FD int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
  if (file < 0 || !write_whole(file, bytes)) give_up("cannot write %s", path);
}

void make_mount(const char *source, const char *target, const char *type, unsigned long flags,
                const char *options) {
  mkdir(target, 0755);
  if (mount(source, target, type, flags, options) != 0) give_up("cannot mount %s on %s", source, target);
}

void reset_signals(void) {
  sigset_t none;
  sigemptyset(&none);
  signal(SIGPIPE, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

char *preload_read_only_open(void) {
  int library = memfd_create("read-only-open", 0);
  char *variable;
  if (library < 0 || !write_whole(library, read_only_open_library()) ||
      asprintf(&variable, "LD_PRELOAD=/proc/self/fd/%d", library) < 0)
    give_up("cannot prepare the runtime");
  return variable;
}

int main(int count, char **arguments) {
  const char *part = count > 1 ? arguments[1] : "";
  if (strcmp(part, BT_GUEST_DRIVER) == 0) driver_main();
  if (strcmp(part, BT_GUEST_RELAY) == 0) relay_main(STDIN_FILENO, STDOUT_FILENO);
  if (strcmp(part, BT_GUEST_ACTIONS) == 0) actions_main(arguments[2]);
  if (strcmp(part, BT_GUEST_WASM) == 0 && count > 3) wasm_main(arguments[2], arguments + 3);
  if (getpid() != 1 || strcmp(arguments[0], "/init") != 0) give_up("this program is Bactrian's own");
  int port = machine_boot();
  relay_main(port, port);
}
