/* The sandbox as a library, and the jail. tests/sandbox/ drives the rest through the command line. */
#include "sandbox/backend.h"
#include "sandbox/tree.h"
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include <setjmp.h>

#include <cmocka.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define REQUIRED_LAYERS "user namespaces", "private /proc", "Landlock"
#define NEVER ((bt_deadline){0})

static char folder[PATH_MAX], probe[PATH_MAX];

static void must(bt_status status) {
  if (bt_failed(status)) fail_msg("%s", status.error->message);
}

static void must_fail(bt_kind kind, bt_status status) {
  assert_true(bt_failed(status));
  assert_int_equal(status.error->kind, kind);
  bt_status_free(status);
}

/* Good for the next few calls. */
static const char *in_folder(const char *prefix, const char *name) {
  static char paths[8][2 * PATH_MAX];
  static size_t next;
  char *path = paths[next++ % BT_COUNT(paths)];
  snprintf(path, sizeof paths[0], "%s%s/%s", prefix, folder, name);
  return path;
}

static bt_sandbox *sandbox_of(const char *text) {
  json_auto_t *settings = NULL;
  bt_sandbox *sandbox;
  must(bt_json_parse(bt_span_of(text), &settings));
  must(bt_sandbox_new(
      settings,
      &(bt_sandbox_context){.folder = folder, .protect_paths = LIST("fixed"), .hide_paths = LIST("hidden")},
      &sandbox));
  return sandbox;
}

/* Skips the test, with the reason, where this host lacks one of the layers. In CI it fails instead. */
static void need_layers(const char *const *names) {
  static json_t *checks;
  if (getenv("CI")) return;
  if (!checks) must(bt_sandbox_doctor(&checks));
  for (; *names; names++) {
    for (bt_walk check = {.of = checks}; bt_walk_next(&check);) {
      if (strcmp(bt_json_get_text(check.value, "name"), *names) != 0 || bt_json_get_flag(check.value, "ok"))
        continue;
      print_message("this host lacks %s: %s\n", *names, bt_json_get_text(check.value, "detail"));
      skip();
    }
  }
}

static int make_folder(void **state) {
  (void)state;
  char pattern[] = "/tmp/bactrian-test-XXXXXX";
  if (!mkdtemp(pattern) || !realpath(pattern, folder)) return -1;
  setenv("XDG_STATE_HOME", in_folder("", "state"), 1);
  must(bt_folder_make(in_folder("", "work/sub")));
  must(bt_folder_make(in_folder("", "hidden/inner")));
  must(bt_file_replace(in_folder("", "fixed"), bt_span_of("x"), 0600));
  must(bt_file_replace(in_folder("", "work/file"), bt_span_of("x"), 0600));
  return realpath(BT_BUILD_DIR "/tests/sandbox_probe", probe) ? 0 : -1;
}

static int remove_folder(void **state) {
  (void)state;
  return bt_tree_remove(AT_FDCWD, folder) ? 0 : -1;
}

static void expect_output(const bt_sandbox *sandbox, const bt_overlay *overlay, const char *script,
                          const char *output) {
  BT_AUTO(bt_capture_free) bt_capture capture;
  bt_command command = {.argv = LIST("sh", "-c", script), .overlay = overlay};
  must(bt_sandbox_run(sandbox, &command, (bt_span){0}, 0, NEVER, &capture));
  assert_string_equal(bt_buffer_string(&capture.output), output);
}

static void settings_say_what_they_allow(void **state) {
  (void)state;
  bt_sandbox *plain = sandbox_of("{\"filesystem\": [], \"network\": [], \"limits\": [], \"isolation\": []}");
  bt_sandbox *wide = sandbox_of("{\"filesystem\": {\"allowWrite\": [\"./work//**\"]},"
                                " \"network\": {\"allowUnixSockets\": [\"socket\"]}}");
  assert_false(bt_sandbox_can_write(plain) || bt_sandbox_has_network(plain));
  assert_true(bt_sandbox_can_write(wide) && bt_sandbox_has_network(wide));
  assert_string_equal(json_string_value(json_array_get(bt_sandbox_writable(wide), 0)), in_folder("", "work"));
  assert_string_equal(bt_sandbox_isolation(plain), "native");
  bt_sandbox_free(plain);
  bt_sandbox_free(wide);
}

