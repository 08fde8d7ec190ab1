/* `mcp "name" {...}`: a server's pinned definitions, and the configuration's keys for them, become tools. */
#include "base/text.h"
#include "tools/grants.h"
#include "tools/mcp/lock.h"
#include "tools/mcp/mcp.h"
#include "tools/mcp/message.h"
#include "tools/mcp/names.h"
#include "tools/mcp/server.h"
#include <strings.h>

#define DEFAULT_TIMEOUT_SECONDS 120
#define MAX_TIMEOUT_SECONDS 86400

static const bt_key server_keys[] = {{"command", BT_IS_TEXTS},
                                     {"env", BT_IS_OBJECT},
                                     {"sandbox", BT_IS_OBJECT},
                                     {"isolation", BT_IS_TEXT | BT_IS_OBJECT},
                                     {"url", BT_IS_TEXT},
                                     {"headers", BT_IS_OBJECT},
                                     {"secrets", BT_IS_TEXTS},
                                     {"tools", BT_IS_OBJECT},
                                     {"only", BT_IS_FLAG},
                                     {"timeout", BT_IS_NUMBER},
                                     {0}};

static bt_status invoke(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  const bt_mcp_offer *offer = tool->state;
  bt_mcp_caller caller = {call->user, call->isolation, call->secrets, call->deadline, false};
  json_auto_t *result = NULL;
  BT_TRY(bt_mcp_server_call(offer, &caller, call->args, &out->isolation, &result));
  return bt_mcp_result_value(result, offer->typed ? tool->contract.returns : NULL, &out->value);
}

static const bt_tool_kind mcp_kind = {.invoke = invoke, .isolates = true};

bool bt_mcp_is_tool(const bt_tool *tool) { return tool->kind == &mcp_kind; }

static bt_status refuse(const char *key, const char *why) {
  return bt_at_key(bt_fail(BT_CONFIG, "`%s` %s", key, why), key);
}

static bt_status check_texts(const json_t *spec, const char *key) {
  const char *name;
  json_t *value;
  json_object_foreach (json_object_get(spec, key), name, value) {
    if (!bt_json_get_text(json_object_get(spec, key), name))
      return bt_at_key(bt_fail(BT_CONFIG, "%s in `%s` must be a string", name, key), name);
  }
  return BT_OK;
}

static bt_status check_remote(const json_t *keys) {
  static const char *const local_keys[] = {"sandbox", "isolation", "env"};
  for (size_t index = 0; index < BT_COUNT(local_keys); index++)
    if (json_object_get(keys, local_keys[index]))
      return refuse(local_keys[index], "is for a server with a `command`");
  return BT_OK;
}

static bt_status check_tools(const json_t *spec) {
  const char *name;
  json_t *keys;
  json_object_foreach (json_object_get(spec, "tools"), name, keys) {
    if (!json_is_object(keys) && !json_is_false(keys) && !(json_is_array(keys) && !json_array_size(keys)))
      return refuse(name, "must be a table of a tool's keys, or false to leave the tool out");
    if (json_object_get(keys, "command") || json_object_get(keys, "run"))
      return refuse(name, "is the server's tool, so it takes no `command` or `run`");
    if (json_object_get(keys, "secrets")) return refuse("secrets", "belongs to the server, not to one tool");
    if (json_object_get(spec, "url")) BT_TRY(check_remote(keys));
  }
  return BT_OK;
}

