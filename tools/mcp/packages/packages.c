#include "tools/mcp/packages/packages.h"

#include "base/text.h"
#include "sandbox/tree.h"
#include "tools/mcp/packages/fetch.h"
#include <fcntl.h>
#include <sys/file.h>

#define NAME_DIGITS 32 /* of a fetched server's folder */

static void job_free(bt_package_job *job) {
  bt_launch_free(&job->launch);
  free(job->folder);
}

/* npx prefers a program that the project has installed, and a path needs no download either. */
static bool is_at_hand(const bt_package_job *job) {
  const char *name = json_string_value(json_array_get(job->launch.packages, 0));
  BT_AUTO_FREE char *package = NULL;
  BT_AUTO_FREE char *program = NULL;
  if (job->launch.launcher != BT_LAUNCH_NPX) return false;
  if (name[0] == '.' || name[0] == '/') return true;
  return bt_succeeded(bt_format(&package, "%s/node_modules/%s/package.json", job->folder, name)) &&
         bt_succeeded(bt_format(&program, "%s/node_modules/.bin/%s", job->folder, name)) &&
         (access(package, F_OK) == 0 || access(program, X_OK) == 0);
}

static bt_status read_job(const bt_tool_site *site, const json_t *spec, bt_package_job *job) {
  const char *cwd = bt_json_get_text(spec, "cwd");
  *job = (bt_package_job){.site = site, .spec = spec};
  BT_TRY(cwd ? bt_path_resolve(site->folder, cwd, &job->folder)
             : bt_format(&job->folder, "%s", site->folder));
  if (json_is_false(json_object_get(spec, "fetch"))) return BT_OK;
  BT_TRY(bt_launch_read(json_object_get(spec, "command"), &job->launch));
  if (is_at_hand(job)) job->launch.launcher = BT_LAUNCH_PLAIN;
  if (job->launch.launcher == BT_LAUNCH_PLAIN || !job->launch.directory) return BT_OK;
  BT_AUTO_FREE char *outer = bt_steal(&job->folder);
  return bt_path_resolve(outer, job->launch.directory, &job->folder);
}

bool bt_package_is_wanted(const bt_tool_site *site, const json_t *spec) {
  BT_AUTO(job_free) bt_package_job job = {0};
  return !bt_succeeded(read_job(site, spec, &job)) || job.launch.launcher != BT_LAUNCH_PLAIN;
}

/* The server's own arguments are no part of it: they may hold a password. */
static json_t *request_of(const bt_package_launch *launch) {
  static const char *const names[] = {[BT_LAUNCH_PLAIN] = "",
                                      [BT_LAUNCH_NPX] = "npx",
                                      [BT_LAUNCH_UVX] = "uvx",
                                      [BT_LAUNCH_UV_RUN] = "uv run"};
  return json_pack("{ss sO ss*}", "with", names[launch->launcher], "packages", launch->packages, "python",
                   launch->python);
}

static bool answers(const json_t *pin, const bt_package_launch *launch) {
  json_auto_t *request = request_of(launch);
  return json_equal(request, json_object_get(pin, "request")) && bt_json_get_text(pin, "lock") &&
         bt_json_get_text(pin, "program");
}

/* A project is installed by reference to its folder, so each place has a copy of its own. */
static bt_status folder_of(const bt_package_job *job, const json_t *pin, char **out) {
  char digest[BT_DIGEST_SIZE];
  BT_AUTO_BUFFER bt_buffer identity = {0};
  bt_json_write(&identity, pin, BT_JSON_SORTED);
  if (job->launch.launcher == BT_LAUNCH_UV_RUN)
    bt_buffer_format(&identity, "%s\n%s", job->folder, job->launch.project ? job->launch.project : "");
  BT_TRY(bt_buffer_check(&identity));
  bt_digest(bt_buffer_span(&identity), digest);
  return bt_format(out, "%s/%.*s", job->site->packages_path, NAME_DIGITS, digest);
}

/* The mark stands beside the folder, where nothing that is installed could have made it. */
static bool is_ready(const char *folder) {
  BT_AUTO_FREE char *mark = NULL;
  return bt_succeeded(bt_format(&mark, "%s.ready", folder)) && access(mark, F_OK) == 0 &&
         access(folder, F_OK) == 0;
}

static bt_status make_empty(const char *folder) {
  if (!bt_tree_remove(AT_FDCWD, folder)) return bt_fail_errno(BT_TOOL, "cannot remove %s", folder);
  return bt_folder_make(folder);
}

