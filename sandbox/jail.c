/* The jail: nothing is there unless it is listed, be it a file or a system call. */
#include "base/carried.h"
#include "sandbox/process.h"
#include "sandbox/view.h"
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>

static int allow_threads(scmp_filter_ctx filter) {
  return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
                          SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD));
}

static int allow_unix_sockets(scmp_filter_ctx filter) {
  int result =
      seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0));
  if (result < 0) return result;
  return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1,
                          SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0));
}

/* No list can let these through: each would start a program or a process. */
static bool is_reserved(const char *name) {
  static const char *const names[] = {"execve", "execveat", "fork", "vfork"};
  for (size_t i = 0; i < BT_COUNT(names); i++)
    if (strcmp(name, names[i]) == 0) return true;
  return false;
}

static bt_status add_calls(scmp_filter_ctx filter, const bt_jail *jail, const char *const *names,
                           bool allow) {
  for (; names && *names; names++) {
    int number = seccomp_syscall_resolve_name(*names), result;
    if (allow && is_reserved(*names)) return bt_fail(BT_USAGE, "the jail cannot allow %s", *names);
    if (number == __NR_SCMP_ERROR || number == SCMP_SYS(clone3) || number == SCMP_SYS(execveat)) continue;
    if (allow && number == SCMP_SYS(clone))
      result = allow_threads(filter);
    else if (allow && number == SCMP_SYS(socket) && !jail->host_network)
      result = allow_unix_sockets(filter);
    else
      result = seccomp_rule_add(filter, allow ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(ENOSYS), number, 0);
    if (result < 0) return bt_fail(BT_TOOL, "cannot put %s in the jail's filter", *names);
  }
  return BT_OK;
}

static void release_filter(scmp_filter_ctx *filter) {
  if (*filter) seccomp_release(*filter);
}

static bt_status write_filter(const bt_jail *jail, uint64_t exec_token, int file) {
  static const char *const always[] = {"write", "exit_group", NULL};
  BT_AUTO(release_filter) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
  if (!filter || seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) < 0 ||
      seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0) < 0 ||
      seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(execveat), 1, SCMP_A5(SCMP_CMP_EQ, exec_token, 0)) <
          0)
    return bt_fail(BT_TOOL, "this kernel has no seccomp filters; `bactrian doctor` gives the remedy");
  BT_TRY(add_calls(filter, jail, always, true));
  BT_TRY(add_calls(filter, jail, jail->allowed_calls, true));
  BT_TRY(add_calls(filter, jail, jail->failing_calls, false));
  return seccomp_export_bpf(filter, file) < 0 ? bt_fail(BT_TOOL, "cannot write the jail's filter") : BT_OK;
}

static bt_status show(bt_file_view *view, const char *path, unsigned rules) {
  bt_resolved end;
  if (path[0] != '/') return bt_fail(BT_USAGE, "the jail needs an absolute path, not %s", path);
  return bt_view_grant(view, path, rules, &end);
}

static bt_status add_account(bt_file_view *view) {
  BT_AUTO_FREE char *entry = NULL;
  BT_TRY(bt_format(&entry, "jailed:x:%u:%u::/nonexistent:/bin/false\n", geteuid(), getegid()));
  return bt_view_mark(view, "/etc/passwd", 0, BT_MOUNT_TEXT, entry);
}

static bt_status write_view(const bt_jail *jail, bt_buffer *entries) {
  BT_AUTO(bt_view_free) bt_file_view view = {0};
  BT_TRY(bt_view_mark(&view, "/", 0, BT_MOUNT_HIDE, NULL));
  BT_TRY(bt_view_add_devices(&view, false));
  if (jail->proc) BT_TRY(bt_view_mark(&view, "/proc", 0, BT_MOUNT_PROC, NULL));
  for (const char *const *path = jail->files; path && *path; path++)
    BT_TRY(show(&view, *path, BT_RUNTIME_READ));
  if (jail->libraries && bt_carried_folder()) BT_TRY(show(&view, bt_carried_folder(), BT_RUNTIME_READ));
  if (jail->socket_folder) BT_TRY(show(&view, jail->socket_folder, BT_RUNTIME_WRITE));
  if (jail->kept_folder) BT_TRY(show(&view, jail->kept_folder, BT_RUNTIME_WRITE));
  if (jail->account) BT_TRY(add_account(&view));
  for (const char *const *path = jail->devices; path && *path; path++)
    BT_TRY(bt_view_mark(&view, *path, 0, BT_MOUNT_DEVICE, *path));
  BT_TRY(bt_view_settle(&view));
  bt_view_write(&view, entries);
  bt_entry_add(entries, BT_ENTRY_START, "/", NULL);
  return BT_OK;
}

/* An embedded program has no path of its own, so it cannot find them by $ORIGIN. */
static bt_status name_libraries(json_t *environment, const char *folder) {
  if (strpbrk(folder, ":;$"))
    return bt_fail(BT_CONFIG,
                   "libraries cannot be loaded from %s; install Bactrian at a path without : ; or $", folder);
  return bt_json_set(environment, "LD_LIBRARY_PATH", json_string_nocheck(folder));
}

static void start_free(bt_start *start) {
  bt_buffer_free(&start->entries);
  bt_close(&start->filter);
}

bt_status bt_jail_spawn(const bt_jail *jail, const bt_command *command, bt_process **out) {
  *out = NULL;
  json_auto_t *environment = json_object();
  BT_AUTO(start_free)
  bt_start start = {.launch = {.limits.memory = jail->memory,
                               .namespaces = true,
                               .jail = true,
                               .host_network = jail->host_network},
                    .environment = environment,
                    .filter = memfd_create("bactrian-filter", MFD_CLOEXEC)};
  if (start.filter < 0) return bt_fail_errno(BT_TOOL, "cannot make the jail's filter");
  BT_TRY(bt_landlock_require(&start.launch.landlock_abi));
  BT_TRY(bt_environment_assign(environment, command->environment));
  if (jail->libraries && bt_carried_folder()) BT_TRY(name_libraries(environment, bt_carried_folder()));
  BT_TRY(bt_random_bytes(&start.launch.exec_token, sizeof start.launch.exec_token));
  BT_TRY(write_filter(jail, start.launch.exec_token, start.filter));
  BT_TRY(write_view(jail, &start.entries));
  bt_command jailed = *command;
  if (jail->program) jailed.program = jail->program;
  return bt_process_start(&start, &jailed, out);
}
