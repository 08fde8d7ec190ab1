/* Checks a kind's settings, and starts a command under it. */
#include "sandbox/isolation/isolation.h"

#include "base/embed.h"
#include "sandbox/isolation/driver.h"
#include "sandbox/isolation/strength.h"

#define WASM_REMEDY "install wasmer (conda-forge has it) or wasmtime, or name one in isolation.runtime"
/* What a WASI runtime needs to compile and run a module. */
#define WASM_MEMORY (128 * BT_MEBIBYTE)
#define WASM_THREADS 32
#define WASM_THREADS_FOR_EACH_CORE 4

static const bt_key oci_keys[] = {{"kind", BT_IS_TEXT}, {"runtime", BT_IS_TEXT}, {"rootfs", BT_IS_TEXT}, {0}};
static const bt_key gvisor_keys[] = {
    {"kind", BT_IS_TEXT}, {"runtime", BT_IS_TEXT}, {"rootfs", BT_IS_TEXT}, {"platform", BT_IS_TEXT}, {0}};
static const bt_key microvm_keys[] = {
    {"kind", BT_IS_TEXT}, {"runtime", BT_IS_TEXT}, {"image", BT_IS_TEXT}, {"snapshot", BT_IS_FLAG}, {0}};
static const bt_key wasm_keys[] = {{"kind", BT_IS_TEXT}, {"runtime", BT_IS_TEXT}, {0}};

typedef struct {
  const char *name;
  const bt_key *keys;
  bt_status (*plan)(const bt_sandbox *sandbox, const char *folder,
                    bt_driver_plan *plan); /* NULL: no driver */
  bool has_network, limits_processes;
} kind;

static const kind kinds[] = {
    {"container", oci_keys, bt_container_plan, .has_network = true, .limits_processes = true},
    {"gvisor", gvisor_keys, bt_gvisor_plan, .has_network = true, .limits_processes = false},
    {"microvm", microvm_keys, bt_microvm_plan, .has_network = true, .limits_processes = true},
    {"wasm", wasm_keys, NULL, .has_network = false, .limits_processes = true},
};

/* NULL for the native kinds. */
static const kind *kind_of(const bt_sandbox *sandbox) {
  for (size_t i = 0; i < BT_COUNT(kinds); i++)
    if (strcmp(kinds[i].name, bt_sandbox_isolation(sandbox)) == 0) return &kinds[i];
  return NULL;
}

static bt_status refuse(const kind *chosen, const char *section, const char *key, const char *why) {
  return bt_at_key(bt_fail(BT_CONFIG,
                           "%s isolation cannot honour %s.%s, because %s; remove it, or choose another kind",
                           chosen->name, section, key, why),
                   key);
}

static bt_status find_wasm_runtime(const bt_sandbox *sandbox, char **out) {
  return bt_runtime_find(sandbox, (const char *const[]){"wasmtime", "wasmer", NULL}, WASM_REMEDY, out);
}

static bt_status warn_of_wasmer(bt_sandbox *sandbox) {
  BT_AUTO_FREE char *runtime = NULL;
  if (!bt_sandbox_can_write(sandbox) || !bt_succeeded(find_wasm_runtime(sandbox, &runtime)) ||
      !strstr(strrchr(runtime, '/'), "wasmer"))
    return BT_OK;
  return bt_json_append(
      sandbox->warnings,
      json_string("wasmer does not keep a new file or folder that a module makes at the top of "
                  "the working folder by a relative path; use an absolute one"));
}

