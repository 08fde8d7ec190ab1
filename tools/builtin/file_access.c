#include "tools/builtin/file_access.h"

#include "base/media.h"
#include "sandbox/isolation/strength.h"
#include "tools/builtin/file_labels.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

bt_status bt_files_fail(const char *shown) {
  bt_status status = bt_fail_errno(BT_TOOL, "%s", shown);
  if (errno == ENOENT || errno == ENOTDIR) return bt_with_code(status, "not_found");
  return errno == EACCES || errno == EPERM ? bt_with_code(status, "forbidden") : status;
}

bt_status bt_files_begin(const bt_tool *tool, const bt_tool_input *call, bt_files_call *use,
                         bt_tool_outcome *out) {
  const bt_files *files = tool->state;
  const char *kind = bt_sandbox_isolation(files->sandbox);
  if (bt_isolation_strength(call->isolation) > bt_isolation_strength(kind)) kind = call->isolation;
  out->isolation = bt_isolation_name(kind);
  *use = (bt_files_call){files, call, NULL, bt_isolation_strength(kind) <= bt_isolation_strength("native")};
  return bt_as_kind(bt_file_rules_new(files->sandbox, tool->contract.effect != BT_EFFECT_READ, &use->rules),
                    BT_TOOL);
}

void bt_files_end(bt_files_call *use) { bt_file_rules_free(use->rules); }

/* Takes `action`, whose path is `real`. */
static bt_status act(const bt_files_call *use, const char *real, json_t *action, json_t **out) {
  json_auto_t *owned = action;
  bt_claim claim = {.owner = use->call->run,
                    .settings = use->files->settings,
                    .context = use->files->context,
                    .at_least = use->call->isolation};
  if (!action) return bt_fail(BT_TOOL, "a file whose name is not UTF-8 cannot be passed to the sandbox");
  BT_TRY(bt_pool_act(use->files->pool, &claim, owned, use->call->deadline, out));
  if (bt_span_is(bt_json_span_at(*out, "path"), real)) return BT_OK;
  return bt_fail(BT_TOOL, "%s was moved while it was in use", bt_roots_shown(&use->files->roots, real));
}

static bt_status read_inside(const bt_files_call *use, const char *real, bt_buffer *out) {
  json_auto_t *seen = NULL;
  BT_TRY(
      act(use, real, json_pack("{ss ss ss}", "action", "read", "path", real, "encoding", "base64"), &seen));
  bt_span encoded = bt_json_span_at(seen, "content");
  return bt_as_kind(bt_within(bt_base64_decode(encoded, out), "the sandbox's answer"), BT_TOOL);
}

static bt_status write_inside(const bt_files_call *use, const char *real, bt_span bytes) {
  json_auto_t *seen = NULL;
  return act(use, real,
             json_pack("{ss ss ss so sb}", "action", "write", "path", real, "encoding", "base64", "content",
                       bt_base64_string(bytes), "append", true),
             &seen);
}

bt_status bt_files_locate(const bt_files_call *use, const char *path, char **out) {
  bt_status status = bt_roots_resolve(&use->files->roots, path, out);
  if (!bt_failed(status) && !bt_file_rules_may_read(use->rules, *out))
    return bt_with_code(bt_fail(BT_TOOL, "%s is hidden from tools", path), "forbidden");
  return bt_failed(status) ? status : bt_labels_read_path(use->call, *out);
}

