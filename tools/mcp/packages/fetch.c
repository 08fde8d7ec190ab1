#include "tools/mcp/packages/fetch.h"

#include "base/embed.h"
#include "base/http.h"
#include "base/system.h"
#include "tools/grants.h"

#define STEP_MS ((int64_t)15 * 60 * 1000)
#define MAX_OUTPUT ((size_t)8 << 20)
#define ERROR_TAIL 1500

BT_EMBED(npm_script, "tools/mcp/packages/npm.sh")
BT_EMBED(uv_script, "tools/mcp/packages/uv.sh")

typedef struct {
  bt_span (*script)(void);
  const char *variables[2]; /* that name another registry */
  const char *hosts[2];     /* of the public one */
} ecosystem;

static const ecosystem npm = {
    npm_script, {"npm_config_registry", "NPM_CONFIG_REGISTRY"}, {"registry.npmjs.org"}};
static const ecosystem pypi = {
    uv_script, {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}, {"pypi.org", "files.pythonhosted.org"}};

static const ecosystem *ecosystem_of(const bt_package_job *job) {
  return job->launch.launcher == BT_LAUNCH_NPX ? &npm : &pypi;
}

/* NULL for the public one. */
static const char *registry_of(const bt_package_job *job) {
  const ecosystem *used = ecosystem_of(job);
  const char *found = job->launch.registry;
  for (size_t index = 0; !found && index < BT_COUNT(used->variables); index++)
    found = bt_json_get_text(json_object_get(job->spec, "env"), used->variables[index]);
  for (size_t index = 0; !found && index < BT_COUNT(used->variables); index++)
    found = getenv(used->variables[index]);
  return found && *found ? found : NULL;
}

static bt_status add_host_of(json_t *hosts, const char *url) {
  json_auto_t *parts = NULL;
  BT_TRY(bt_http_url_parse(NULL, url, &parts));
  return bt_json_append(hosts, bt_json_format("%s:%d", bt_json_get_text(parts, "host"),
                                              (int)json_integer_value(json_object_get(parts, "port"))));
}

/* The registry, and any host that the command itself names as a package's source. */
static bt_status list_hosts(const bt_package_job *job, json_t *hosts) {
  const ecosystem *used = ecosystem_of(job);
  const char *registry = registry_of(job);
  if (registry) BT_TRY(bt_within(add_host_of(hosts, registry), "the registry"));
  for (size_t index = 0; !registry && index < BT_COUNT(used->hosts) && used->hosts[index]; index++)
    BT_TRY(bt_json_append(hosts, json_string(used->hosts[index])));
  for (bt_walk package = {.of = job->launch.packages}; bt_walk_next(&package);) {
    const char *text = json_string_value(package.value), *url = strstr(text, "https://");
    if (url) BT_TRY(add_host_of(hosts, url));
    if (!strstr(text, "github:") && !strstr(text, "//github.com/")) continue;
    BT_TRY(bt_json_append(hosts, json_string("github.com")));
    BT_TRY(bt_json_append(hosts, json_string("codeload.github.com")));
  }
  return BT_OK;
}

static bt_status make_sandbox(const bt_package_job *job, bt_fetch_step step, const char *target,
                              bt_sandbox **out) {
  json_auto_t *hosts = json_array(), *settings = NULL;
  const json_t *granted = json_object_get(job->spec, "fetch");
  if (step != BT_FETCH_BUILD) BT_TRY(list_hosts(job, hosts));
  json_auto_t *own = json_pack("{s{s[o]} s{sO}}", "filesystem", "allowWrite",
                               bt_json_string(bt_span_of(target)), "network", "allowedDomains", hosts);
  if (!own) return bt_out_of_memory();
  /* Node and uv carry their own authorities, which lack a company's. This gives them the machine's, and by
   * itself opens no connection. */
  if (getenv("SSL_CERT_FILE") || bt_system_authorities())
    BT_TRY(bt_json_set(json_object_get(own, "network"), "tlsTerminate", json_object()));
  BT_TRY(bt_grants_unite(json_is_object(granted) ? granted : NULL, own, &settings));

  /* This sandbox alone may write among the fetched servers. */
  BT_AUTO_FREE const char **protected = NULL;
  json_auto_t *paths = json_array();
  bt_sandbox_context context = job->site->sandbox;
  for (const char *const *path = context.protect_paths; path && *path; path++)
    if (*path != job->site->packages_path) BT_TRY(bt_json_append(paths, json_string_nocheck(*path)));
  BT_TRY(bt_text_list(paths, &protected));
  context.protect_paths = protected;
  return bt_within(bt_sandbox_new(settings, &context, out), "`fetch`");
}