static void no_setting_reopens_the_callers_paths(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS));
  bt_sandbox *sandbox = sandbox_of("{\"filesystem\": {\"allowWrite\": [\".\", \"fixed\", \"hidden/inner\"],"
                                   " \"allowRead\": [\"hidden\"]}}");
  expect_output(sandbox, NULL, "echo y > fixed; echo y > free; cat fixed free; ls hidden", "xy\n");
  bt_sandbox_free(sandbox);
}

static void file_rules_answer_as_the_sandbox_would(void **state) {
  (void)state;
  bt_sandbox *sandbox =
      sandbox_of("{\"filesystem\": {\"allowWrite\": [\"work\"], \"denyRead\": [\"work/f*\"],"
                 " \"denyWrite\": [\"work/later/x\", \"**/*.pem\"]}}");
  bt_file_rules *rules;
  must(bt_file_rules_new(sandbox, true, &rules));
  for (const char *const *name = LIST("work/new", "work/sub/a/b", "work/later/y"); *name; name++)
    assert_true(bt_file_rules_may_write(rules, in_folder("", *name)));
  for (const char *const *name =
           LIST("other", "work/file", "work/later/x/y", "work/a/b.pem", "work/a.pem/b", "work/a/.vscode/b",
                "work/Agents.md", "work/.git/hooks/x", "work/a/HEAD");
       *name; name++)
    if (bt_file_rules_may_write(rules, in_folder("", *name))) fail_msg("%s is writable", *name);
  assert_true(bt_file_rules_may_read(rules, in_folder("", "fixed")));
  assert_false(bt_file_rules_may_read(rules, in_folder("", "work/file")));
  assert_false(bt_file_rules_may_read(rules, in_folder("", "hidden/inner/x")));
  assert_false(bt_file_rules_may_read(rules, "/proc/self/environ"));
  bt_file_rules_free(rules);
  bt_sandbox_free(sandbox);
}

static void a_run_carries_more_than_a_pipe_holds_and_caps_it(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS));
  enum { SIZE = 1 << 20 };
  BT_AUTO_FREE char *bytes = calloc(SIZE, 1);
  bt_sandbox *sandbox = sandbox_of("{}");
  for (size_t cap = SIZE - 1; cap <= SIZE; cap++) {
    BT_AUTO(bt_capture_free) bt_capture capture;
    must(bt_sandbox_run(sandbox, &(bt_command){.argv = LIST("cat")}, (bt_span){bytes, SIZE}, cap, NEVER,
                        &capture));
    assert_int_equal(capture.output.length, cap);
    assert_int_equal(capture.exit.ending, cap == SIZE ? BT_END_EXITED : BT_END_OUTPUT);
  }
  /* Input that is never read would raise SIGPIPE, and end this test. */
  BT_AUTO(bt_capture_free) bt_capture capture;
  must(bt_sandbox_run(sandbox, &(bt_command){.argv = LIST("true")}, (bt_span){bytes, SIZE}, 0, NEVER,
                      &capture));
  assert_int_equal(capture.exit.code, 0);
  bt_sandbox_free(sandbox);
}

static void a_deadline_ends_a_run_and_leaves_no_child(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS));
  bt_sandbox *sandbox = sandbox_of("{}");
  BT_AUTO(bt_capture_free) bt_capture capture;
  must_fail(BT_LIMIT, bt_sandbox_run(sandbox, &(bt_command){.argv = LIST("sleep", "600")}, (bt_span){0}, 0,
                                     bt_deadline_within(NEVER, 50), &capture));
  assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
  bt_sandbox_free(sandbox);
}

static void *start_cat(void *sandbox) {
  bt_process *process = NULL;
  bt_command command = {.argv = LIST("cat"), .streams = {{.kind = BT_STREAM_PIPE}, {.kind = BT_STREAM_PIPE}}};
  bt_status_free(bt_sandbox_spawn(sandbox, &command, &process));
  return process;
}