bt_status bt_files_load(const bt_files_call *use, const char *real, bt_buffer *out) {
  const char *shown = bt_roots_shown(&use->files->roots, real);
  struct stat about;
  BT_AUTO_FD int file = bt_open_resolved(real, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (file < 0 || fstat(file, &about) != 0) return bt_files_fail(shown);
  if (!S_ISREG(about.st_mode))
    return bt_fail(BT_TOOL, "%s is %s", shown, S_ISDIR(about.st_mode) ? "a folder" : "not an ordinary file");
  bt_status status = BT_OK;
  out->ceiling = BT_FILES_MAX_SIZE + 1;
  if ((size_t)about.st_size > BT_FILES_MAX_SIZE)
    status = bt_with_code(bt_fail(BT_TOOL, "it is over %zu MiB", BT_FILES_MAX_SIZE >> 20), "too_large");
  else if (use->direct)
    status = bt_as_kind(bt_read_all(file, out), BT_TOOL);
  else
    status = read_inside(use, real, out);
  bt_status labelled = bt_labels_read_inode(use->call, file);
  if (!bt_failed(labelled)) return bt_within(status, "%s", shown);
  bt_status_free(status);
  return labelled;
}

/* Opens the folder that holds `real`, making what is missing of it. -1 on failure. */
static int open_parent(char *real) {
  char *slash = strrchr(real, '/');
  if (slash == real) return bt_open_resolved("/", O_RDONLY | O_DIRECTORY);
  *slash = 0;
  int folder = bt_open_resolved(real, O_RDONLY | O_DIRECTORY);
  if (folder < 0 && errno == ENOENT) {
    BT_AUTO_FD int above = open_parent(real);
    if (above >= 0 && (mkdirat(above, strrchr(real, '/') + 1, 0777) == 0 || errno == EEXIST))
      folder = bt_open_resolved(real, O_RDONLY | O_DIRECTORY);
  }
  *slash = '/';
  return folder;
}

/* Gives the new file the owner and permissions of the one that it replaces, if there is one. */
static bt_status inherit(int folder, const char *name, int file) {
  struct stat old;
  if (fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) != 0) return BT_OK;
  if (!S_ISREG(old.st_mode)) return bt_fail(BT_TOOL, "it is not an ordinary file");
  if (faccessat(folder, name, W_OK, AT_EACCESS) != 0) return bt_files_fail("it is read-only");
  if (fchown(file, old.st_uid, old.st_gid) != 0 && errno != EPERM && errno != EINVAL)
    return bt_fail_errno(BT_TOOL, "its owner cannot be kept");
  return fchmod(file, old.st_mode & 0777) == 0 ? BT_OK : bt_fail_errno(BT_TOOL, "its mode cannot be kept");
}

static bt_status replace_from(const bt_files_call *use, const char *real, bt_span bytes, int folder,
                              const char *draft) {
  const char *name = strrchr(real, '/') + 1;
  BT_AUTO_FREE char *draft_path = NULL;
  BT_AUTO_FD int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return bt_files_fail("it cannot be created");
  BT_TRY(inherit(folder, name, file));
  BT_TRY(bt_labels_write_file(use->call, real, file));
  BT_TRY(bt_format(&draft_path, "%.*s%s", (int)(name - real), real, draft));
  BT_TRY(use->direct ? bt_as_kind(bt_write_all(file, bytes), BT_TOOL) : write_inside(use, draft_path, bytes));
  if (fsync(file) != 0) return bt_fail_errno(BT_TOOL, "it cannot be written");
  BT_TRY(use->call->services.confirm(use->call->services.run));
  if (renameat(folder, draft, folder, name) != 0) return bt_fail_errno(BT_TOOL, "it cannot be replaced");
  return BT_OK;
}

bt_status bt_files_store(const bt_files_call *use, const char *real, bt_span bytes) {
  const char *shown = bt_roots_shown(&use->files->roots, real);
  char draft[32] = ".bactrian-";
  BT_AUTO_FREE char *path = strdup(real);
  if (!path) return bt_out_of_memory();
  if (!bt_file_rules_may_write(use->rules, real))
    return bt_with_code(bt_fail(BT_TOOL, "%s is protected from writing", shown), "forbidden");
  if (bytes.length > BT_FILES_MAX_SIZE)
    return bt_with_code(bt_fail(BT_TOOL, "%s would be over %zu MiB", shown, BT_FILES_MAX_SIZE >> 20),
                        "too_large");
  BT_TRY(bt_random_hex(draft + strlen(draft), sizeof draft - strlen(draft)));
  BT_AUTO_FD int folder = open_parent(path);
  if (folder < 0) return bt_files_fail(shown);
  bt_status status = replace_from(use, real, bytes, folder, draft);
  if (bt_failed(status)) unlinkat(folder, draft, 0);
  return bt_within(status, "%s", shown);
}
