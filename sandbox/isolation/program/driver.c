/* Stands in for the command, outside the runtime. */
#include "sandbox/isolation/program/parts.h"

#include <dirent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <termios.h>

static void on_frame(bt_link_frame frame, bt_span payload);

static bt_link guest = {.max_payload = BT_LINK_MAX_DATA, .on_frame = on_frame};
static start_facts facts;
static bool booted, exited;
static int exit_status;

/* The native sandbox's loopback has nothing on it but the proxy's ports. */
static void connect_to_proxy(uint32_t channel, bt_span payload) {
  uint16_t port = 0;
  if (payload.length == sizeof port) memcpy(&port, payload.bytes, sizeof port);
  bool served = false;
  for (size_t i = 0; i < facts.setup.port_count; i++) served |= facts.setup.ports[i] == port;
  struct sockaddr_in proxy = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  BT_AUTO_FD int stream =
      served && channel > STDERR_FILENO ? socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
  if (stream >= 0 && connect(stream, (struct sockaddr *)&proxy, sizeof proxy) == 0) {
    setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    set_nonblocking(stream);
    if (bt_link_attach(&guest, channel, dup(stream), dup(stream), false)) return;
  }
  bt_link_send(&guest, BT_FRAME_STOP, channel, bt_span_of(""));
  bt_link_send(&guest, BT_FRAME_END, channel, bt_span_of(""));
}

static void on_frame(bt_link_frame frame, bt_span payload) {
  if (frame.type == BT_FRAME_HELLO) booted = true;
  if (frame.type == BT_FRAME_CONNECT) connect_to_proxy(frame.number, payload);
  if (frame.type == BT_FRAME_EXIT) {
    exited = true;
    exit_status = (int)frame.number;
  }
}

static void add_gifts(bt_buffer *message) {
  DIR *folder = opendir(BT_SANDBOX_GIFTS);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    BT_AUTO_FD int file = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
    BT_AUTO_BUFFER bt_buffer content = {0};
    if (!read_whole(file, &content)) give_up("cannot read %s", entry->d_name);
    bt_fields_add_text(message, entry->d_name);
    bt_fields_add(message, bt_buffer_span(&content));
  }
  if (folder) closedir(folder);
}

static void send_start(char **command, const char *folder) {
  /* Typed input and the screen go together. In a pipeline, the terminal is left to the other programs. */
  bool interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
  for (int i = 0; i < 3; i++) facts.on_terminal[i] = interactive && isatty(i);
  if (interactive) ioctl(STDOUT_FILENO, TIOCGWINSZ, &facts.window);
  facts.user = getuid();
  facts.group = getgid();
  umask(facts.mask = umask(0));
  clock_gettime(CLOCK_REALTIME, &facts.now);
  if (getrandom(facts.seed, sizeof facts.seed, 0) != sizeof facts.seed) give_up("no randomness");

  BT_AUTO_BUFFER bt_buffer message = {0};
  bt_fields_add(&message, (bt_span){(const char *)&facts, sizeof facts});
  bt_fields_add_list(&message, (const char *const *)command);
  bt_fields_add_list(&message, (const char *const *)environ);
  bt_fields_add_text(&message, folder);
  add_gifts(&message);
  if (message.state) give_up("no memory for the command");
  bt_link_send(&guest, BT_FRAME_START, 0, bt_buffer_span(&message));
}

static int watch_signals(void) {
  static const int passed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < BT_COUNT(passed); i++) sigaddset(&set, passed[i]);
  signal(SIGPIPE, SIG_IGN);
  int signals = sigprocmask(SIG_BLOCK, &set, NULL) == 0 ? signalfd(-1, &set, SFD_CLOEXEC) : -1;
  if (signals < 0) give_up("cannot watch for signals");
  return signals;
}

static void pass_signal(int signals) {
  struct signalfd_siginfo caught;
  struct winsize window;
  if (read(signals, &caught, sizeof caught) != sizeof caught) return;
  if (caught.ssi_signo == SIGWINCH && facts.on_terminal[0] && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
    bt_link_send(&guest, BT_FRAME_RESIZE, 0, (bt_span){(const char *)&window, sizeof window});
  else
    bt_link_send(&guest, BT_FRAME_SIGNAL, caught.ssi_signo, bt_span_of(""));
}

static bool has_pending(uint32_t number) {
  const bt_link_channel *channel = bt_link_find(&guest, number);
  return channel && channel->pending.length > 0;
}

/* The terminal inside does the editing, so ours passes every byte. The library puts its settings back. */
static void relay_until_exit(int signals) {
  struct termios raw;
  if (facts.on_terminal[0] && tcgetattr(STDIN_FILENO, &raw) == 0) {
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  }
  bt_link_attach(&guest, STDIN_FILENO, STDIN_FILENO, -1, true);
  bt_link_attach(&guest, STDOUT_FILENO, -1, STDOUT_FILENO, true);
  bt_link_attach(&guest, STDERR_FILENO, -1, dup(STDERR_FILENO), true);
  while ((!exited && !guest.broken) || has_pending(STDOUT_FILENO) || has_pending(STDERR_FILENO)) {
    struct pollfd watched = {signals, POLLIN, 0};
    bt_link_turn(&guest, &watched, 1);
    if (watched.revents && exited) break; /* nobody is left to take the signal, so it ends the wait */
    if (watched.revents) pass_signal(signals);
  }
}

static _Noreturn void end_as_the_command_did(void) {
  if (WIFEXITED(exit_status)) _exit(WEXITSTATUS(exit_status));
  int cause = WTERMSIG(exit_status);
  reset_signals();
  signal(cause, SIG_DFL);
  if (cause != SIGSTOP && cause != SIGTSTP && cause != SIGTTIN && cause != SIGTTOU) raise(cause);
  _exit(128 + cause);
}

void driver_main(void) {
  int signals = watch_signals();
  static bt_buffer text;
  if (!read_whole(BT_GUEST_PLAN_FD, &text)) give_up("cannot read the plan");
  fcntl(BT_GUEST_PLAN_FD, F_SETFD, FD_CLOEXEC);
  bt_fields plan = {.rest = bt_buffer_span(&text)};
  bt_fields_copy(&plan, &facts.setup, sizeof facts.setup);
  char **arguments = bt_fields_list(&plan), **command = bt_fields_list(&plan), *folder = getcwd(NULL, 0);
  bt_span configuration = bt_fields_next(&plan), root = bt_fields_next(&plan);
  if (plan.broken || !folder) give_up("cannot follow the plan");

  if (configuration.length) runtime_lay_bundle(configuration, root.bytes);
  runtime started = runtime_start(arguments, &facts.setup);
  guest.input = started.output;
  guest.output = started.input;
  if (facts.setup.mode == BT_GUEST_SAVE_SNAPSHOT) {
    while (!booted && !guest.broken) bt_link_turn(&guest, NULL, 0);
    if (!booted) runtime_failed(&started);
    runtime_save_snapshot(&started);
    _exit(0);
  }
  if (facts.setup.mode == BT_GUEST_CONTAINER) runtime_await_detach(&started, facts.setup.limits.processes);
  if (facts.setup.restores) runtime_restore_snapshot(&started);
  send_start(command, folder);
  relay_until_exit(signals);
  if (!exited) runtime_failed(&started);
  end_as_the_command_did(); /* and the native sandbox ends the runtime */
}
