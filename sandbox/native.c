/* Gathers everything that the launcher needs to start one command. */
#include "sandbox/backend.h"
#include "sandbox/file_rules.h"
#include "sandbox/isolation/isolation.h"
#include "sandbox/landlock.h"
#include "sandbox/overlay/layer.h"
#include "sandbox/process.h"
#include "sandbox/proxy/proxy.h"
#include "sandbox/refusals.h"
#include "sandbox/toolchains.h"
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

/* What stays with the process. */
typedef struct {
  bt_runtime_needs needs;
  bt_proxy *proxy;
  int overlay_lock;
  bt_sandbox *sandbox;
  json_t *writable; /* where allowWrite took effect */
  json_t *redacted; /* the paths of files that are shown without their logins */
} attendants;

static bt_status serve_proxy(void *context, bt_message_kind kind, int socket) {
  return bt_proxy_serve(((attendants *)context)->proxy, kind, socket);
}

static void explain(void *context, json_t *refusals, bool failed, json_t *notes) {
  attendants *self = context;
  /* A login is of use only with a network. */
  bool may_need_login = failed && bt_proxy_wanted(self->sandbox);
  bt_status_free(bt_refusals_explain(self->sandbox, self->writable, refusals, failed, notes));
  if (may_need_login) bt_status_free(bt_refusals_explain_logins(refusals, self->redacted, notes));
  if (self->proxy) bt_proxy_finish(self->proxy, notes);
}

static void finish(void *context, bt_exit *exit) {
  attendants *self = context;
  bt_close(&self->overlay_lock);
  if (self->needs.finish) self->needs.finish(self->needs.context, exit);
}

static void release(void *context) {
  attendants *self = context;
  bt_close(&self->overlay_lock);
  bt_proxy_free(self->proxy);
  bt_sandbox_free(self->sandbox);
  json_decref(self->writable);
  json_decref(self->redacted);
  if (self->needs.release) self->needs.release(self->needs.context);
  free(self);
}

typedef struct {
  const bt_sandbox *sandbox;
  const bt_command *command;
  attendants *kept;
  bt_start start;
  bt_file_rules rules;
  json_t *environment, *files;
  char *folder;
} preparation;

static void preparation_free(preparation *self) {
  bt_launcher_copy_drop(&self->start.copy);
  bt_buffer_free(&self->start.entries);
  bt_file_rules_clear(&self->rules);
  json_decref(self->environment);
  json_decref(self->files);
  free(self->folder);
}

static bt_status choose_layers(preparation *self) {
  const bt_sandbox *sandbox = self->sandbox;
  const bt_runtime_needs *needs = &self->kept->needs;
  const char *kind = bt_sandbox_isolation(sandbox);
  bt_launch_header *launch = &self->start.launch;
  launch->limits = sandbox->limits;
  if (needs->own_limits) launch->limits.processes = launch->limits.memory = launch->limits.cpu_seconds = 0;
  launch->namespaces = strcmp(kind, BT_KIND_LANDLOCK) != 0;
  launch->privileged = needs->privileged;
  launch->outer_proc = sandbox->outer_proc;
  launch->all_unix_sockets = sandbox->all_unix_sockets;
  launch->allow_ptrace = sandbox->allow_ptrace;
  launch->allow_git_config = sandbox->allow_git_config;
  if (needs->privileged) return BT_OK;
  return strcmp(kind, BT_KIND_NAMESPACES) == 0 ? BT_OK : bt_landlock_require(&launch->landlock_abi);
}

static bt_status start_proxy(preparation *self) {
  if (!bt_proxy_wanted(self->sandbox) && !bt_proxy_publishes(self->sandbox)) return BT_OK;
  self->start.launch.has_proxy = true;
  if (!self->start.launch.namespaces)
    return bt_fail(BT_TOOL, "isolation \"" BT_KIND_LANDLOCK
                            "\" has no network, so it cannot allow a domain or publish a port");
  BT_TRY(bt_proxy_new(self->sandbox, self->environment, self->files, &self->kept->proxy));
  uint16_t ports[BT_PROXY_MAX_PORTS];
  size_t count = bt_proxy_ports(self->sandbox, ports);
  for (size_t i = 0; i < count; i++) {
    char port[8];
    snprintf(port, sizeof port, "%u", ports[i]);
    bt_entry_add(&self->start.entries, BT_ENTRY_PORT, port, NULL);
  }
  return BT_OK;
}

