/* Starts the driver in the native sandbox. */
#include "sandbox/isolation/driver.h"

#include "base/embed.h"
#include "sandbox/isolation/fields.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <termios.h>

BT_EMBED(bt_guest_bytes, BT_BUILD_DIR "/bactrian-guest")

/* Searched after PATH. An ordinary user's lacks the first two, and the WASI runtimes install into the others.
 */
#define FURTHER_FOLDERS "/usr/local/sbin:/usr/sbin:/usr/local/bin:/usr/bin:~/.wasmer/bin:~/.wasmtime/bin"

bt_span bt_guest_program(void) { return bt_guest_bytes(); }

static char *find_executable(const char *folder, const char *name) {
  BT_AUTO_FREE char *joined = NULL;
  if (!bt_succeeded(bt_path_resolve(folder, name, &joined)) || access(joined, X_OK) != 0) return NULL;
  return realpath(joined, NULL);
}

static char *search(const char *name) {
  char *found = bt_program_find(getenv("PATH"), name);
  return found ? found : bt_program_find(FURTHER_FOLDERS, name);
}

bt_status bt_runtime_find(const bt_sandbox *sandbox, const char *const *names, const char *remedy,
                          char **out) {
  const char *chosen = bt_json_get_text(sandbox->isolation, "runtime");
  *out = NULL;
  if (chosen) *out = strchr(chosen, '/') ? find_executable(sandbox->folder, chosen) : search(chosen);
  for (const char *const *name = names; !chosen && !*out && *name; name++) *out = search(*name);
  if (*out) return BT_OK;
  return bt_fail(BT_CONFIG, "%s isolation needs %s, which is not installed: %s",
                 bt_sandbox_isolation(sandbox), chosen ? chosen : names[0], remedy);
}

bt_driver_plan bt_driver_plan_start(const bt_sandbox *sandbox) {
  bt_driver_plan plan = {.setup.limits = sandbox->limits, .outer_limits = sandbox->limits, .snapshot = -1};
  plan.setup.port_count = bt_proxy_ports(sandbox, plan.setup.ports);
  return plan;
}

void bt_driver_plan_free(bt_driver_plan *plan) {
  json_decref(plan->arguments);
  free(plan->configuration);
  free(plan->root);
  free(plan->image);
  bt_close(&plan->snapshot);
}

bt_status bt_driver_plan_add(bt_driver_plan *plan, const char *const *arguments) {
  if (!plan->arguments) BT_TRY(bt_json_made(json_array(), &plan->arguments));
  for (; *arguments; arguments++) BT_TRY(bt_json_append(plan->arguments, json_string_nocheck(*arguments)));
  return BT_OK;
}

static bt_status write_plan(const bt_driver_plan *plan, const bt_command *command, int *out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_fields_add(&text, (bt_span){(const char *)&plan->setup, sizeof plan->setup});
  bt_fields_add_number(&text, json_array_size(plan->arguments));
  for (bt_walk each = {.list = plan->arguments}; bt_walk_next(&each);)
    bt_fields_add(&text, bt_json_span(each.value));
  bt_fields_add_list(&text, command->argv);
  bt_fields_add_text(&text, plan->configuration ? plan->configuration : "");
  bt_fields_add_text(&text, plan->root ? plan->root : "");
  BT_TRY(bt_buffer_check(&text));
  *out = memfd_create("plan", MFD_CLOEXEC);
  if (*out < 0 || pwrite(*out, text.bytes, text.length, 0) != (ssize_t)text.length)
    return bt_fail_errno(BT_TOOL, "cannot pass the command on");
  return BT_OK;
}

/* The driver makes the terminal raw, and may be killed before it could undo that. */
static void restore_terminal(void *saved) {
  if (saved && tcgetpgrp(STDIN_FILENO) == getpgrp()) tcsetattr(STDIN_FILENO, TCSANOW, saved);
}

static void finish(void *saved, bt_exit *exit) {
  (void)exit;
  restore_terminal(saved);
}

static void release(void *saved) {
  restore_terminal(saved);
  free(saved);
}

static struct termios *save_terminal(const bt_command *command) {
  bool shared =
      command->streams[0].kind == BT_STREAM_INHERIT && command->streams[1].kind == BT_STREAM_INHERIT;
  BT_AUTO_FREE struct termios *saved = shared && isatty(STDOUT_FILENO) ? malloc(sizeof *saved) : NULL;
  return saved && tcgetattr(STDIN_FILENO, saved) == 0 ? bt_steal(&saved) : NULL;
}

bt_status bt_driver_spawn(const bt_sandbox *sandbox, const bt_command *command, const bt_driver_plan *plan,
                          bt_process **out) {
  if (command->descriptor_count)
    return bt_fail(BT_CONFIG, "%s isolation passes only the standard streams", bt_sandbox_isolation(sandbox));
  BT_AUTO_FD int program = -1;
  BT_AUTO_FD int plan_file = -1;
  BT_TRY(bt_embedded_open(BT_GUEST_NAME, bt_guest_program(), &program));
  BT_TRY(write_plan(plan, command, &plan_file));
  bt_command driver = *command;
  driver.argv = (const char *const[]){BT_GUEST_NAME, BT_GUEST_DRIVER, NULL};
  driver.program = program;
  driver.descriptors = (const int[]){plan_file, plan->snapshot};
  driver.descriptor_count = plan->snapshot < 0 ? 1 : 2;

  bt_sandbox outer = *sandbox;
  outer.limits = plan->outer_limits;
  const char *runtime = json_string_value(json_array_get(plan->arguments, 0));
  bt_runtime_needs needs = {
      .privileged = plan->configuration != NULL,

      .devices = (const char *const[]){plan->needs_kvm ? "/dev/kvm" : NULL, NULL},
      .readable = (const char *const[]){runtime, plan->root ? plan->root : plan->image, NULL},
      .writable =
          (const char *const[]){plan->setup.mode == BT_GUEST_SAVE_SNAPSHOT ? plan->image : NULL, NULL},
      .context = save_terminal(command),
      .finish = finish,
      .release = release};
  return bt_native_spawn(&outer, &driver, &needs, out);
}
