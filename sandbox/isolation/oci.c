/* The kinds that run on an OCI runtime: container and gvisor. */
#include "sandbox/isolation/driver.h"

#include <sys/stat.h>

#define GUEST_PATH BT_SANDBOX_GIFTS "/" BT_GUEST_NAME
/* Room for the runtime itself. The relay holds each process to the limit as given. */
#define RUNTIME_MEMORY (256 * BT_MEBIBYTE)
#define RUNTIME_CPU_SECONDS 2

static const char state_folder[] = BT_GUEST_BUNDLE "/state";

static json_t *new_mount(const char *type, const char *source, const char *destination, json_t *options) {
  return json_pack("{s:s,s:s,s:s,s:o}", "type", type, "source", source, "destination", destination, "options",
                   options);
}

static bt_status add_bind(json_t *mounts, const char *path) {
  if (access(path, F_OK) != 0) return BT_OK;
  if (strcmp(path, "/") == 0)
    return bt_fail(BT_CONFIG, "with isolation.rootfs, / cannot be the working folder or be allowed");
  return bt_json_append(mounts, new_mount("bind", path, path, json_pack("[s]", "rbind")));
}

/* A glob brings in its fixed folder. The view's own rules come along, so that makes nothing writable. */
static bt_status add_binds(json_t *mounts, const json_t *paths) {
  for (bt_walk path = {.list = paths}; bt_walk_next(&path);) {
    BT_AUTO_FREE char *fixed = strdup(json_string_value(path.value));
    if (!fixed) return bt_out_of_memory();
    char *glob = strpbrk(fixed, "*?[");
    if (glob && access(fixed, F_OK) != 0) {
      *glob = 0;
      strrchr(fixed, '/')[1] = 0;
    }
    BT_TRY(add_bind(mounts, fixed));
  }
  return BT_OK;
}

static bt_status add_mounts(const bt_sandbox *sandbox, const char *folder, const bt_driver_plan *plan,
                            json_t *mounts) {
  /* The container's root is the host's user, and if that is root, /proc/sys would obey it. */
  BT_TRY(bt_json_append(
      mounts, new_mount("proc", "proc", "/proc", json_pack("[s,s,s,s]", "ro", "nosuid", "nodev", "noexec"))));
  BT_TRY(
      bt_json_append(mounts, new_mount("tmpfs", "tmpfs", "/dev", json_pack("[s,s]", "nosuid", "mode=755"))));
  BT_TRY(bt_json_append(
      mounts, new_mount("devpts", "devpts", "/dev/pts", json_pack("[s,s]", "newinstance", "ptmxmode=0666"))));
  BT_TRY(bt_json_append(mounts, new_mount("tmpfs", "tmpfs", "/dev/shm", json_pack("[s]", "nosuid"))));
  BT_TRY(bt_json_append(mounts, new_mount("tmpfs", "tmpfs", BT_SANDBOX_GIFTS, json_pack("[s]", "nosuid"))));
  BT_TRY(bt_json_append(mounts, new_mount("bind", BT_GUEST_BUNDLE "/" BT_GUEST_NAME, GUEST_PATH,
                                          json_pack("[s,s]", "bind", "ro"))));
  /* gVisor would put a tmpfs over a /tmp that is empty and not a mount. */
  if (!plan->root) return add_bind(mounts, "/tmp");
  BT_TRY(bt_json_append(mounts, new_mount("tmpfs", "tmpfs", "/tmp", json_pack("[s]", "nosuid"))));
  BT_TRY(add_binds(mounts, sandbox->allow_read));
  BT_TRY(add_binds(mounts, sandbox->allow_write));
  return add_bind(mounts, folder);
}

static bt_status find_root(const bt_sandbox *sandbox, bt_driver_plan *plan) {
  const char *name = bt_json_get_text(sandbox->isolation, "rootfs");
  if (!name) return BT_OK;
  BT_TRY(bt_path_resolve(sandbox->folder, name, &plan->root));
  struct stat facts;
  if (stat(plan->root, &facts) == 0 && S_ISDIR(facts.st_mode)) return BT_OK;
  return bt_fail(BT_CONFIG, "isolation.rootfs: %s is not a folder; unpack the image into one", plan->root);
}

