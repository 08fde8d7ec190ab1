/* Which layers work on this host. Each is tried, where that can be done, and not guessed at. */
#include "sandbox/isolation/isolation.h"
#include "sandbox/landlock.h"
#include "sandbox/process.h"
#include "sandbox/tree.h"
#include <stdio.h>

#define TRIAL_MS 10000
#define OR_WEAKER(kind) " Or ask for the weaker `--isolation " kind "` by name."

/* Takes `trial`. Its error, if it has one, is the detail. */
static bt_status add_check(json_t *checks, const char *name, bool optional, bt_status trial,
                           const char *detail, const char *remedy) {
  bool ok = !bt_failed(trial);
  bt_span text = bt_span_of(ok ? detail : trial.error->message);
  const char *referral = strstr(text.bytes, "; `bactrian doctor`");
  if (referral) text.length = (size_t)(referral - text.bytes);
  json_t *check =
      json_pack("{s:s, s:b, s:o, s:s?, s:o*}", "name", name, "ok", ok, "detail", bt_json_string(text),
                "remedy", ok ? NULL : remedy, "optional", optional ? json_true() : NULL);
  bt_status_free(trial);
  return bt_json_append(checks, check);
}

static bt_status run_script(const bt_sandbox *sandbox, const char *script, const bt_overlay *overlay) {
  bt_command command = {.argv = (const char *[]){"/bin/sh", "-c", script, NULL}, .overlay = overlay};
  BT_AUTO(bt_capture_free) bt_capture capture = {0};
  BT_TRY(bt_sandbox_run(sandbox, &command, (bt_span){0}, 0, bt_deadline_within((bt_deadline){0}, TRIAL_MS),
                        &capture));
  return capture.exit.code == 0 ? BT_OK : bt_fail(BT_TOOL, "a trial ended with %d", capture.exit.code);
}

static bt_status try_settings(const char *text, const char *folder, const char *script,
                              const bt_overlay *overlay) {
  json_auto_t *settings = NULL;
  bt_sandbox *sandbox;
  BT_TRY(bt_json_parse(bt_span_of(text), &settings));
  BT_TRY(bt_sandbox_new(settings, &(bt_sandbox_context){.folder = folder}, &sandbox));
  bt_status status = run_script(sandbox, script, overlay);
  bt_sandbox_free(sandbox);
  return status;
}

static bool setting_is(const char *path, char value) {
  char text[32];
  return bt_read_small(AT_FDCWD, path, text, sizeof text) && text[0] == value && text[1] == '\n';
}

static const char *namespace_remedy(void) {
  if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", '1'))
    return "AppArmor restricts them, as on Ubuntu 24.04. Put `abi <abi/4.0>, profile bactrian "
           "/PATH/TO/bactrian "
           "flags=(unconfined) { userns, }` in /etc/apparmor.d/bactrian, and run `apparmor_parser -r` on "
           "it." OR_WEAKER(BT_KIND_LANDLOCK);
  if (setting_is("/proc/sys/user/max_user_namespaces", '0'))
    return "Run `sysctl user.max_user_namespaces=10000`." OR_WEAKER(BT_KIND_LANDLOCK);
  if (setting_is("/proc/sys/kernel/unprivileged_userns_clone", '0'))
    return "Run `sysctl kernel.unprivileged_userns_clone=1`." OR_WEAKER(BT_KIND_LANDLOCK);
  return "They need Linux 5.12 or later. In Docker, start the container with `--security-opt "
         "seccomp=unconfined "
         "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`." OR_WEAKER(
             BT_KIND_LANDLOCK);
}

static bt_status check_landlock(json_t *checks) {
  int abi = 0;
  bt_status found = bt_landlock_require(&abi);
  char detail[32];
  snprintf(detail, sizeof detail, "version %d", abi);
  BT_TRY(add_check(
      checks, "Landlock", false, found, detail,
      "Use Linux 5.13 or later, with landlock in the kernel's lsm= list." OR_WEAKER(BT_KIND_NAMESPACES)));
  return add_check(
      checks, "Unix sockets inside the sandbox", true,
      abi >= BT_LANDLOCK_ABI_SOCKETS
          ? BT_OK
          : bt_fail(BT_TOOL, "only socketpair works: this Landlock cannot tell the host's sockets apart"),
      "its own work, and the host's are out of reach",
      "Use Linux 7.1 or later, or set network.allowAllUnixSockets for a command that needs one.");
}

