/* `mcp "name" {...}`: a server's pinned definitions, and the configuration's keys for them, become tools. */
#include "base/text.h"
#include "tools/grants.h"
#include "tools/mcp/lock.h"
#include "tools/mcp/mcp.h"
#include "tools/mcp/names.h"
#include "tools/mcp/presets/presets.h"
#include "tools/mcp/server.h"

#define DEFAULT_TIMEOUT_SECONDS 120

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

bt_status bt_mcp_policy(const bt_mcp_server *server, const json_t *pins, const char *name, json_t **out) {
  const json_t *own = bt_mcp_tool_keys(server, pins, name);
  json_auto_t *keys = json_object();
  if (!keys) return bt_out_of_memory();
  BT_TRY(bt_preset_add_keys(server->spec, json_object_get(pins, name), keys));
  /* A preset's paths are those of its own type. */
  if (json_object_get(own, "returns")) json_object_del(keys, "trusted");
  if (json_object_get(own, "readers")) json_object_del(keys, "same_readers");
  if (json_is_object(own) && json_object_update(keys, (json_t *)own) != 0) return bt_out_of_memory();
  return bt_json_made(bt_steal(&keys), out);
}

const json_t *bt_mcp_failures(const bt_mcp_server *server) {
  const json_t *own = json_object_get(server->spec, "failures");
  return own ? own : json_object_get(json_object_get(server->spec, BT_PRESET_KEY), "failures");
}

bt_status bt_mcp_params(const json_t *definition, json_t **out) {
  const json_t *given = json_object_get(definition, "inputSchema");
  json_auto_t *schema = json_is_object(given) ? json_copy((json_t *)given) : json_object();
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  if (!schema) return bt_out_of_memory();
  BT_TRY(bt_json_set(schema, "type", json_string("object")));
  if (!json_object_get(schema, "properties")) BT_TRY(bt_json_set(schema, "properties", json_object()));
  BT_TRY(bt_type_from_schema(schema, &type));
  if (type->kind != BT_TYPE_RECORD && type->kind != BT_TYPE_MAP)
    return bt_fail(BT_USAGE, "its parameters are not an object");
  return bt_json_made(json_pack("{sO}", "$schema", schema), out);
}

static bool is_read(const json_t *keys) { return bt_span_is(bt_json_span_at(keys, "effect"), "read"); }

static bt_status add_grants(bt_mcp_server *server, const json_t *keys) {
  json_auto_t *before = bt_steal(&server->sandbox), *more = NULL;
  BT_TRY(bt_grants_of(keys, &more));
  return bt_grants_unite(before, more, &server->sandbox);
}

/* The keys of each tool that plans may use. Until there are pins, the tools that the configuration names
 * stand in for the accepted ones. */
static bt_status list_policies(const bt_mcp_server *server, json_t *policies) {
  if (!server->pins) {
    for (bt_walk keys = {.object = json_object_get(server->spec, "tools")}; bt_walk_next(&keys);)
      if (!json_is_false(keys.value)) BT_TRY(bt_json_append(policies, json_incref(keys.value)));
    return BT_OK;
  }
  for (bt_walk pin = {.object = server->pins}; bt_walk_next(&pin);) {
    if (!bt_mcp_is_wanted(server, server->pins, pin.key.bytes)) continue;
    json_t *keys = NULL;
    BT_TRY(bt_mcp_policy(server, server->pins, pin.key.bytes, &keys));
    BT_TRY(bt_json_append(policies, keys));
  }
  return BT_OK;
}

