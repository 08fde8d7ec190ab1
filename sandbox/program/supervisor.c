/* The launcher's first process. It stays outside the sandbox, keeps time, and cleans up. */
#include "sandbox/program/history.h"
#include "sandbox/program/loans.h"
#include "sandbox/program/record.h"
#include "sandbox/program/sweep.h"
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#define CPU_POLL_MS 100
/* For init to end the other processes, when it is to outlive them. */
#define STOP_MS 2000

typedef struct {
  request asked;
  cgroups groups;
  pid_t init;
  int inside; /* the socket to init */
  int loans;  /* the socket to the witness */
  int host;   /* readable once the host process has gone */
  int terminal;
  pid_t foreground; /* the terminal's process group at the start */
  bool discarded;
  bool init_is_alone; /* it has said that every other process has ended */
  int64_t started_ms, started_wall_ms;
  bt_message report;
} supervisor;

/* PR_SET_PDEATHSIG would follow the thread that started us, and the host's forks may hold its end of the
 * control socket open. A process descriptor has neither fault. */
static int watch_host(pid_t host) {
  int descriptor = (int)syscall(SYS_pidfd_open, host, 0);
  if (getppid() != host) exit(1);
  return descriptor;
}

static void start_init(supervisor *self) {
  const bt_launch_header *launch = &self->asked.launch;
  int pair[2], loans[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0 ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, loans) != 0)
    give_up("cannot make a socket");
  unsigned long flags = SIGCHLD;
  if (launch->namespaces)
    flags |= CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;
  else
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  self->init = (pid_t)syscall(SYS_clone, flags, 0, 0, 0, 0);
  if (self->init == 0) {
    close(pair[0]);
    close(loans[0]);
    close(BT_FD_CONTROL);
    bt_close(&self->host);
    bt_close(&self->terminal);
    init_main(&self->asked, &self->groups, pair[1], loans[1]);
  }
  if (self->init < 0 || (launch->namespaces && !map_identities(self->init))) {
    int cause = errno;
    cgroups_remove(&self->groups);
    errno = cause;
    if (cause == EAGAIN || cause == ENOMEM || !launch->namespaces) give_up("cannot start a process");
    give_up_on_namespaces(self->init < 0 ? "make one" : "map a user");
  }
  close(pair[1]);
  close(loans[1]);
  self->inside = pair[0];
  self->loans = loans[0];
  if (launch->namespaces && request_text(&self->asked, BT_MOUNT_PROTECT)) loans_prepare(self->init);
  bt_message_tell(self->inside, BT_MESSAGE_GO, 0, -1);
}

/* Leaves the host's process group, so that killing that whole group still leaves us to clean up. */
static void step_aside(const bt_launch_header *launch) {
  setpgid(0, 0);
  close_between(0, 2 + (unsigned)launch->descriptor_count);
}

/* The start by the wall clock, less a second to spare, and less any step back that the clock has since made.
 */
static time_t earliest_change(const supervisor *self) {
  int64_t reckoned = clock_ms(CLOCK_REALTIME) - (clock_ms(CLOCK_MONOTONIC) - self->started_ms);
  return (time_t)((reckoned < self->started_wall_ms ? reckoned : self->started_wall_ms) / 1000 - 1);
}

static void tell_refusals(void) {
  for (refusal next; record_take_refusal(&next);)
    bt_message_say(BT_FD_CONTROL, BT_MESSAGE_REFUSED, (int)next.kind, next.path, -1);
}

/* For a sandbox that is kept, between its commands. Others may still run, so the last sweep repeats it. */
static void review(supervisor *self) {
  bt_message report = {.kind = BT_MESSAGE_REVIEW};
  if (record_take_news()) sweep(&self->asked, earliest_change(self), self->inside, false, &report);
  tell_refusals();
  bt_message_send(BT_FD_CONTROL, &report, -1);
}

/* Each of these two returns false once the sandbox should end. */
static bool hear_init(supervisor *self) {
  bt_message message;
  BT_AUTO_FD int descriptor = -1;
  if (!bt_message_receive(self->inside, &message, &descriptor)) return false;
  switch (message.kind) {
  case BT_MESSAGE_LAYER: self->asked.roots[message.number] = bt_steal_fd(&descriptor); return true;
  case BT_MESSAGE_STARTED:
  case BT_MESSAGE_INWARD:
  case BT_MESSAGE_LISTENER: return bt_message_send(BT_FD_CONTROL, &message, descriptor);
  default:
    self->report = message;
    self->init_is_alone = message.kind == BT_MESSAGE_ENDED && self->asked.launch.namespaces;
    return false;
  }
}

static bool hear_host(supervisor *self) {
  bt_message message;
  if (!bt_message_receive(BT_FD_CONTROL, &message, NULL)) return false;
  self->discarded = message.kind == BT_MESSAGE_DISCARD;
  if (self->discarded || (message.kind == BT_MESSAGE_SIGNAL && message.number == SIGKILL)) return false;
  if (message.kind == BT_MESSAGE_REVIEW)
    review(self);
  else
    bt_message_send(self->inside, &message, -1); /* dropped, not waited for, if init is not reading */
  return true;
}