static bt_status prepare_environment(preparation *self) {
  const bt_runtime_needs *needs = &self->kept->needs;
  BT_TRY(bt_sandbox_environment(self->sandbox, self->folder, &self->environment));
  BT_TRY(bt_environment_assign(self->environment, self->command->environment));
  BT_TRY(bt_json_made(needs->files ? json_deep_copy(needs->files) : json_object(), &self->files));
  BT_TRY(start_proxy(self));
  return needs->prepare ? needs->prepare(needs->context, self->environment, self->files) : BT_OK;
}

static bt_status mark_gift(bt_file_view *view, const char *path, bt_span content) {
  if (strlen(content.bytes) == content.length)
    return bt_view_mark(view, path, 0, BT_MOUNT_TEXT, content.bytes);
  BT_AUTO_FREE char *digits = malloc(2 * content.length + 1);
  if (!digits) return bt_out_of_memory();
  sodium_bin2hex(digits, 2 * content.length + 1, (const uint8_t *)content.bytes, content.length);
  return bt_view_mark(view, path, 0, BT_MOUNT_BYTES, digits);
}

static bt_status mark_needs(preparation *self) {
  const bt_runtime_needs *needs = &self->kept->needs;
  bt_file_view *view = &self->rules.view;
  bt_resolved end;
  for (const char *const *path = needs->devices; path && *path; path++)
    BT_TRY(bt_view_mark(view, *path, 0, BT_MOUNT_DEVICE, *path));
  for (const char *const *path = needs->readable; path && *path; path++)
    BT_TRY(bt_view_grant(view, *path, BT_RUNTIME_READ, &end));
  for (const char *const *path = needs->writable; path && *path; path++)
    BT_TRY(bt_view_grant(view, *path, BT_RUNTIME_WRITE, &end));
  for (bt_walk text = {.object = self->files}; bt_walk_next(&text);)
    BT_TRY(bt_path_beneath(BT_SANDBOX_GIFTS, text.key.bytes)
               ? mark_gift(view, text.key.bytes, bt_json_span(text.value))
               : bt_view_deny(view, text.key.bytes, BT_SEAL, bt_json_span(text.value).bytes));
  return BT_OK;
}

/* A command that is given a terminal stays in its session, so that resizing and job control reach it. */
static bt_status mark_terminal(preparation *self) {
  for (int stream = 0; stream < 3; stream++) {
    char name[64];
    int descriptor = bt_command_stream(self->command, stream);
    if (descriptor < 0 || !isatty(descriptor)) continue;
    self->start.launch.shares_terminal = true;
    if (ttyname_r(descriptor, name, sizeof name) == 0) /* so that ttyname() works inside */
      return bt_view_mark(&self->rules.view, "/dev/console", 0, BT_MOUNT_DEVICE, name);
  }
  return BT_OK;
}

static bt_status build_view(preparation *self) {
  bt_file_view *view = &self->rules.view;
  const bt_overlay *overlay = self->command->overlay;
  BT_TRY(bt_file_rules_mark(&self->rules, true));
  self->kept->writable = json_incref(self->rules.granted);
  BT_TRY(bt_view_add_devices(view, true));
  BT_TRY(bt_json_made(json_array(), &self->kept->redacted));
  BT_TRY(bt_registries_show(&self->rules, self->files, self->kept->redacted));
  if (self->sandbox->caches && self->start.launch.namespaces && !self->start.launch.privileged)
    BT_TRY(bt_toolchains_add_caches(&self->rules, overlay, self->environment));
  if (self->sandbox->private_tmp) BT_TRY(bt_view_mark(view, "/tmp", 0, BT_MOUNT_SCRATCH, NULL));
  BT_TRY(bt_view_mark(view, self->folder, BT_START, BT_ENTRY_NONE, NULL));
  BT_TRY(mark_needs(self));
  BT_TRY(mark_terminal(self));
  if (overlay) {
    BT_TRY(bt_overlay_lock(overlay, &self->kept->overlay_lock));
    BT_TRY(bt_view_deny(view, overlay->folder, BT_SEAL, NULL));
  }
  return bt_file_rules_settle(&self->rules);
}

