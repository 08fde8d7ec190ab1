/* Starts the proxy's program in its jail, and talks to it. */
#include "sandbox/proxy/proxy.h"

#include "base/embed.h"
#include "base/text.h"
#include "sandbox/proxy/clients.h"
#include "sandbox/proxy/control.h"
#include "sandbox/proxy/parent.h"
#include "sandbox/proxy/publish.h"
#include "sandbox/proxy/stand_ins.h"
#include <poll.h>
#include <sys/socket.h>

BT_EMBED(bt_proxy_program, BT_BUILD_DIR "/bactrian-proxy")

#define START_MS 30000
#define MAX_NOTES 20 /* different ones, between two calls of bt_proxy_finish */
#define MAX_MEMORY ((uint64_t)1 << 30)

struct bt_proxy {
  bt_process *process;
  int control;
  json_t *notes;
};

/* Its libraries, and what resolving a name reads. */
static const char *const visible[] = {
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/etc/ld.so.cache",
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/host.conf",
    "/etc/nsswitch.conf",
    "/etc/gai.conf",
};

static const char *const allowed_calls[] = {
    /* Loading, memory and threads. */
    "access", "arch_prctl", "brk", "clone", "exit", "faccessat", "faccessat2", "futex", "madvise", "mmap",
    "mprotect", "mremap", "munmap", "prlimit64", "rseq", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn",
    "restart_syscall", "sched_getaffinity", "sched_yield", "set_robust_list", "set_tid_address",
    /* Files, all read-only. */
    "close", "fcntl", "fstat", "getdents64", "lseek", "newfstatat", "open", "openat", "pread64", "read",
    "readlink", "readlinkat", "stat", "statx", "writev",
    /* Sockets. The resolver binds a netlink socket, and asks with ioctl how much has arrived. */
    "accept4", "bind", "connect", "eventfd2", "getpeername", "getsockname", "getsockopt", "ioctl", "pipe2",
    "poll", "ppoll", "recvfrom", "recvmsg", "sendmmsg", "sendmsg", "sendto", "setsockopt", "shutdown",
    "socket", "socketpair",
    /* Facts. */
    "clock_gettime", "clock_nanosleep", "getegid", "geteuid", "getgid", "getpid", "getrandom", "gettid",
    "gettimeofday", "getuid", "sysinfo", "time", "uname", NULL};
/* Libraries try these, and do without. */
static const char *const failing_calls[] = {"prctl",  "statfs", "fstatfs", "getrusage",
                                            "capget", "mlock",  NULL};

static bt_status spawn_jailed(bt_proxy *proxy) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) return bt_fail_errno(BT_TOOL, "no socket");
  proxy->control = ends[0];
  BT_AUTO_FD int theirs = ends[1];
  BT_AUTO_FD int program = -1;
  BT_TRY(bt_embedded_open("bactrian-proxy", bt_proxy_program(), &program));
  const char *files[BT_COUNT(visible) + 1] = {0};
  for (size_t i = 0, count = 0; i < BT_COUNT(visible); i++)
    if (access(visible[i], F_OK) == 0) files[count++] = visible[i];
  bt_jail jail = {.files = files,
                  .allowed_calls = allowed_calls,
                  .failing_calls = failing_calls,
                  .program = program,
                  .libraries = true,
                  .host_network = true,
                  .memory = MAX_MEMORY};
  bt_command command = {
      .argv = (const char *const[]){"bactrian-proxy", NULL},
      .streams = {{.kind = BT_STREAM_PIPE}, {.kind = BT_STREAM_NULL}, {.kind = BT_STREAM_PIPE}},
      .descriptors = &theirs,
      .descriptor_count = 1};
  return bt_jail_spawn(&jail, &command, &proxy->process);
}

/* Sends the rules, and appends the proxy's own authority to `authorities`. */
static bt_status configure(bt_proxy *proxy, const json_t *rules, bt_buffer *authorities) {
  bt_deadline deadline = bt_deadline_within((bt_deadline){0}, START_MS);
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_json_text(rules, 0, &text));
  bt_status_free(bt_process_write(proxy->process, bt_span_of(text), deadline)); /* its errors will say why */
  bt_process_close_input(proxy->process);
  BT_TRY(bt_wait_for(proxy->control, POLLIN, deadline));
  char reply[BT_PROXY_MAX_PACKET] = "";
  if (recv(proxy->control, reply, sizeof reply - 1, 0) > 0 &&
      !strncmp(reply, BT_PROXY_READY, strlen(BT_PROXY_READY))) {
    bt_buffer_text(authorities, reply + strlen(BT_PROXY_READY));
    return bt_buffer_check(authorities);
  }
  bt_exit exit;
  BT_TRY(bt_process_wait(proxy->process, deadline, &exit));
  ssize_t length = read(bt_process_stream(proxy->process, 2), reply, sizeof reply);
  return bt_fail(BT_TOOL, "it ended with status %d: %.*s", exit.code, length > 0 ? (int)length - 1 : 0,
                 reply);
}