static void processes_outlive_the_threads_that_started_them(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS));
  bt_sandbox *sandbox = sandbox_of("{\"filesystem\": {\"allowWrite\": [\"work\"]}}");
  pthread_t threads[6];
  void *processes[BT_COUNT(threads)];
  for (size_t i = 0; i < BT_COUNT(threads); i++) pthread_create(&threads[i], NULL, start_cat, sandbox);
  for (size_t i = 0; i < BT_COUNT(threads); i++) pthread_join(threads[i], &processes[i]);
  bt_sandbox_free(sandbox);
  for (size_t i = 0; i < BT_COUNT(threads); i++) {
    bt_exit exit;
    char byte = 0;
    assert_non_null(processes[i]);
    must(bt_process_write(processes[i], bt_span_of("x"), NEVER));
    must(bt_wait_for(bt_process_stream(processes[i], 1), POLLIN, NEVER));
    assert_int_equal(read(bt_process_stream(processes[i], 1), &byte, 1), 1);
    assert_false(bt_process_has_ended(processes[i]));
    if (i % 2)
      bt_process_signal(processes[i], SIGTERM);
    else
      bt_process_close_input(processes[i]);
    must(bt_process_wait(processes[i], NEVER, &exit));
    assert_int_equal(exit.code, i % 2 ? 128 + SIGTERM : 0);
    must_fail(BT_TOOL, bt_process_write(processes[i], bt_span_of("x"), NEVER));
    bt_process_free(processes[i]);
  }
}

static void an_overlay_lasts_between_commands_and_is_applied_once(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS, "overlay"));
  bt_sandbox *sandbox = sandbox_of("{\"filesystem\": {\"allowWrite\": [\"work\"]}}");
  bt_overlay *overlay, *other;
  json_auto_t *first = NULL, *second = NULL;
  must_fail(BT_USAGE, bt_overlay_open(in_folder("", "work"), &overlay));
  must(bt_overlay_open(in_folder("", "work/layer"), &overlay));
  expect_output(sandbox, overlay, "printf y >> work/file; mkdir work/new; ls work/layer", "");
  BT_AUTO(bt_capture_free) bt_capture capture;
  bt_command in_layer = {.argv = LIST("cat", "../file"), .folder = "work/new", .overlay = overlay};
  must(bt_sandbox_run(sandbox, &in_layer, (bt_span){0}, 0, NEVER, &capture));
  assert_string_equal(bt_buffer_string(&capture.output), "xy");
  must(bt_overlay_diff(overlay, &first));
  expect_output(sandbox, overlay, "printf z >> work/file; cat work/file", "xyz");
  must(bt_overlay_diff(overlay, &second));
  must(bt_overlay_open(in_folder("", "work/layer"), &other));
  must_fail(BT_CONFLICT, bt_overlay_apply(other, bt_json_get_text(first, "digest")));
  expect_output(sandbox, NULL, "cat work/file", "x");
  must(bt_overlay_apply(other, bt_json_get_text(second, "digest")));
  must_fail(BT_CONFLICT, bt_overlay_apply(other, bt_json_get_text(second, "digest")));
  expect_output(sandbox, NULL, "cat work/file", "xyz");
  must(bt_overlay_drop(other));
  bt_overlay_free(other);
  bt_overlay_free(overlay);
  bt_sandbox_free(sandbox);
}

static const char *const probe_calls[] = {"brk",
                                          "arch_prctl",
                                          "set_tid_address",
                                          "set_robust_list",
                                          "rseq",
                                          "prlimit64",
                                          "readlink",
                                          "readlinkat",
                                          "getrandom",
                                          "mprotect",
                                          "mmap",
                                          "madvise",
                                          "openat",
                                          "socket",
                                          "bind",
                                          "clone",
                                          "rt_sigaction",
                                          "rt_sigprocmask",
                                          "exit",
                                          "futex",
                                          "uname",
                                          NULL};