static bt_status write_view(preparation *self) {
  const bt_file_view *view = &self->rules.view;
  for (size_t i = 0; i < view->count; i++) {
    const bt_entry *entry = &view->entries[i];
    BT_AUTO_FREE char *layer = NULL;
    if (self->command->overlay && entry->tag == BT_MOUNT_WRITABLE)
      BT_TRY(bt_overlay_add_root(self->command->overlay, entry->text, &layer));
    bt_entry_add(&self->start.entries, entry->tag, entry->text, layer ? layer : entry->detail);
  }
  for (bt_walk pair = {.list = self->rules.patterns}; bt_walk_next(&pair);)
    bt_entry_add(&self->start.entries, BT_ENTRY_PATTERN, json_string_value(json_array_get(pair.value, 0)),
                 json_string_value(json_array_get(pair.value, 1)));
  for (bt_walk path = {.of = self->rules.opened}; bt_walk_next(&path);)
    bt_entry_add(&self->start.entries, BT_ENTRY_OPENED, json_string_value(path.value), NULL);
  for (bt_walk path = {.list = self->rules.repositories}; bt_walk_next(&path);)
    bt_entry_add(&self->start.entries, BT_ENTRY_REPOSITORY, json_string_value(path.value), NULL);
  for (bt_walk commit = {.of = self->rules.commits}; bt_walk_next(&commit);)
    bt_entry_add(&self->start.entries, BT_ENTRY_COMMIT, commit.key.bytes, NULL);
  return BT_OK;
}

/* Where `path` leads, whether or not all of it exists yet. */
static bt_status follow_path(const char *path, char **out) {
  bt_resolved end;
  BT_TRY(bt_resolve(path, NULL, NULL, &end));
  return bt_format(out, "%s%s%s", end.path, *end.rest ? "/" : "", end.rest);
}

static bt_status write_sockets(preparation *self) {
  const bt_launch_header *launch = &self->start.launch;
  const json_t *sockets = self->rules.sockets;
  for (bt_walk each = {.list = sockets}; bt_walk_next(&each);)
    bt_entry_add(&self->start.entries, BT_ENTRY_SOCKET, json_string_value(each.value), NULL);
  if (!json_array_size(sockets) || launch->all_unix_sockets || launch->privileged ||
      launch->landlock_abi >= BT_LANDLOCK_ABI_SOCKETS)
    return BT_OK;
  return bt_json_append(
      self->rules.notes,
      json_string("allowUnixSockets is ignored, as it needs the Landlock of Linux 7.1 to tell "
                  "one socket from another; allowAllUnixSockets opens every one"));
}

static bt_status write_places(preparation *self) {
  const bt_sandbox *sandbox = self->sandbox;
  BT_AUTO_FREE char *state = NULL;
  if (sandbox->state && self->rules.view.has_writes) {
    BT_TRY(follow_path(sandbox->state, &state));
    bt_entry_add(&self->start.entries, BT_ENTRY_STATE, state, NULL);
  }
  const char *cgroup = getenv("BACTRIAN_CGROUP");
  if (cgroup && *cgroup) bt_entry_add(&self->start.entries, BT_ENTRY_CGROUP, cgroup, NULL);
  bt_entry_add(&self->start.entries, BT_ENTRY_START, self->folder, sandbox->folder);
  return BT_OK;
}