static bt_status try_overlay_in(const char *folder) {
  char lower[PATH_MAX], layer[PATH_MAX];
  if (!bt_path_join(lower, folder, "files") || !bt_path_join(layer, folder, "layer"))
    return bt_fail_errno(BT_TOOL, "cannot use %s", folder);
  BT_TRY(bt_folder_make(lower));
  bt_overlay *overlay;
  BT_TRY(bt_overlay_open(layer, &overlay));
  bt_status status = try_settings("{\"isolation\": \"namespaces\", \"enableWeakerNestedSandbox\": true,"
                                  " \"filesystem\": {\"allowWrite\": [\".\"]}}",
                                  lower, ": > new", overlay);
  bt_overlay_free(overlay);
  return status;
}

static bt_status try_overlay(void) {
  const char *parent = getenv("TMPDIR");
  char folder[PATH_MAX];
  if (!bt_path_join(folder, parent && *parent ? parent : "/tmp", "bactrian-XXXXXX") || !mkdtemp(folder))
    return bt_fail_errno(BT_TOOL, "cannot make a temporary folder");
  bt_status status = try_overlay_in(folder);
  bt_tree_remove(AT_FDCWD, folder);
  return status;
}

/* The command itself reports whether it was put in a cgroup of ours. */
static bt_status check_cgroups(json_t *checks) {
  bt_status trial =
      try_settings("{\"isolation\": \"namespaces\", \"enableWeakerNestedSandbox\": true,"
                   " \"limits\": {\"processes\": 64, \"memory\": 256e6}}",
                   "/", "[ $(ulimit -d) = unlimited ] && grep -q /bactrian- /proc/self/cgroup", NULL);
  if (!bt_succeeded(trial))
    trial =
        bt_fail(BT_TOOL,
                "none is delegated, so limits on memory and CPU hold for each process, not for all together");
  return add_check(
      checks, "cgroups", true, trial, "limits hold for all of a sandbox's processes together",
      "Run under `systemd-run --user --scope`, or name in BACTRIAN_CGROUP a cgroup of yours whose "
      "cgroup.subtree_control has memory and pids.");
}

/* Only the witness (program/witness.h) can tell which access was refused. */
static bt_status try_witness(void) {
  json_auto_t *settings =
      json_pack("{ss sb}", "isolation", BT_KIND_NAMESPACES, "enableWeakerNestedSandbox", 1);
  bt_command command = {.argv = (const char *[]){"/bin/sh", "-c", ": > /bactrian-trial", NULL}};
  BT_AUTO(bt_capture_free) bt_capture capture = {0};
  bt_sandbox *sandbox;
  if (!settings) return bt_out_of_memory();
  BT_TRY(bt_sandbox_new(settings, &(bt_sandbox_context){.folder = "/"}, &sandbox));
  bt_status status = bt_sandbox_run(sandbox, &command, (bt_span){0}, 0,
                                    bt_deadline_within((bt_deadline){0}, TRIAL_MS), &capture);
  bt_sandbox_free(sandbox);
  BT_TRY(status);
  if (json_array_size(capture.notes)) return BT_OK;
  return bt_fail(BT_TOOL,
                 "a protected file that you make while a command runs is set aside too, git cannot change "
                 "one, and a refused access is not explained");
}

static bt_status check_namespaces(json_t *checks) {
  bt_status trial =
      try_settings("{\"isolation\": \"namespaces\", \"enableWeakerNestedSandbox\": true}", "/", ":", NULL);
  bool usable = !bt_failed(trial);
  BT_TRY(add_check(checks, "user namespaces", false, trial, "with mounts, processes, network and seccomp",
                   namespace_remedy()));
  if (!usable) return BT_OK;
  BT_TRY(add_check(
      checks, "private /proc", false, try_settings("{\"isolation\": \"namespaces\"}", "/", ":", NULL),
      "the host's processes are out of sight",
      "In Docker, add `--security-opt systempaths=unconfined`. Or set enableWeakerNestedSandbox, "
      "which shows the container's own /proc."));
  BT_TRY(add_check(checks, "overlay", true, try_overlay(), "writes can go to a copy-on-write layer",
                   "Load the overlay module, and keep the state folder on ext4, XFS or Btrfs."));
  BT_TRY(add_check(checks, "seccomp notification", true, try_witness(),
                   "a command's files are told from yours",
                   "Use Linux 5.19 or later, outside any container that listens to seccomp itself."));
  return check_cgroups(checks);
}

bt_status bt_sandbox_doctor(json_t **out) {
  json_auto_t *checks = json_array();
  BT_TRY(check_namespaces(checks));
  BT_TRY(check_landlock(checks));
  BT_TRY(bt_isolation_doctor(checks));
  *out = bt_steal(&checks);
  return BT_OK;
}