/* The server's own grants and its accepted tools', without writes where every tool only reads. */
static bt_status derive_sandbox(bt_mcp_server *server) {
  json_auto_t *policies = json_array();
  BT_TRY(list_policies(server, policies));
  BT_TRY(add_grants(server, server->spec));
  bool only_reads = json_array_size(policies) > 0;
  for (bt_walk keys = {.list = policies}; bt_walk_next(&keys);) {
    if (!is_read(keys.value)) only_reads = false;
    if (server->pins) BT_TRY(add_grants(server, keys.value));
  }
  if (only_reads) {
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

static bt_mcp_form form_of(const json_t *keys) {
  const json_t *returns = json_object_get(keys, "returns");
  if (!returns) return BT_MCP_AS_PUBLISHED;
  return bt_span_is(bt_json_span(returns), "content") ? BT_MCP_AS_CONTENT : BT_MCP_AS_TYPED;
}

/* Takes the keys in `spec`, which it may change, as the server's next tool. */
static bt_status add_offer(bt_registry *registry, bt_mcp_offer offer, const char *name, json_t *spec,
                           const bt_tool_kind *kind) {
  BT_AUTO_FREE char *full_name = NULL;
  bt_mcp_offer *kept = &offer.server->offers[offer.server->offer_count];
  bool assumed = offer.server->networked && !json_object_get(spec, "audience");
  *kept = offer;
  json_object_del(spec, "sandbox");
  json_object_del(spec, "isolation");
  if (assumed) BT_TRY(bt_json_set(spec, "audience", json_string("public")));
  if (offer.form == BT_MCP_AS_CONTENT) BT_TRY(bt_json_set(spec, "returns", bt_mcp_content_type()));
  BT_TRY(bt_format(&full_name, "%s.%s", offer.server->prefix, name));
  BT_TRY(bt_registry_add(registry, full_name, spec, kind, kept, &kept->tool));
  kept->tool->audience_assumed = assumed;
  offer.server->offer_count++;
  return BT_OK;
}

/* The definition gives a description and types, and nothing else: its annotations are never read. */
static bt_status offer_tool(bt_registry *registry, bt_mcp_server *server, const char *name) {
  const json_t *definition = json_object_get(server->pins, name);
  const char *description = bt_json_get_text(definition, "description");
  const json_t *output = json_object_get(definition, "outputSchema");
  json_auto_t *spec = NULL, *params = NULL;
  BT_TRY(bt_mcp_policy(server, server->pins, name, &spec));
  bt_mcp_offer offer = {.server = server, .definition = definition, .form = form_of(spec)};
  if (!json_object_get(spec, "params") && !bt_succeeded(bt_mcp_params(definition, &params)))
    return bt_json_append(registry->warnings,
                          bt_json_format("%s.%s is withheld: its schema cannot be read, so give its `params`",
                                         server->prefix, name));
  BT_TRY(set_default(spec, "params", bt_steal(&params)));
  if (description) BT_TRY(set_default(spec, "description", json_string(description)));
  if (is_usable_schema(output)) BT_TRY(set_default(spec, "returns", json_pack("{sO}", "$schema", output)));
  return add_offer(registry, offer, name, spec, &bt_mcp_tool_kind);
}

/* A tool of the server's own that has the same name wins. */
static bt_status offer_resources(bt_registry *registry, bt_mcp_server *server) {
  for (size_t index = 0; index < BT_MCP_RESOURCE_TOOLS; index++) {
    const bt_mcp_resource_tool *tool = &bt_mcp_resource_tools[index];
    json_t *keys = json_object_get(json_object_get(server->spec, "tools"), tool->name);
    json_auto_t *spec = NULL;
    if (json_is_false(keys) || json_object_get(server->pins, tool->name)) continue;
    BT_TRY(bt_json_parse(bt_span_of(tool->keys), &spec));
    if (json_is_object(keys) && json_object_update(spec, keys) != 0) return bt_out_of_memory();
    BT_TRY(add_offer(registry, (bt_mcp_offer){.server = server, .form = form_of(keys)}, tool->name, spec,
                     tool->kind));
  }
  return BT_OK;
}

static bool is_resource_tool(const char *name) {
  for (size_t index = 0; index < BT_MCP_RESOURCE_TOOLS; index++)
    if (strcmp(bt_mcp_resource_tools[index].name, name) == 0) return true;
  return false;
}

static bt_status warn_if_unknown(bt_registry *registry, const bt_mcp_server *server, const char *key) {
  bt_nearest nearest = {.wanted = key};
  if (bt_json_get_flag(server->spec, "resources") && is_resource_tool(key)) return BT_OK;
  for (bt_walk definition = {.object = server->pins}; bt_walk_next(&definition);) {
    if (strcmp(definition.key.bytes, key) == 0 ||
        strcmp(bt_json_get_text(definition.value, "name"), key) == 0)
      return BT_OK;
    bt_nearest_offer(&nearest, definition.key.bytes);
  }
  return bt_json_append(registry->warnings,
                        bt_json_format("mcp \"%s\" has no accepted tool called %s%s%s", server->name, key,
                                       nearest.best ? "; the nearest is " : "",
                                       nearest.best ? nearest.best : ""));
}

static bt_status offer_tools(bt_registry *registry, bt_mcp_server *server) {
  if (!server->pins)
    return bt_json_append(
        registry->warnings,
        bt_json_format("the tools of mcp \"%s\" are withheld until `bactrian trust` accepts them",
                       server->name));
  server->offers = calloc(json_object_size(server->pins) + BT_MCP_RESOURCE_TOOLS, sizeof *server->offers);
  if (!server->offers) return bt_out_of_memory();
  for (bt_walk entry = {.object = server->pins}; bt_walk_next(&entry);)
    if (bt_mcp_is_wanted(server, server->pins, entry.key.bytes))
      BT_TRY(offer_tool(registry, server, entry.key.bytes));
  if (bt_json_get_flag(server->spec, "resources")) BT_TRY(offer_resources(registry, server));
  for (bt_walk entry = {.object = json_object_get(server->spec, "tools")}; bt_walk_next(&entry);)
    if (!json_is_false(entry.value)) BT_TRY(warn_if_unknown(registry, server, entry.key.bytes));
  return BT_OK;
}

/* Adds the server to the end of the registry's list, which then owns it. */
static bt_status add_server(bt_registry *registry, const char *name, const json_t *spec,
                            bt_mcp_server **out) {
  BT_AUTO_FREE char *prefix = NULL;
  bt_mcp_server **slot = &registry->servers;
  BT_TRY(bt_mcp_prefix(name, &prefix));
  for (; *slot; slot = &(*slot)->next)
    if (strcmp((*slot)->prefix, prefix) == 0) return bt_fail(BT_CONFIG, "two servers are called %s", prefix);

  bt_mcp_server *server = calloc(1, sizeof *server);
  if (!server) return bt_out_of_memory();
  const json_t *timeout = json_object_get(spec, "timeout");
  bt_mcp_seats_start(&server->seats);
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
  BT_TRY(bt_mcp_check_spec(spec));
  BT_TRY(bt_mcp_lock_read(registry->site.lock_path, &locked));
  BT_TRY(add_server(registry, name, spec, &server));
  server->pins = bt_json_share(json_object_get(json_object_get(locked, "servers"), name));
  server->package = bt_json_share(json_object_get(json_object_get(locked, "packages"), name));
  BT_TRY(derive_sandbox(server));
  BT_TRY(bt_sandbox_new(server->sandbox, &registry->site.sandbox, &sandbox));
  for (bt_walk warning = {.of = bt_sandbox_warnings(sandbox)}; bt_walk_next(&warning);)
    BT_TRY(bt_json_append(registry->warnings,
                          bt_json_format("mcp \"%s\": %s", name, json_string_value(warning.value))));
  server->networked = json_object_get(spec, "url") || bt_sandbox_has_network(sandbox);
  return offer_tools(registry, server);
}

void bt_mcp_servers_free(bt_mcp_server *servers) {
  for (bt_mcp_server *server = servers, *next; server; server = next) {
    next = server->next;
    bt_mcp_seats_clear(&server->seats);
    json_decref(server->spec);
    json_decref(server->pins);
    json_decref(server->package);
    json_decref(server->sandbox);
    free(server->offers);
    free(server->name);
    free(server->prefix);
    free(server);
  }
}
