/* Process 1 of the sandbox. It sets the namespaces up, starts the command, passes signals on, and reaps. */
#include "sandbox/program/history.h"
#include "sandbox/program/witness.h"
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

typedef struct {
  const request *asked;
  const bt_launch_header *launch;
  pid_t command;
  int supervisor, ruleset;
  int proxy;      /* on which it asks for sockets, or -1 */
  int outputs[2]; /* under an output limit, the pipes through which standard output and error pass */
  uint64_t output_left;
  bt_exit exit;
  bool ended;
} init_state;

static void await_go(int supervisor) {
  bt_message message;
  do
    if (!bt_message_receive(supervisor, &message, NULL)) _exit(1);
  while (message.kind != BT_MESSAGE_GO);
}

static void build_namespaces(request *asked, int supervisor) {
  network own;
  if (!asked->launch.host_network) network_begin(&asked->launch, &own);
  await_go(supervisor);
  mounts_build(asked, supervisor);
  if (asked->launch.host_network) return;
  network_enter(&own);
  for (size_t i = asked->mount_count; i < asked->count; i++) {
    if (asked->entries[i].tag != BT_ENTRY_PORT) continue;
    BT_AUTO_FD int listener = network_listen(asked->entries[i].text);
    bt_message_tell(supervisor, BT_MESSAGE_LISTENER, 0, listener);
    await_go(supervisor);
  }
}

static int meet_proxy(int supervisor) {
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) give_up("cannot make a socket");
  bt_message_tell(supervisor, BT_MESSAGE_INWARD, 0, pair[1]);
  close(pair[1]);
  await_go(supervisor);
  return pair[0];
}

void kill_descendants(void) {
  do {
    BT_AUTO_FD int list = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    char children[4096] = "";
    if (list < 0 || read(list, children, sizeof children - 1) < 0) return;
    /* A number that the buffer cut short has no space after it. */
    for (char *next = children, *end; (end = strchr(next, ' ')); next = end + 1)
      kill((pid_t)strtol(next, NULL, 10), SIGKILL);
  } while (wait(NULL) > 0);
}

static void end_others(const init_state *self) {
  if (!self->launch->namespaces) {
    kill_descendants();
  } else if (getpid() == 1) {
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0) continue;
    witness_stop();
  }
}

static void start_command(init_state *self, const cgroups *groups, int witness) {
  const request *asked = self->asked;
  int pipes[2][2] = {{-1, -1}, {-1, -1}};
  for (int i = 0; self->output_left && i < 2; i++)
    if (pipe2(pipes[i], O_CLOEXEC) != 0) give_up("cannot make a pipe");
  /* vfork spares a copy of our memory. A privileged command makes its own dumpable, and so needs one. */
  pid_t command = asked->launch.privileged ? fork() : vfork();
  if (command == 0) {
    for (int i = 0; self->output_left && i < 2; i++) dup2(pipes[i][1], 1 + i);
    command_main(asked, groups, self->ruleset, self->supervisor, witness);
  }
  if (command < 0) give_up("cannot start a process");
  self->command = command;
  for (int i = 0; i < 2; i++) {
    self->outputs[i] = pipes[i][0];
    close(self->output_left ? pipes[i][1] : 1 + i);
  }
  close(0);
  close_between(3, 2 + (unsigned)asked->launch.descriptor_count);
}

static bool write_fully(int descriptor, const char *bytes, size_t length) {
  while (length > 0) {
    ssize_t count = write(descriptor, bytes, length);
    if (count < 0 && errno != EAGAIN) return false;
    if (count < 0) {
      poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
      continue;
    }
    bytes += count;
    length -= (size_t)count;
  }
  return true;
}

static void pass_output(init_state *self, int which) {
  char bytes[1 << 16];
  ssize_t count = read(self->outputs[which], bytes, sizeof bytes);
  size_t allowed = count > 0 ? (size_t)count : 0;
  if (allowed > self->output_left) allowed = self->output_left;
  self->output_left -= allowed;
  if (count <= 0 || !write_fully(1 + which, bytes, allowed)) {
    bt_close(&self->outputs[which]);
    close(1 + which);
  } else if (allowed < (size_t)count) {
    self->exit = (bt_exit){BT_END_OUTPUT, 128 + SIGKILL, SIGKILL};
    self->ended = true;
    bt_close(&self->outputs[0]);
    bt_close(&self->outputs[1]);
  }
}