/* Landlock cannot make an exception inside what it allows, or show anything in place of a file. */
static bt_status check_without_mounts(preparation *self) {
  const bt_file_view *view = &self->rules.view;
  const char *kind = "isolation \"" BT_KIND_LANDLOCK "\"";
  if (self->command->overlay || self->sandbox->private_tmp || json_object_size(self->files))
    return bt_fail(BT_TOOL, "%s cannot give an overlay, privateTmp or a masked file", kind);
  if (self->rules.denies_inside_writable)
    return bt_fail(BT_TOOL, "%s cannot enforce denyWrite or hide a path inside a writable folder", kind);
  for (size_t i = 0; i < view->mount_count; i++)
    if (view->entries[i].tag == BT_MOUNT_PROTECT)
      return bt_json_append(self->rules.notes, bt_json_format("%s left protected paths such as %s writable",
                                                              kind, view->entries[i].text));
  return BT_OK;
}

/* Without a mount namespace there is no private tmpfs, so TMPDIR is a folder that the supervisor removes. */
static bt_status make_temporary(preparation *self) {
  const char *given = bt_json_get_text(self->environment, "TMPDIR"), *parent = getenv("TMPDIR");
  if (!given || strcmp(given, BT_SANDBOX_TMPDIR) != 0) return BT_OK;
  char pattern[PATH_MAX], path[PATH_MAX];
  if (!bt_path_join(pattern, parent && *parent ? parent : "/tmp", "bactrian-XXXXXX") || !mkdtemp(pattern) ||
      !realpath(pattern, path))
    return bt_fail_errno(BT_TOOL, "cannot make a temporary folder");
  bt_entry_add(&self->start.entries, BT_ENTRY_TEMPORARY, path, NULL);
  return bt_json_set(self->environment, "TMPDIR", json_string_nocheck(path));
}

/* On an overlay the folder may exist only in the layer. If it is not there either, the start fails. */
static bt_status find_folder(preparation *self) {
  BT_AUTO_FREE char *absolute = NULL;
  BT_TRY(
      bt_path_resolve(self->sandbox->folder, self->command->folder ? self->command->folder : ".", &absolute));
  if ((self->folder = realpath(absolute, NULL))) return BT_OK;
  if (errno != ENOENT || !self->command->overlay)
    return bt_fail_errno(BT_TOOL, "cannot start in %s", absolute);
  return follow_path(absolute, &self->folder);
}

static bt_status prepare(preparation *self) {
  BT_TRY(bt_sandbox_copy(self->sandbox, &self->kept->sandbox));
  self->sandbox = self->rules.sandbox = self->kept->sandbox;
  BT_TRY(find_folder(self));
  BT_TRY(choose_layers(self));
  BT_TRY(prepare_environment(self));
  BT_TRY(build_view(self));
  if (!self->start.launch.namespaces) BT_TRY(check_without_mounts(self));
  BT_TRY(write_view(self));
  BT_TRY(write_sockets(self));
  BT_TRY(write_places(self));
  return self->start.launch.namespaces ? BT_OK : make_temporary(self);
}

bt_status bt_native_spawn(const bt_sandbox *sandbox, const bt_command *command, const bt_runtime_needs *needs,
                          bt_process **out) {
  *out = NULL;
  attendants *kept = malloc(sizeof *kept);
  if (!kept) {
    if (needs && needs->release) needs->release(needs->context);
    return bt_out_of_memory();
  }
  *kept = (attendants){.needs = needs ? *needs : (bt_runtime_needs){0}, .overlay_lock = -1};
  BT_AUTO(preparation_free)
  preparation self = {sandbox, command, kept,
                      .rules = {.sandbox = sandbox, .folders_only = command->overlay}};
  bt_launcher_copy_begin(&self.start.copy);
  bt_status status = prepare(&self);
  if (!bt_failed(status)) status = bt_last_check_make(command->last_check);
  if (bt_failed(status)) {
    release(kept);
    return status;
  }
  self.start.environment = self.environment;
  self.start.notes = self.rules.notes;
  self.start.companion = (bt_companion){kept, serve_proxy, finish, release, explain};
  return bt_process_start(&self.start, command, out);
}

bt_status bt_sandbox_spawn(const bt_sandbox *sandbox, const bt_command *command, bt_process **out) {
  if (!bt_sandbox_is_native(sandbox)) return bt_isolation_spawn(sandbox, command, out);
  return bt_native_spawn(sandbox, command, NULL, out);
}