static void expect_in_jail(const char *const *argv, const char *output, int code) {
  BT_AUTO_FD int program = open(probe, O_RDONLY | O_CLOEXEC);
  bt_jail jail = {.files = LIST(in_folder("", "fixed"), probe),
                  .socket_folder = in_folder("", "work/sub"),
                  .allowed_calls = probe_calls,
                  .failing_calls = LIST("setns", "getppid"),
                  .program = program};
  bt_command command = {.argv = argv, .environment = LIST("GIVEN=1"), .streams[1].kind = BT_STREAM_PIPE};
  bt_process *process;
  bt_exit exit;
  char seen[256] = "";
  must(bt_jail_spawn(&jail, &command, &process));
  must(bt_process_wait(process, NEVER, &exit));
  assert_true(read(bt_process_stream(process, 1), seen, sizeof seen - 1) >= 0);
  assert_string_equal(seen, output);
  assert_int_equal(exit.code, code);
  bt_process_free(process);
}

static void the_jail_has_only_what_is_listed(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS));
  expect_in_jail(LIST("probe", in_folder("read=", "fixed"), in_folder("bind=", "work/sub/s"), "thread",
                      "variable=GIVEN"),
                 "ok ok ok ok", 0);
  expect_in_jail(LIST("probe", in_folder("read=", "work/file"), in_folder("write=", "fixed"),
                      "read=/etc/passwd", "read=/proc/self/maps", "variable=XDG_STATE_HOME", "inet",
                      "getppid"),
                 "ENOENT EROFS ENOENT ENOENT ENOENT EACCES ENOSYS", 0);
}

static void the_jail_kills_what_would_start_a_program_or_is_not_listed(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS));
  bt_sandbox *sandbox = sandbox_of("{}");
  const char *const attempts[] = {"execve=%s", "execveat=%s", "children=1", "datagram=x"};
  for (size_t i = 0; i < BT_COUNT(attempts); i++) {
    char attempt[2 * PATH_MAX];
    snprintf(attempt, sizeof attempt, attempts[i], probe);
    expect_in_jail(LIST("probe", "thread", attempt), "ok", 128 + SIGSYS);
    BT_AUTO(bt_capture_free) bt_capture unjailed;
    must(bt_sandbox_run(sandbox, &(bt_command){.argv = LIST(probe, attempt)}, (bt_span){0}, 0, NEVER,
                        &unjailed));
    assert_int_equal(unjailed.exit.code, 0);
  }
  bt_process *process;
  must_fail(BT_USAGE, bt_jail_spawn(&(bt_jail){.allowed_calls = LIST("execve")},
                                    &(bt_command){.argv = LIST(probe)}, &process));
  bt_sandbox_free(sandbox);
}

static void a_privileged_runtime_cannot_undo_the_file_rules(void **state) {
  (void)state;
  need_layers(LIST(REQUIRED_LAYERS));
  bt_sandbox *sandbox = sandbox_of("{}");
  bt_command command = {
      .argv = LIST("sh", "-c",
                   "mount -t tmpfs none work && touch work/x && ! umount hidden && ! test -e hidden/inner"
                   " && ! mount -o remount,bind,rw / && ! touch new")};
  bt_process *process;
  bt_exit exit;
  must(bt_native_spawn(sandbox, &command, &(bt_runtime_needs){.privileged = true}, &process));
  must(bt_process_wait(process, NEVER, &exit));
  assert_int_equal(exit.code, 0);
  bt_process_free(process);
  bt_sandbox_free(sandbox);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(settings_say_what_they_allow),
      TEST(no_setting_reopens_the_callers_paths),
      TEST(file_rules_answer_as_the_sandbox_would),
      TEST(a_run_carries_more_than_a_pipe_holds_and_caps_it),
      TEST(a_deadline_ends_a_run_and_leaves_no_child),
      TEST(processes_outlive_the_threads_that_started_them),
      TEST(an_overlay_lasts_between_commands_and_is_applied_once),
      TEST(the_jail_has_only_what_is_listed),
      TEST(the_jail_kills_what_would_start_a_program_or_is_not_listed),
      TEST(a_privileged_runtime_cannot_undo_the_file_rules),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