static bt_status check_spec(const json_t *spec) {
  BT_TRY(bt_json_check_keys(spec, server_keys, BT_CONFIG));
  const char *url = bt_json_get_text(spec, "url");
  const json_t *timeout = json_object_get(spec, "timeout");
  if ((json_array_size(json_object_get(spec, "command")) > 0) == (url != NULL))
    return bt_fail(BT_CONFIG, "give the server's `command` or its `url`, and not both");
  if (url && strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
    return refuse("url", "must start with http:// or https://");
  if (url) BT_TRY(check_remote(spec));
  if (!url && json_object_get(spec, "headers")) return refuse("headers", "is for a server with a `url`");
  if (timeout && (json_number_value(timeout) < 0.001 || json_number_value(timeout) > MAX_TIMEOUT_SECONDS))
    return refuse("timeout", "must be a number of seconds, up to a day");
  BT_TRY(check_texts(spec, "env"));
  BT_TRY(check_texts(spec, "headers"));
  return check_tools(spec);
}

/* A key is a tool's name in plans, or the server's own name for it where no tool has that name in plans. */
const json_t *bt_mcp_tool_keys(const bt_mcp_server *server, const json_t *pins, const char *name) {
  const json_t *configured = json_object_get(server->spec, "tools");
  const char *original = bt_json_get_text(json_object_get(pins, name), "name");
  if (json_object_get(configured, name)) return json_object_get(configured, name);
  return json_object_get(pins, original) ? NULL : json_object_get(configured, original);
}

bool bt_mcp_is_wanted(const bt_mcp_server *server, const json_t *pins, const char *name) {
  const json_t *keys = bt_mcp_tool_keys(server, pins, name);
  return keys ? !json_is_false(keys) : !bt_json_get_flag(server->spec, "only");
}

bt_status bt_mcp_params(const json_t *definition, json_t **out) {
  const json_t *given = json_object_get(definition, "inputSchema");
  json_auto_t *schema = json_is_object(given) ? json_copy((json_t *)given) : json_object();
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  if (!schema) return bt_out_of_memory();
  BT_TRY(bt_json_set(schema, "type", json_string("object")));
  if (!json_object_get(schema, "properties")) BT_TRY(bt_json_set(schema, "properties", json_object()));
  BT_TRY(bt_type_from_schema(schema, &type));
  if (type->kind != BT_TYPE_RECORD) return bt_fail(BT_USAGE, "its parameters are not an object");
  return bt_json_made(json_pack("{sO}", "$schema", schema), out);
}

static bool is_read(const json_t *keys) {
  return bt_span_is(bt_json_span(json_object_get(keys, "effect")), "read");
}

static bt_status add_grants(bt_mcp_server *server, const json_t *keys) {
  json_auto_t *before = bt_steal(&server->sandbox), *more = NULL;
  BT_TRY(bt_grants_of(keys, &more));
  return bt_grants_unite(before, more, &server->sandbox);
}

/* The server's own grants and its tools', without writes where every tool only reads. Until there are pins,
 * the tools that the configuration names stand in for the accepted ones. */
static bt_status derive_sandbox(bt_mcp_server *server) {
  size_t tools = 0, reading = 0;
  const char *name;
  json_t *entry;
  BT_TRY(add_grants(server, server->spec));
  json_object_foreach (server->pins ? server->pins : json_object_get(server->spec, "tools"), name, entry) {
    if (server->pins ? !bt_mcp_is_wanted(server, server->pins, name) : json_is_false(entry)) continue;
    const json_t *keys = server->pins ? bt_mcp_tool_keys(server, server->pins, name) : entry;
    tools++;
    reading += is_read(keys);
    if (server->pins) BT_TRY(add_grants(server, keys));
  }
  if (tools > 0 && reading == tools) {
    json_object_del(json_object_get(server->sandbox, "filesystem"), "allowWrite");
    json_object_del(json_object_get(server->sandbox, "filesystem"), "disabled");
  }
  return BT_OK;
}

static bt_status set_default(json_t *spec, const char *key, json_t *value) {
  if (!json_object_get(spec, key)) return bt_json_set(spec, key, value);
  json_decref(value);
  return BT_OK;
}

static bool is_usable_schema(const json_t *schema) {
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  return json_is_object(schema) && bt_succeeded(bt_type_from_schema(schema, &type));
}

/* The definition gives a description and types, and nothing else: its annotations are never read. */
static bt_status make_spec(const json_t *definition, const json_t *keys, json_t *params, bool networked,
                           json_t **out) {
  json_auto_t *spec = json_is_object(keys) ? json_copy((json_t *)keys) : json_object();
  const char *description = bt_json_get_text(definition, "description");
  const json_t *output = json_object_get(definition, "outputSchema");
  if (!spec) return bt_out_of_memory();
  json_object_del(spec, "sandbox");
  json_object_del(spec, "isolation");
  BT_TRY(set_default(spec, "params", json_incref(params)));
  if (description) BT_TRY(set_default(spec, "description", json_string(description)));
  if (is_usable_schema(output)) BT_TRY(set_default(spec, "returns", json_pack("{sO}", "$schema", output)));
  if (networked) BT_TRY(set_default(spec, "audience", json_string("public")));
  return bt_json_made(bt_steal(&spec), out);
}

static bt_status offer_tool(bt_registry *registry, bt_mcp_server *server, const char *name, bool networked) {
  const json_t *definition = json_object_get(server->pins, name);
  const json_t *keys = bt_mcp_tool_keys(server, server->pins, name);
  json_auto_t *params = bt_json_share(json_object_get(keys, "params")), *spec = NULL;
  BT_AUTO_FREE char *full_name = NULL;
  BT_TRY(bt_format(&full_name, "%s.%s", server->prefix, name));
  if (!params && !bt_succeeded(bt_mcp_params(definition, &params)))
    return bt_json_append(
        registry->warnings,
        bt_json_format("%s is withheld: its schema cannot be read, so give its `params`", full_name));
  BT_TRY(make_spec(definition, keys, params, networked, &spec));
  bt_mcp_offer *offer = &server->offers[server->offer_count];
  *offer = (bt_mcp_offer){server, definition, NULL, json_object_get(keys, "returns") != NULL};
  BT_TRY(bt_registry_add(registry, full_name, spec, &mcp_kind, offer, &offer->tool));
  server->offer_count++;
  return BT_OK;
}

static bt_status warn_if_unknown(bt_registry *registry, const bt_mcp_server *server, const char *key) {
  bt_nearest nearest = {.wanted = key};
  const char *name;
  json_t *definition;
  json_object_foreach (server->pins, name, definition) {
    if (strcmp(name, key) == 0 || strcmp(bt_json_get_text(definition, "name"), key) == 0) return BT_OK;
    bt_nearest_offer(&nearest, name);
  }
  return bt_json_append(registry->warnings,
                        bt_json_format("mcp \"%s\" has no accepted tool called %s%s%s", server->name, key,
                                       nearest.best ? "; the nearest is " : "",
                                       nearest.best ? nearest.best : ""));
}

static bt_status offer_tools(bt_registry *registry, bt_mcp_server *server, bool networked) {
  const char *name;
  json_t *entry;
  if (!server->pins)
    return bt_json_append(
        registry->warnings,
        bt_json_format("the tools of mcp \"%s\" are withheld until `bactrian trust` accepts them",
                       server->name));
  server->offers = calloc(json_object_size(server->pins) + 1, sizeof *server->offers);
  if (!server->offers) return bt_out_of_memory();
  json_object_foreach (server->pins, name, entry) {
    if (bt_mcp_is_wanted(server, server->pins, name)) BT_TRY(offer_tool(registry, server, name, networked));
  }
  json_object_foreach (json_object_get(server->spec, "tools"), name, entry) {
    if (!json_is_false(entry)) BT_TRY(warn_if_unknown(registry, server, name));
  }
  return BT_OK;
}

/* Adds the server to the end of the registry's list, which then owns it. */
static bt_status add_server(bt_registry *registry, const char *name, const json_t *spec,
                            bt_mcp_server **out) {
  BT_AUTO_FREE char *prefix = NULL;
  bt_mcp_server **slot = &registry->servers;
  BT_TRY(bt_mcp_identifier(name, &prefix));
  if (!bt_tool_name_is_free(bt_span_of(prefix))) {
    BT_AUTO_FREE char *taken = bt_steal(&prefix);
    BT_TRY(bt_format(&prefix, "%s_", taken));
  }
  for (; *slot; slot = &(*slot)->next)
    if (strcmp((*slot)->prefix, prefix) == 0) return bt_fail(BT_CONFIG, "two servers are called %s", prefix);

  bt_mcp_server *server = calloc(1, sizeof *server);
  if (!server) return bt_out_of_memory();
  const json_t *timeout = json_object_get(spec, "timeout");
  pthread_mutex_init(&server->lock, NULL);
  server->prefix = bt_steal(&prefix);
  server->site = registry->site;
  server->spec = bt_json_share(spec);
  server->timeout_ms = (int64_t)(1000 * (timeout ? json_number_value(timeout) : DEFAULT_TIMEOUT_SECONDS));
  *out = *slot = server;
  return bt_format(&server->name, "%s", name);
}

bt_status bt_mcp_declare(bt_registry *registry, const char *name, const json_t *spec) {
  json_auto_t *locked = NULL;
  bt_mcp_server *server = NULL;
  BT_AUTO(bt_sandbox_free_at) bt_sandbox *sandbox = NULL;
  BT_TRY(check_spec(spec));
  BT_TRY(bt_mcp_lock_read(registry->site.lock_path, &locked));
  BT_TRY(add_server(registry, name, spec, &server));
  server->pins = bt_json_share(json_object_get(locked, name));
  BT_TRY(derive_sandbox(server));
  BT_TRY(bt_sandbox_new(server->sandbox, &registry->site.sandbox, &sandbox));
  return offer_tools(registry, server, json_object_get(spec, "url") || bt_sandbox_has_network(sandbox));
}

void bt_mcp_servers_free(bt_mcp_server *servers) {
  for (bt_mcp_server *server = servers, *next; server; server = next) {
    next = server->next;
    bt_mcp_server_disconnect(server);
    pthread_mutex_destroy(&server->lock);
    json_decref(server->spec);
    json_decref(server->pins);
    json_decref(server->sandbox);
    free(server->offers);
    free(server->name);
    free(server->prefix);
    free(server);
  }
}