static bt_status configure(const bt_sandbox *sandbox, const char *folder, bt_driver_plan *plan) {
  BT_TRY(find_root(sandbox, plan));
  /* The relay may need to listen on a low port. It gives the command no capability. */
  json_auto_t *capabilities = json_pack("[s]", "CAP_NET_BIND_SERVICE"), *configuration = NULL;
  json_auto_t *process =
      json_pack("{s:[s,s],s:s,s:{s:i,s:i},s:b,s:{s:O,s:O,s:O}}", "args", GUEST_PATH, BT_GUEST_RELAY, "cwd",
                "/", "user", "uid", 0, "gid", 0, "noNewPrivileges", true, "capabilities", "bounding",
                capabilities, "effective", capabilities, "permitted", capabilities);
  json_auto_t *namespaces = json_pack("[{s:s},{s:s},{s:s},{s:s},{s:s}]", "type", "pid", "type", "mount",
                                      "type", "ipc", "type", "uts", "type", "network");
  BT_TRY(bt_json_made(json_pack("{s:s,s:{s:s,s:b},s:O,s:{s:O},s:[]}", "ociVersion", "1.0.2", "root", "path",
                                BT_GUEST_BUNDLE "/root", "readonly", plan->root != NULL, "process", process,
                                "linux", "namespaces", namespaces, "mounts"),
                      &configuration));
  BT_TRY(add_mounts(sandbox, folder, plan, json_object_get(configuration, "mounts")));
  plan->outer_limits.memory = bt_limit_plus(sandbox->limits.memory, RUNTIME_MEMORY);
  plan->outer_limits.cpu_seconds = bt_limit_plus(sandbox->limits.cpu_seconds, RUNTIME_CPU_SECONDS);
  plan->outer_limits.processes = bt_limit_plus(sandbox->limits.processes, BT_GUEST_RUNTIME_PROCESSES);
  return bt_json_text(configuration, 0, &plan->configuration);
}

bt_status bt_container_plan(const bt_sandbox *sandbox, const char *folder, bt_driver_plan *plan) {
  BT_AUTO_FREE char *runtime = NULL;
  BT_TRY(bt_runtime_find(sandbox, (const char *const[]){"runc", "crun", NULL},
                         "install runc (apt install runc), or name another OCI runtime in isolation.runtime",
                         &runtime));
  plan->setup.mode = BT_GUEST_CONTAINER;
  plan->needs_kvm = strstr(runtime, "kata") || strstr(runtime, "krun"); /* these start a virtual machine */
  BT_TRY(configure(sandbox, folder, plan));
  return BT_DRIVER_ADD(plan, runtime, "--root", state_folder, "run", "--detach", "--bundle", BT_GUEST_BUNDLE,
                       "bactrian");
}

bt_status bt_gvisor_plan(const bt_sandbox *sandbox, const char *folder, bt_driver_plan *plan) {
  BT_AUTO_FREE char *runtime = NULL;
  BT_TRY(bt_runtime_find(sandbox, (const char *const[]){"runsc", NULL}, "install it (apt install runsc)",
                         &runtime));
  plan->setup.mode = BT_GUEST_GVISOR;
  BT_TRY(configure(sandbox, folder, plan));
  /* "shared", since files may change outside while it runs. */
  BT_TRY(BT_DRIVER_ADD(plan, runtime, "--root", state_folder, "--rootless", "--ignore-cgroups",
                       "--network=none", "--file-access=shared"));
  const char *platform = bt_json_get_text(sandbox->isolation, "platform");
  plan->needs_kvm = platform && strcmp(platform, "kvm") == 0;
  if (platform) BT_TRY(BT_DRIVER_ADD(plan, "--platform", platform));
  return BT_DRIVER_ADD(plan, "run", "--bundle", BT_GUEST_BUNDLE, "bactrian");
}