static bt_status resolve(const bt_package_job *job, const json_t *earlier, json_t **out) {
  BT_AUTO_FREE char *scratch = NULL;
  BT_AUTO_BUFFER bt_buffer printed = {0};
  BT_TRY(bt_format(&scratch, "%s/resolving", job->site->packages_path));
  BT_TRY(make_empty(scratch));
  bt_status status = bt_fetch_run(job, BT_FETCH_RESOLVE, scratch, bt_json_span_at(earlier, "lock"), &printed);
  bt_tree_remove(AT_FDCWD, scratch);
  BT_TRY(status);
  bt_span rest = bt_buffer_span(&printed);
  bt_span program = bt_take_until(&rest, "\n");
  bt_span summary = bt_take_until(&rest, "\n");
  if (job->launch.needs_program && program.length == 0)
    return bt_fail(BT_TOOL,
                   "the package has no one program of its own; name it, as in npx -p PACKAGE PROGRAM");
  return bt_json_made(json_pack("{so so so so}", "request", request_of(&job->launch), "summary",
                                bt_json_string(summary), "program", bt_json_string(program), "lock",
                                bt_json_string(rest)),
                      out);
}

static bt_status install(const bt_package_job *job, const json_t *pin, json_t *notes) {
  BT_AUTO_FREE char *folder = NULL;
  BT_AUTO_FREE char *mark = NULL;
  BT_TRY(folder_of(job, pin, &folder));
  if (is_ready(folder)) return BT_OK;
  BT_TRY(bt_format(&mark, "%s.ready", folder));
  unlink(mark);
  BT_TRY(make_empty(folder));
  BT_TRY(bt_fetch_run(job, BT_FETCH_INSTALL, folder, bt_json_span_at(pin, "lock"), NULL));
  /* Many such scripts only download something that the server can do without. */
  bt_status built = bt_fetch_run(job, BT_FETCH_BUILD, folder, bt_span_of(""), NULL);
  if (bt_failed(built)) {
    json_t *note =
        bt_json_format("an install script failed (`fetch` can grant it hosts): %s", built.error->message);
    bt_status_free(built);
    BT_TRY(bt_json_append(notes, note));
  }
  return bt_file_replace(mark, bt_span_of(""), 0644);
}

bt_status bt_package_fetch(const bt_tool_site *site, const json_t *spec, const json_t *earlier, json_t *notes,
                           json_t **out) {
  BT_AUTO(job_free) bt_package_job job = {0};
  json_auto_t *pin = NULL;
  BT_TRY(read_job(site, spec, &job));
  BT_TRY(bt_folder_make(site->packages_path));
  BT_AUTO_FD int lock = open(site->packages_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0 || flock(lock, LOCK_EX) != 0)
    return bt_fail_errno(BT_TOOL, "cannot lock %s", site->packages_path);

  /* What `uv run` needs is written in the project, so the same command may now need something else. */
  if (!answers(earlier, &job.launch))
    BT_TRY(resolve(&job, NULL, &pin));
  else if (job.launch.launcher == BT_LAUNCH_UV_RUN)
    BT_TRY(resolve(&job, earlier, &pin));
  else
    pin = bt_json_share(earlier);
  BT_TRY(install(&job, pin, notes));
  return bt_json_made(bt_steal(&pin), out);
}

bt_status bt_package_locate(const bt_tool_site *site, const json_t *spec, const json_t *pin,
                            bt_package_start *out) {
  BT_AUTO(job_free) bt_package_job job = {0};
  bool understood = bt_succeeded(read_job(site, spec, &job));
  bool plain = understood && job.launch.launcher == BT_LAUNCH_PLAIN;
  if (plain || !understood || !answers(pin, &job.launch)) {
    const char *cwd = bt_json_get_text(spec, "cwd");
    out->unpinned = !plain;
    out->command = bt_json_share(json_object_get(spec, "command"));
    return cwd ? bt_path_resolve(site->folder, cwd, &out->folder) : BT_OK;
  }

  BT_TRY(folder_of(&job, pin, &out->installed));
  if (!is_ready(out->installed))
    return bt_fail(BT_TOOL, "its pinned packages are not on this machine yet; `bactrian trust` fetches them");
  out->command = bt_steal(&job.launch.words);
  out->folder = bt_steal(&job.folder);
  if (job.launch.needs_program && json_array_insert(out->command, 0, json_object_get(pin, "program")) != 0)
    return bt_out_of_memory();
  const char *programs = job.launch.launcher == BT_LAUNCH_NPX ? "node_modules/.bin" : "venv/bin";
  const char *tool = job.launch.tool, *slash = strrchr(tool, '/');
  if (!slash) return bt_format(&out->path, "%s/%s", out->installed, programs);
  /* An npx that is named by its path has its own node beside it. */
  return bt_format(&out->path, "%s/%s:%.*s", out->installed, programs, (int)(slash - tool), tool);
}

void bt_package_start_free(bt_package_start *start) {
  json_decref(start->command);
  free(start->folder);
  free(start->installed);
  free(start->path);
}