bt_status bt_isolation_check_settings(bt_sandbox *sandbox) {
  BT_TRY(bt_at_key(bt_isolation_check_name(bt_sandbox_isolation(sandbox)), "isolation"));
  const kind *chosen = kind_of(sandbox);
  if (!chosen) return BT_OK;
  BT_TRY(bt_within(bt_json_check_keys(sandbox->isolation, chosen->keys, BT_CONFIG), "%s isolation",
                   chosen->name));
  if (sandbox->all_unix_sockets || json_array_size(sandbox->unix_sockets))
    return refuse(chosen, "network", sandbox->all_unix_sockets ? "allowAllUnixSockets" : "allowUnixSockets",
                  "the host's sockets do not reach into it");
  if (!chosen->has_network && bt_proxy_wanted(sandbox))
    return refuse(chosen, "network", "allowedDomains", "a WASI module has no sockets");
  if (bt_proxy_publishes(sandbox))
    return refuse(chosen, "network", "publishPorts", "the host cannot reach into its network");
  if (json_array_size(sandbox->devices))
    return refuse(chosen, "filesystem", "allowDevices", "it has devices of its own");
  if (sandbox->allow_ptrace)
    BT_TRY(bt_json_append(
        sandbox->warnings,
        bt_json_format("'allowPtrace' is for the native sandbox, and %s isolation decides that itself",
                       chosen->name)));
  if (!chosen->limits_processes && sandbox->limits.processes)
    return refuse(chosen, "limits", "processes", "its kernel does not count them");
  return chosen->plan ? BT_OK : warn_of_wasmer(sandbox);
}

/* Runs the guest program in the native sandbox, with `start` ahead of the command's own arguments. */
static bt_status spawn_guest(const bt_sandbox *sandbox, const bt_command *command, const char *part,
                             const char *runtime, bt_process **out) {
  size_t count = 0;
  while (command->argv[count]) count++;
  const char *start[] = {BT_GUEST_NAME, part, runtime};
  BT_AUTO_FREE const char **arguments = calloc(BT_COUNT(start) + count + 1, sizeof *arguments);
  if (!arguments) return bt_out_of_memory();
  memcpy(arguments, start, sizeof start);
  memcpy(arguments + BT_COUNT(start), command->argv, count * sizeof *arguments);
  BT_AUTO_FD int program = -1;
  BT_TRY(bt_embedded_open(BT_GUEST_NAME, bt_guest_program(), &program));
  bt_command guest = *command;
  guest.argv = arguments;
  guest.program = program;
  return bt_native_spawn(sandbox, &guest,
                         &(bt_runtime_needs){.readable = (const char *const[]){runtime, NULL}}, out);
}

static bt_status spawn_wasm(const bt_sandbox *sandbox, const bt_command *command, const char *part,
                            bt_process **out) {
  BT_AUTO_FREE char *runtime = NULL;
  BT_TRY(find_wasm_runtime(sandbox, &runtime));
  bt_sandbox outer = *sandbox;
  uint64_t threads = WASM_THREADS + WASM_THREADS_FOR_EACH_CORE * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
  outer.limits.memory = bt_limit_plus(outer.limits.memory, WASM_MEMORY);
  outer.limits.processes = bt_limit_plus(outer.limits.processes, threads);
  return spawn_guest(&outer, command, part, runtime, out);
}

static bt_status spawn(const bt_sandbox *sandbox, const bt_command *command, bool serves_actions,
                       bt_process **out) {
  *out = NULL;
  const kind *chosen = kind_of(sandbox);
  if (!chosen && serves_actions) return spawn_guest(sandbox, command, BT_GUEST_ACTIONS, NULL, out);
  if (!chosen)
    return bt_fail(BT_CONFIG, "%s is not one of the further kinds of isolation",
                   bt_sandbox_isolation(sandbox));
  if (!chosen->plan)
    return spawn_wasm(sandbox, command, serves_actions ? BT_GUEST_ACTIONS : BT_GUEST_WASM, out);
  BT_AUTO(bt_driver_plan_free) bt_driver_plan plan = bt_driver_plan_start(sandbox);
  plan.setup.serves_actions = serves_actions;
  BT_TRY(chosen->plan(sandbox, command->folder ? command->folder : sandbox->folder, &plan));
  return bt_driver_spawn(sandbox, command, &plan, out);
}

bt_status bt_isolation_spawn(const bt_sandbox *sandbox, const bt_command *command, bt_process **out) {
  if (!command->argv || !command->argv[0]) return bt_fail(BT_USAGE, "there is no command to run");
  return spawn(sandbox, command, false, out);
}

bt_status bt_isolation_spawn_actions(const bt_sandbox *sandbox, const bt_overlay *overlay, bt_process **out) {
  bt_command command = {
      .argv = (const char *const[]){NULL},
      .streams = {{.kind = BT_STREAM_PIPE}, {.kind = BT_STREAM_PIPE}, {.kind = BT_STREAM_PIPE}},
      .overlay = overlay};
  return spawn(sandbox, &command, true, out);
}