static bt_status hand_over(bt_proxy *proxy, bt_message_kind kind, int number, int socket) {
  if (bt_message_tell(proxy->control, kind, number, socket)) return BT_OK;
  return bt_fail_errno(BT_TOOL, "the network proxy has gone");
}

static bt_status publish(bt_proxy *proxy, const bt_sandbox *sandbox) {
  for (bt_walk entry = {.of = json_object_get(sandbox->network, "publishPorts")}; bt_walk_next(&entry);) {
    bt_published port;
    BT_AUTO_FD int listener = -1;
    BT_TRY(bt_published_read(entry.value, &port));
    BT_TRY(bt_published_listen(port, &listener));
    BT_TRY(hand_over(proxy, BT_MESSAGE_PUBLISHED, port.inside, listener));
  }
  return BT_OK;
}

static bt_status start(bt_proxy *proxy, const bt_sandbox *sandbox, json_t *environment, json_t *files) {
  json_auto_t *rules = NULL;
  BT_TRY(bt_json_made(json_array(), &proxy->notes));
  BT_TRY(bt_json_made(json_pack("{s:O,s:[],s:b}", "network", sandbox->network, "secrets", "plaintext",
                                bt_json_get_flag(sandbox->credentials, "allowPlaintextInject")),
                      &rules));
  json_t *secrets = json_object_get(rules, "secrets");
  BT_TRY(bt_stand_ins_make(sandbox, environment, files, secrets, proxy->notes));
  if (bt_proxy_wanted(sandbox)) {
    json_t *parent;
    BT_TRY(bt_parent_read(sandbox->network, &parent));
    BT_TRY(bt_json_set(rules, "parent", parent));
    BT_TRY(bt_clients_point(sandbox, environment, files));
  }

  BT_AUTO_BUFFER bt_buffer authorities = {0};
  BT_TRY(bt_clients_read_authorities(sandbox, &authorities));
  BT_TRY(bt_json_set(rules, "trust", bt_json_string(bt_buffer_span(&authorities))));
  size_t known = authorities.length;
  BT_TRY(bt_within(spawn_jailed(proxy), "cannot start the network proxy"));
  BT_TRY(bt_within(configure(proxy, rules, &authorities), "cannot start the network proxy"));
  BT_TRY(publish(proxy, sandbox));
  const json_t *tls = json_object_get(sandbox->network, "tlsTerminate");
  bool changed =
      authorities.length > known || json_is_object(tls) || json_is_array(tls); /* Lua's {} is a list */
  return changed ? bt_clients_trust(bt_buffer_span(&authorities), environment, files) : BT_OK;
}

bt_status bt_proxy_new(const bt_sandbox *sandbox, json_t *environment, json_t *files, bt_proxy **out) {
  *out = calloc(1, sizeof **out);
  if (!*out) return bt_out_of_memory();
  (*out)->control = -1;
  bt_status status = start(*out, sandbox, environment, files);
  if (bt_failed(status)) bt_proxy_free(bt_steal(out));
  return status;
}

bt_status bt_proxy_serve(bt_proxy *proxy, bt_message_kind kind, int socket) {
  return hand_over(proxy, kind, 0, socket);
}

void bt_proxy_finish(bt_proxy *proxy, json_t *notes) {
  char packet[BT_PROXY_MAX_PACKET];
  ssize_t length;
  /* The count is bounded, because a running command can make notes as fast as they are read. */
  for (int i = 0; i < 1000 && (length = recv(proxy->control, packet, sizeof packet, MSG_DONTWAIT)) > 0; i++) {
    BT_AUTO_BUFFER bt_buffer note = {0};
    bt_escape(&note, (bt_span){packet, (size_t)length}, false);
    if (json_array_size(proxy->notes) < MAX_NOTES && !bt_json_has_text(proxy->notes, bt_buffer_string(&note)))
      json_array_append_new(proxy->notes, bt_json_string(bt_buffer_span(&note)));
  }
  if (bt_process_has_ended(proxy->process))
    json_array_append_new(proxy->notes, json_string("the network proxy ended early"));
  json_array_extend(notes, proxy->notes);
  json_array_clear(proxy->notes);
}

void bt_proxy_free(bt_proxy *proxy) {
  if (!proxy) return;
  bt_close(&proxy->control);
  bt_process_free(proxy->process);
  json_decref(proxy->notes);
  free(proxy);
}
