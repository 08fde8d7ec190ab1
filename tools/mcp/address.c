/* How one caller starts or reaches a server: its command and variables, or its URL and credentials. */
#include "tools/grants.h"
#include "tools/mcp/mcp.h"
#include "tools/mcp/packages/packages.h"
#include "tools/mcp/server.h"

/* Puts the secret `name` in place of each ${name}. */
static bt_status fill_header(json_t *header, const char *name, bt_span secret) {
  BT_AUTO_BUFFER bt_buffer filled = {0};
  BT_AUTO_FREE char *mark = NULL;
  BT_TRY(bt_format(&mark, "${%s}", name));
  const char *rest = bt_json_span(header).bytes;
  for (const char *found; (found = strstr(rest, mark)); rest = found + strlen(mark)) {
    bt_buffer_add(&filled, rest, (size_t)(found - rest));
    bt_buffer_add(&filled, secret.bytes, secret.length);
  }
  bt_buffer_text(&filled, rest);
  BT_TRY(bt_buffer_check(&filled));
  return json_string_setn(header, bt_buffer_string(&filled), filled.length) == 0 ? BT_OK : bt_out_of_memory();
}

static bt_status add_secret(const char *name, const bt_mcp_caller *caller, json_t *environment,
                            json_t *headers) {
  const char *value = caller->is_operator ? getenv(name) : bt_json_get_text(caller->secrets, name);
  if (!value)
    return bt_fail(BT_TOOL, "it needs the secret %s %s", name,
                   caller->is_operator ? "in the environment" : "from the run");
  for (bt_walk header = {.object = headers}; bt_walk_next(&header);)
    BT_TRY(fill_header(header.value, name, bt_span_of(value)));
  return bt_json_append(environment, bt_json_format("%s=%s", name, value));
}

bt_oauth_account bt_mcp_server_account(const bt_mcp_server *server, const char *user) {
  return (bt_oauth_account){.folder = server->site.logins_path,
                            .server = server->name,
                            .url = bt_json_get_text(server->spec, "url"),
                            .user = user && *user ? user : NULL,
                            .proxy = bt_json_get_text(server->spec, "proxy"),
                            .headers = json_object_get(server->spec, "headers"),
                            .settings = json_object_get(server->spec, "oauth")};
}

bt_status bt_mcp_account(const bt_registry *registry, const char *name, const char *user,
                         bt_oauth_account *out) {
  const bt_mcp_server *server = registry->servers;
  while (server && strcmp(server->name, name) != 0 && strcmp(server->prefix, name) != 0)
    server = server->next;
  if (!server) return bt_fail(BT_USAGE, "the configuration has no mcp \"%.100s\"", name);
  *out = bt_mcp_server_account(server, user);
  if (!out->url)
    return bt_fail(BT_USAGE, "mcp \"%s\" has no `url`, and only a remote server takes a login", name);
  if (bt_oauth_is_overridden(out))
    return bt_fail(BT_USAGE, "mcp \"%s\" has Authorization in its `headers`, so a login would not be used",
                   name);
  return BT_OK;
}

/* The fetched programs come first in PATH, and can be read whatever `denyRead` says. */
static bt_status use_fetched(const bt_mcp_server *server, const bt_package_start *start, json_t *environment,
                             json_t **sandbox) {
  const char *path = bt_json_get_text(json_object_get(server->spec, "env"), "PATH");
  json_auto_t *readable =
      json_pack("{s{s[o]}}", "filesystem", "allowRead", bt_json_string(bt_span_of(start->installed)));
  if (!readable) return bt_out_of_memory();
  if (!path) path = getenv("PATH");
  BT_TRY(
      bt_json_append(environment, bt_json_format("PATH=%s:%s", start->path, path ? path : "/usr/bin:/bin")));
  return bt_grants_unite(server->sandbox, readable, sandbox);
}

static bt_status start_command(const bt_mcp_server *server, const bt_mcp_caller *caller, json_t *environment,
                               bt_mcp_client *client) {
  BT_AUTO(bt_package_start_free) bt_package_start start = {0};
  json_auto_t *sandbox = NULL;
  BT_TRY(bt_package_locate(&server->site, server->spec, caller->package ? caller->package : server->package,
                           &start));
  if (start.installed) BT_TRY(use_fetched(server, &start, environment, &sandbox));
  bt_mcp_address address = {.site = &server->site,
                            .command = start.command,
                            .environment = environment,
                            .sandbox = sandbox ? sandbox : server->sandbox,
                            .isolation = caller->isolation,
                            .folder = start.folder};
  bt_status status = bt_mcp_client_open(client, &address, caller->deadline);
  if (!start.unpinned) return status;
  return bt_within(status, "its command downloads a package, which `bactrian trust` has not fetched");
}

bt_status bt_mcp_server_open(const bt_mcp_server *server, const bt_mcp_caller *caller,
                             bt_mcp_client *client) {
  json_auto_t *environment = json_array();
  json_auto_t *headers = json_deep_copy(json_object_get(server->spec, "headers"));
  for (bt_walk each = {.of = json_object_get(server->spec, "env")}; bt_walk_next(&each);)
    BT_TRY(
        bt_json_append(environment, bt_json_format("%s=%s", each.key.bytes, json_string_value(each.value))));
  for (bt_walk name = {.of = json_object_get(server->spec, "secrets")}; bt_walk_next(&name);)
    BT_TRY(add_secret(json_string_value(name.value), caller, environment, headers));

  const char *url = bt_json_get_text(server->spec, "url");
  if (!url) return start_command(server, caller, environment, client);
  if (caller->isolation)
    return bt_fail(BT_TOOL, "a rule demands %s isolation, and a remote server runs in none of ours",
                   caller->isolation);
  bt_mcp_address address = {.site = &server->site,
                            .url = url,
                            .headers = headers,
                            .account = bt_mcp_server_account(server, caller->user)};
  return bt_mcp_client_open(client, &address, caller->deadline);
}
