/* Process 1 inside the runtime: starts the command, and carries its streams and connections to the driver. */
#include "sandbox/isolation/program/parts.h"

#include "base/embed.h"
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <termios.h>

BT_EMBED(stat_flags_library, BT_BUILD_DIR "/preload/stat_flags.so")

#define MAX_START ((size_t)16 << 20)

static void on_frame(bt_link_frame frame, bt_span payload);

static bt_link host = {.max_payload = MAX_START, .on_frame = on_frame};
static start_facts facts;
static pid_t command;
static int terminal = -1;
/* Children that end, and then the proxy's ports. */
static struct pollfd watched[1 + BT_PROXY_MAX_PORTS];
_Static_assert(BT_COUNT(watched) <= BT_LINK_MAX_WATCHED, "the link must be able to watch them all");

static void listen_on_ports(void) {
  for (size_t i = 0; i < facts.setup.port_count; i++) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(facts.setup.ports[i]),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) ||
        listen(listener, SOMAXCONN))
      give_up("cannot listen on port %u", facts.setup.ports[i]);
    watched[1 + i] = (struct pollfd){listener, POLLIN, 0};
  }
}

static void accept_connection(size_t index) {
  static uint32_t last_channel = STDERR_FILENO;
  BT_AUTO_FD int stream = accept4(watched[1 + index].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (stream < 0) return;
  setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  if (bt_link_attach(&host, ++last_channel, dup(stream), dup(stream), false))
    bt_link_send(&host, BT_FRAME_CONNECT, last_channel,
                 (bt_span){(char *)&facts.setup.ports[index], sizeof(uint16_t)});
}

static void lay_files(bt_fields *message) {
  umask(0);
  mkdir(BT_SANDBOX_TMPDIR, 01777);
  while (message->rest.length > 0 && !message->broken) {
    char path[512];
    snprintf(path, sizeof path, BT_SANDBOX_GIFTS "/%s", bt_fields_next(message).bytes);
    make_file(path, bt_fields_next(message), 0444);
  }
}

/* gVisor before 2023 refuses a flag that `ls -l` and `stat` pass. preload/stat_flags.c takes it away. */
static void mend_stat_flags(void) {
  struct stat root;
  if (fstatat(AT_FDCWD, "/", &root, AT_NO_AUTOMOUNT) == 0 || errno != EINVAL) return;
  make_file(BT_SANDBOX_GIFTS "/stat-flags.so", stat_flags_library(), 0555);
  setenv("LD_PRELOAD", BT_SANDBOX_GIFTS "/stat-flags.so", 0);
}

static int open_terminal(void) {
  terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  int inner =
      terminal < 0 || unlockpt(terminal) ? -1 : open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (inner < 0) give_up("cannot open a terminal");
  ioctl(terminal, TIOCSWINSZ, &facts.window);
  return inner;
}

/* Attaches our ends to the link, and gives the command's. */
static void open_streams(int inner[3]) {
  int inner_terminal = facts.on_terminal[0] ? open_terminal() : -1;
  for (uint32_t i = 0; i < 3; i++) {
    int ends[2] = {-1, -1};
    if (!facts.on_terminal[i] && pipe2(ends, O_CLOEXEC) != 0) give_up("cannot make a pipe");
    inner[i] = facts.on_terminal[i] ? dup(inner_terminal) : ends[i != STDIN_FILENO];
    if (facts.on_terminal[i] && i == STDERR_FILENO) continue; /* it comes out with standard output */
    int outer = facts.on_terminal[i] ? dup(terminal) : ends[i == STDIN_FILENO];
    if (!facts.on_terminal[i] && facts.setup.mode == BT_GUEST_MICROVM &&
        fchown(outer, facts.user, facts.group) != 0)
      give_up("cannot hand over a pipe"); /* or /dev/stdout could not be opened */
    set_nonblocking(outer);
    if (i == STDIN_FILENO)
      bt_link_attach(&host, i, -1, outer, false);
    else
      bt_link_attach(&host, i, outer, -1, false);
  }
  bt_close(&inner_terminal);
}

static _Noreturn void become_command(const int streams[3], char **arguments, const char *folder) {
  setsid();
  for (int i = 0; i < 3; i++) dup2(streams[i], i);
  if (facts.on_terminal[0]) ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  confine_command(&facts);
  /* Few are open so far, and not every guest has close_range. */
  for (int descriptor = 3; descriptor < 24 + (int)facts.setup.port_count; descriptor++) close(descriptor);
  if (chdir(folder) != 0) give_up("cannot start in %s", folder);
  umask(facts.mask);
  reset_signals();
  if (facts.setup.serves_actions) actions_main(NULL);
  execvp(arguments[0], arguments);
  bt_buffer why = {0};
  int code = describe_failed_exec(arguments[0], errno, &why);
  write_whole(STDERR_FILENO, bt_buffer_span(&why));
  _exit(code);
}

static void start(bt_span payload) {
  bt_fields message = {.rest = payload};
  bt_fields_copy(&message, &facts, sizeof facts);
  char **arguments = bt_fields_list(&message);
  environ = bt_fields_list(&message);
  const char *folder = bt_fields_next(&message).bytes;
  if (message.broken) give_up("cannot read the command");
  if (facts.setup.mode == BT_GUEST_MICROVM) machine_prepare(&facts);
  lay_files(&message);
  if (facts.setup.mode == BT_GUEST_GVISOR) mend_stat_flags();
  listen_on_ports();
  int streams[3];
  open_streams(streams);
  command = fork();
  if (command < 0) give_up("cannot start a process");
  if (command == 0) become_command(streams, arguments, folder);
  for (int i = 0; i < 3; i++) close(streams[i]);
  environ = NULL; /* it points into the frame */
}

static void on_frame(bt_link_frame frame, bt_span payload) {
  if (frame.type == BT_FRAME_START) start(payload);
  if (frame.type == BT_FRAME_SIGNAL && command > 0) kill(command, (int)frame.number);
  if (frame.type == BT_FRAME_RESIZE && terminal >= 0) {
    ioctl(terminal, TIOCSWINSZ, payload.bytes);
    if (facts.setup.mode == BT_GUEST_GVISOR) kill(-command, SIGWINCH); /* its terminals do not */
  }
}

/* True once the command has ended. */
static bool reap(int *status) {
  struct signalfd_siginfo caught;
  if (read(watched[0].fd, &caught, sizeof caught) < 0) return false;
  for (pid_t child; (child = waitpid(-1, status, WNOHANG)) > 0;)
    if (child == command) return true;
  return false;
}

static void watch_children(void) {
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  signal(SIGPIPE, SIG_IGN);
  sigprocmask(SIG_BLOCK, &children, NULL);
  watched[0] = (struct pollfd){signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN, 0};
  if (watched[0].fd < 0) give_up("cannot watch for signals");
}

/* gVisor's terminals never report their end, so one is read only while it has something. */
static bool has_output(void) {
  bool silent = terminal >= 0 && poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 0) == 0;
  return (!silent && bt_link_find(&host, STDOUT_FILENO)) || bt_link_find(&host, STDERR_FILENO);
}

void relay_main(int input, int output) {
  errno = 0;
  if (getpid() != 1) give_up("the runtime did not give the container a process namespace");
  prctl(PR_SET_DUMPABLE, 0);
  watch_children();
  set_nonblocking(host.input = input);
  set_nonblocking(host.output = output);
  int status = 0;
  for (bool ended = false; !ended && !host.broken;) {
    bt_link_turn(&host, watched, 1 + facts.setup.port_count);
    for (size_t i = 0; i < facts.setup.port_count; i++)
      if (watched[1 + i].revents) accept_connection(i);
    ended = watched[0].revents && reap(&status);
  }
  kill(-1, SIGKILL);
  while (!host.broken && has_output()) bt_link_turn(&host, NULL, 0);
  if (facts.setup.mode == BT_GUEST_MICROVM) sync();
  bt_link_send(&host, BT_FRAME_EXIT, (uint32_t)status, bt_span_of(""));
  while (!host.broken) bt_link_turn(&host, NULL, 0);
  _exit(0);
}