static void watch(supervisor *self) {
  const bt_sandbox_limits *limits = &self->asked.launch.limits;
  bool counts_cpu = self->groups.of[CGROUP_CPU].path != NULL;
  int64_t deadline = clock_ms(CLOCK_MONOTONIC) + (int64_t)limits->milliseconds;
  fcntl(self->inside, F_SETFL, O_NONBLOCK);
  for (;;) {
    int64_t wait = limits->milliseconds ? deadline - clock_ms(CLOCK_MONOTONIC) : INT_MAX;
    if (wait <= 0 || (counts_cpu && cgroups_cpu_seconds(&self->groups) >= limits->cpu_seconds)) {
      self->report.exit.ending = BT_END_TIME;
      return;
    }
    if (counts_cpu && wait > CPU_POLL_MS) wait = CPU_POLL_MS;
    struct pollfd watched[] = {{self->inside, POLLIN, 0},
                               {BT_FD_CONTROL, POLLIN, 0},
                               {self->host, POLLIN, 0},
                               {self->loans, POLLIN, 0}};
    if (poll(watched, BT_COUNT(watched), wait > INT_MAX ? INT_MAX : (int)wait) < 0 && errno != EINTR) return;
    if (watched[3].revents) loans_serve(&self->asked, &self->loans);
    if (watched[0].revents) {
      if (!hear_init(self)) return;
    } else if (watched[2].revents || (watched[1].revents && !hear_host(self))) {
      return;
    }
  }
}

/* Once init has been reaped, the kernel has ended every process in its namespace. */
static void end_everything(supervisor *self) {
  if (!self->init) return;
  kill(self->init, SIGKILL);
  waitpid(self->init, NULL, 0);
  self->init = 0;
  if (!self->asked.launch.namespaces) kill_descendants();
}

/* A shell inside takes the terminal for its own jobs, and cannot name the group to give it back to. */
static void return_terminal(const supervisor *self) {
  pid_t holder = self->terminal >= 0 ? tcgetpgrp(self->terminal) : -1;
  if (holder > 0 && holder != self->foreground && kill(-holder, 0) != 0 && errno == ESRCH)
    tcsetpgrp(self->terminal, self->foreground);
}

static void stop_all_but_init(supervisor *self) {
  bt_message answer;
  if (self->init_is_alone || !self->asked.launch.namespaces) return;
  self->init_is_alone = bt_message_tell(self->inside, BT_MESSAGE_STOP, 0, -1) &&
                        poll(&(struct pollfd){self->inside, POLLIN, 0}, 1, STOP_MS) > 0 &&
                        bt_message_receive(self->inside, &answer, NULL) && answer.kind == BT_MESSAGE_ENDED;
}

/* Invariant: the last sweep starts only when none of the command's processes is left. */
static void end_and_sweep(supervisor *self) {
  bool sweeps = self->report.kind == BT_MESSAGE_ENDED && !self->discarded &&
                request_text(&self->asked, BT_MOUNT_WRITABLE);
  bt_close(&self->loans);
  if (sweeps && history_may_need_sweep(&self->asked)) stop_all_but_init(self);
  if (!self->init_is_alone) end_everything(self);
  if (sweeps && (record_calls_for_sweep() || history_has_changed(&self->asked)))
    sweep(&self->asked, earliest_change(self), self->init ? self->inside : -1, true, &self->report);
  end_everything(self);
  if (sweeps) loans_tidy(&self->asked);
}

static void clean_up(supervisor *self) {
  bt_exit *ended = &self->report.exit;
  bool has_other_cause = ended->ending != BT_END_EXITED && ended->ending != BT_END_SIGNALLED;
  if (ended->code != 0 && !has_other_cause && cgroups_ran_out_of_memory(&self->groups))
    ended->ending = BT_END_MEMORY;
  cgroups_remove(&self->groups);
  return_terminal(self);
  const char *temporary = request_text(&self->asked, BT_ENTRY_TEMPORARY);
  if (temporary) bt_tree_remove(AT_FDCWD, temporary);
}

int main(void) {
  static supervisor self;
  request_read(&self.asked);
  const bt_launch_header *launch = &self.asked.launch;
  close_between(3 + (unsigned)launch->descriptor_count, BT_FD_CONTROL - 1);
  close_between(launch->jail ? BT_FD_COUNT : BT_FD_FILTER, ~0U);
  fcntl(BT_FD_PROGRAM, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_NAME, "bactrian-watch");
  self.host = watch_host(launch->host);
  self.terminal = launch->shares_terminal ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
  self.started_ms = clock_ms(CLOCK_MONOTONIC);
  self.started_wall_ms = clock_ms(CLOCK_REALTIME);
  self.foreground = getpgrp();
  self.report.kind = BT_MESSAGE_ENDED;
  self.report.exit = (bt_exit){BT_END_SIGNALLED, 128 + SIGKILL, SIGKILL};

  record_make();
  cgroups_make(&self.asked, &self.groups);
  start_init(&self);
  step_aside(launch);
  watch(&self);
  end_and_sweep(&self);
  clean_up(&self);
  if (self.report.kind == BT_MESSAGE_ENDED) tell_refusals();
  bt_message_send(BT_FD_CONTROL, &self.report, -1);
  return 0;
}