static bt_status add_variable(json_t *environment, const char *name, const char *value) {
  return bt_json_append(environment, bt_json_format("%s=%s", name, value ? value : ""));
}

/* npm or uv is looked for beside the command's own program first. */
static bt_status add_path(json_t *environment, const char *tool) {
  const char *slash = strrchr(tool, '/'), *path = getenv("PATH");
  if (!slash || !path) return BT_OK;
  return bt_json_append(environment, bt_json_format("PATH=%.*s:%s", (int)(slash - tool), tool, path));
}

static bt_status list_variables(const bt_package_job *job, const char *target, json_t *environment) {
  const bt_package_launch *launch = &job->launch;
  const char *project = launch->project ? launch->project : ".";
  bool has_project = launch->launcher == BT_LAUNCH_UV_RUN && !launch->no_project;
  BT_TRY(add_variable(environment, "FOLDER", target));
  BT_TRY(add_variable(environment, "REGISTRY", registry_of(job)));
  BT_TRY(add_variable(environment, "PYTHON", launch->python));
  BT_TRY(add_variable(environment, "SCRIPT", launch->script));
  BT_TRY(add_variable(environment, "PROJECT", has_project ? project : NULL));
  return add_path(environment, launch->tool);
}

static bt_status explain(const bt_package_job *job, const bt_capture *capture) {
  bt_span errors = bt_buffer_span(&capture->errors);
  while (errors.length > 0 && errors.bytes[errors.length - 1] == '\n') errors.length--;
  if (errors.length > ERROR_TAIL) errors = (bt_span){errors.bytes + errors.length - ERROR_TAIL, ERROR_TAIL};
  if (capture->exit.code == 127)
    return bt_fail(BT_TOOL, "%s is not installed, or is not in PATH: %.*s",
                   job->launch.launcher == BT_LAUNCH_NPX ? "npm" : "uv", (int)errors.length, errors.bytes);
  return bt_fail(BT_TOOL, "%.*s", (int)errors.length, errors.bytes);
}

bt_status bt_fetch_run(const bt_package_job *job, bt_fetch_step step, const char *target, bt_span input,
                       bt_buffer *output) {
  static const char *const names[] = {
      [BT_FETCH_RESOLVE] = "resolve", [BT_FETCH_INSTALL] = "install", [BT_FETCH_BUILD] = "build"};
  BT_AUTO(bt_sandbox_free_at) bt_sandbox *sandbox = NULL;
  BT_AUTO(bt_capture_free) bt_capture capture = {0};
  BT_AUTO_FREE const char **argv = NULL;
  BT_AUTO_FREE const char **variables = NULL;
  json_auto_t *environment = json_array();
  json_auto_t *words =
      json_pack("[sssss]", "sh", "-c", ecosystem_of(job)->script().bytes, "fetch", names[step]);
  if (json_array_extend(words, job->launch.packages) != 0) return bt_out_of_memory();
  BT_TRY(make_sandbox(job, step, target, &sandbox));
  BT_TRY(list_variables(job, target, environment));
  BT_TRY(bt_text_list(words, &argv));
  BT_TRY(bt_text_list(environment, &variables));
  BT_TRY(bt_sandbox_run(sandbox, &(bt_command){.argv = argv, .folder = job->folder, .environment = variables},
                        input, MAX_OUTPUT, bt_deadline_within((bt_deadline){0}, STEP_MS), &capture));
  if (capture.exit.ending != BT_END_EXITED || capture.exit.code != 0) return explain(job, &capture);
  if (output) bt_buffer_add(output, capture.output.bytes, capture.output.length);
  return output ? bt_buffer_check(output) : BT_OK;
}