static bt_exit exit_of(int status, const struct rusage *used, uint64_t cpu_seconds) {
  if (WIFEXITED(status)) return (bt_exit){BT_END_EXITED, WEXITSTATUS(status), 0};
  int signal = WTERMSIG(status);
  bool spent = cpu_seconds && (signal == SIGXCPU ||
                               (uint64_t)(used->ru_utime.tv_sec + used->ru_stime.tv_sec) >= cpu_seconds);
  return (bt_exit){spent ? BT_END_TIME : BT_END_SIGNALLED, 128 + signal, signal};
}

static void reap(init_state *self, int signals) {
  struct signalfd_siginfo signal;
  if (read(signals, &signal, sizeof signal) < 0) return;
  int status;
  struct rusage used;
  for (pid_t child; (child = wait4(-1, &status, WNOHANG, &used)) > 0;) {
    if (child != self->command) continue;
    self->exit = exit_of(status, &used, self->launch->limits.cpu_seconds);
    self->ended = true;
  }
}

/* A terminal sends these to a whole job, and shells count on that. Off a terminal, our group is the job. */
static bool reaches_group(const init_state *self, int signal) {
  return (signal == SIGINT || signal == SIGQUIT) && !self->launch->shares_terminal &&
         getpgid(self->command) == getpgrp();
}

/* False once the supervisor has gone. */
static bool hear_supervisor(init_state *self) {
  bt_message message;
  BT_AUTO_FD int socket = -1;
  if (!bt_message_receive(self->supervisor, &message, &socket)) return false;
  if (message.kind == BT_MESSAGE_STOP) self->ended = true;
  if (message.kind == BT_MESSAGE_VERIFY) verifier_start(self->asked, self->ruleset, socket);
  if (message.kind == BT_MESSAGE_SIGNAL && !self->ended)
    kill(reaches_group(self, message.number) ? 0 : self->command, message.number);
  return true;
}

/* The sweep may need the verifier, which needs the sandbox. The supervisor kills us when it is done. */
static void linger(init_state *self) {
  for (;;) {
    struct pollfd watched[] = {{self->supervisor, POLLIN, 0}, {self->proxy, POLLIN, 0}};
    if (poll(watched, BT_COUNT(watched), -1) < 0) continue;
    if (watched[0].revents && !hear_supervisor(self)) return;
    if (watched[1].revents) network_lend_socket(&self->proxy);
  }
}

static void attend(init_state *self, int signals) {
  while (!self->ended) {
    struct pollfd watched[] = {{self->outputs[0], POLLIN, 0},
                               {self->outputs[1], POLLIN, 0},
                               {self->supervisor, POLLIN, 0},
                               {signals, POLLIN, 0},
                               {self->proxy, POLLIN, 0}};
    if (poll(watched, BT_COUNT(watched), -1) < 0) continue;
    for (int i = 0; i < 2; i++)
      if (watched[i].revents && !self->ended) pass_output(self, i);
    if (watched[2].revents && !hear_supervisor(self)) self->ended = true;
    if (watched[3].revents && !self->ended) reap(self, signals);
    if (watched[4].revents) network_lend_socket(&self->proxy);
  }
  end_others(self);
  for (int i = 0; i < 2; i++)
    while (self->outputs[i] >= 0) pass_output(self, i);
}

void init_main(request *asked, const cgroups *groups, int supervisor, int loans) {
  const bt_launch_header *launch = &asked->launch;
  report_to(supervisor);
  prctl(PR_SET_NAME, "bactrian-init");
  /* Without a process namespace, init must stay to kill the rest; it sees the socket close instead. */
  if (launch->namespaces)
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  else
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (!launch->shares_terminal && setsid() < 0) give_up("cannot start a session");
  if (launch->namespaces)
    build_namespaces(asked, supervisor);
  else
    await_go(supervisor);
  int ruleset = landlock_build(asked);
  prctl(PR_SET_DUMPABLE, 0);

  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  int signals = signalfd(-1, &children, SFD_CLOEXEC);
  if (signals < 0) give_up("cannot watch for signals");
  init_state self = {.asked = asked,
                     .launch = launch,
                     .supervisor = supervisor,
                     .ruleset = ruleset,
                     .output_left = launch->limits.output};
  self.proxy = launch->has_proxy ? meet_proxy(supervisor) : -1;
  bool witnessed = launch->namespaces && !launch->jail && !launch->privileged;
  start_command(&self, groups, witnessed ? witness_start(asked, ruleset, loans) : -1);
  attend(&self, signals);
  bt_message report = {.kind = BT_MESSAGE_ENDED, .exit = self.exit};
  if (self.exit.code != 0 && launch->namespaces && !launch->host_network && !launch->jail)
    network_explain(asked, &report);
  bt_message_send(supervisor, &report, -1);
  if (launch->namespaces && history_may_need_sweep(asked)) linger(&self);
  _exit(0);
}
