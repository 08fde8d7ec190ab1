/* Connections to a server: one for each user, opened on first use and again after it ends. */
#include "tools/mcp/server.h"

#define RECHECK_MS 60000 /* not every server says when its tools change */

struct bt_mcp_connection {
  char *identity;
  unsigned holders;
  int64_t used_ms;
  bt_mcp_connection *next;
  bool retired; /* no longer in the server's list; its last holder frees it */

  pthread_mutex_t opening; /* guards the rest */
  bt_mcp_client client;
  json_t *tools;
  int64_t listed_ms;
};

static void free_connection(bt_mcp_connection *connection) {
  if (!connection) return;
  bt_mcp_client_close(&connection->client);
  json_decref(connection->tools);
  pthread_mutex_destroy(&connection->opening);
  free(connection->identity);
  free(connection);
}

/* With the server locked. */
static void retire(bt_mcp_server *server, bt_mcp_connection *connection) {
  if (connection->retired) return;
  bt_mcp_connection **slot = &server->connections;
  while (*slot != connection) slot = &(*slot)->next;
  *slot = connection->next;
  connection->retired = true;
}

/* With the server locked. *evicted is for the caller to free once it has unlocked. */
static bt_status find_or_add(bt_mcp_server *server, char **identity, bt_mcp_connection **evicted,
                             bt_mcp_connection **out) {
  bt_mcp_connection *idlest = NULL;
  size_t count = 0;
  for (bt_mcp_connection *each = server->connections; each; each = each->next, count++) {
    if (strcmp(each->identity, *identity) == 0) {
      *out = each;
      return BT_OK;
    }
    if (each->holders == 0 && (!idlest || each->used_ms < idlest->used_ms)) idlest = each;
  }
  if (count >= BT_MCP_MAX_CONNECTIONS) {
    if (!idlest) return bt_fail(BT_TOOL, "%d users are calling it already", BT_MCP_MAX_CONNECTIONS);
    retire(server, idlest);
    *evicted = idlest;
  }
  bt_mcp_connection *added = calloc(1, sizeof *added);
  if (!added) return bt_out_of_memory();
  pthread_mutex_init(&added->opening, NULL);
  added->identity = bt_steal(identity);
  added->next = server->connections;
  *out = server->connections = added;
  return BT_OK;
}

static bt_status hold(bt_mcp_server *server, const bt_mcp_caller *caller, bt_mcp_connection **out) {
  BT_AUTO_FREE char *identity = NULL;
  bt_mcp_connection *evicted = NULL;
  const json_t *secrets = json_array_size(json_object_get(server->spec, "secrets")) ? caller->secrets : NULL;
  json_auto_t *parts = json_pack("[o s? O? b]", bt_json_string(bt_span_of(caller->user ? caller->user : "")),
                                 caller->isolation, secrets, caller->is_operator);
  if (!parts) return bt_out_of_memory();
  BT_TRY(bt_json_text(parts, BT_JSON_SORTED, &identity));

  pthread_mutex_lock(&server->lock);
  bt_status status = find_or_add(server, &identity, &evicted, out);
  if (!bt_failed(status)) (*out)->holders++;
  pthread_mutex_unlock(&server->lock);
  free_connection(evicted);
  return status;
}

static void release(bt_mcp_server *server, bt_mcp_connection *connection, bool ended) {
  pthread_mutex_lock(&server->lock);
  if (ended) retire(server, connection);
  connection->used_ms = bt_monotonic_ms();
  bool last = --connection->holders == 0 && connection->retired;
  pthread_mutex_unlock(&server->lock);
  if (last) free_connection(connection);
}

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
  const char *value = caller->is_operator ? getenv(name) : bt_json_get_text(caller->secrets, name), *key;
  json_t *header;
  if (!value)
    return bt_fail(BT_TOOL, "it needs the secret %s %s", name,
                   caller->is_operator ? "in the environment" : "from the run");
  json_object_foreach (headers, key, header) BT_TRY(fill_header(header, name, bt_span_of(value)));
  return bt_json_append(environment, bt_json_format("%s=%s", name, value));
}

static bt_status open_client(const bt_mcp_server *server, const bt_mcp_caller *caller,
                             bt_mcp_client *client) {
  json_auto_t *environment = json_array();
  json_auto_t *headers = json_deep_copy(json_object_get(server->spec, "headers"));
  const char *name;
  size_t index;
  json_t *value;
  json_object_foreach (json_object_get(server->spec, "env"), name, value)
    BT_TRY(bt_json_append(environment, bt_json_format("%s=%s", name, json_string_value(value))));
  json_array_foreach (json_object_get(server->spec, "secrets"), index, value)
    BT_TRY(add_secret(json_string_value(value), caller, environment, headers));

  bt_mcp_address address = {.site = &server->site,
                            .command = json_object_get(server->spec, "command"),
                            .environment = environment,
                            .sandbox = server->sandbox,
                            .isolation = caller->isolation,
                            .url = bt_json_get_text(server->spec, "url"),
                            .headers = headers};
  if (address.url && caller->isolation)
    return bt_fail(BT_TOOL, "a rule demands %s isolation, and a remote server runs in none of ours",
                   caller->isolation);
  return bt_mcp_client_open(client, &address, caller->deadline);
}

bool bt_mcp_is_as_pinned(const bt_mcp_offer *offer, const json_t *tools) {
  return json_equal(offer->definition, json_object_get(tools, bt_json_get_text(offer->definition, "name")));
}

/* With the connection locked. Fails with BT_MISSING if it has ended since it was last used. */
static bt_status make_ready(const bt_mcp_server *server, const bt_mcp_caller *caller,
                            bt_mcp_connection *connection) {
  bt_mcp_client *client = &connection->client;
  if (!client->link) {
    BT_TRY(open_client(server, caller, client));
  } else {
    if (client->link->kind->catch_up) client->link->kind->catch_up(client->link);
    if (client->link->ended) return bt_fail(BT_MISSING, "the server has stopped");
  }
  bool changed = atomic_exchange(&client->link->tools_changed, false);
  if (connection->tools && !changed && bt_monotonic_ms() - connection->listed_ms < RECHECK_MS) return BT_OK;

  json_decref(bt_steal(&connection->tools));
  BT_TRY(bt_mcp_client_tools(client, caller->deadline, &connection->tools));
  connection->listed_ms = bt_monotonic_ms();
  /* What a server offers may depend on the secrets, and then says nothing of what it offers to others. */
  if (json_array_size(json_object_get(server->spec, "secrets")) > 0) return BT_OK;
  for (size_t index = 0; index < server->offer_count; index++)
    server->offers[index].tool->withheld = !bt_mcp_is_as_pinned(&server->offers[index], connection->tools);
  return BT_OK;
}

static bt_status lock_within(pthread_mutex_t *mutex, bt_deadline deadline) {
  for (;;) {
    int64_t until_ms = bt_wall_ms() + BT_DEADLINE_POLL_MS;
    if (pthread_mutex_timedlock(mutex, &(struct timespec){until_ms / 1000, until_ms % 1000 * 1000000}) == 0)
      return BT_OK;
    BT_TRY(bt_deadline_check(deadline));
  }
}

/* What is wanted of a connection: its tools, or with an offer, a call. */
typedef struct {
  const bt_mcp_offer *offer;
  const json_t *arguments;
  const char *isolation;
  json_t *result;
} errand;

static bt_status run_errand(const bt_mcp_caller *caller, bt_mcp_client *client, json_t *tools,
                            errand *errand) {
  if (!errand->offer) return bt_json_made(json_incref(tools), &errand->result);
  if (!bt_mcp_is_as_pinned(errand->offer, tools))
    return bt_fail(BT_TOOL, "the tool has changed or gone since it was accepted; `bactrian trust` shows how");
  errand->isolation = client->link->isolation;
  return bt_mcp_client_call(client, errand->offer->definition, errand->arguments, caller->deadline,
                            &errand->result);
}

static bt_status attempt(bt_mcp_server *server, const bt_mcp_caller *caller, errand *errand) {
  bt_mcp_connection *connection = NULL;
  json_auto_t *tools = NULL;
  const bt_mcp_link *link = NULL;
  BT_TRY(hold(server, caller, &connection));
  bt_status status = lock_within(&connection->opening, caller->deadline);
  if (!bt_failed(status)) {
    status = make_ready(server, caller, connection);
    tools = json_incref(connection->tools);
    link = connection->client.link;
    pthread_mutex_unlock(&connection->opening);
  }
  if (!bt_failed(status)) status = run_errand(caller, &connection->client, tools, errand);
  release(server, connection, caller->is_operator || (link && link->ended));
  return status;
}

static bt_status use(bt_mcp_server *server, const bt_mcp_caller *caller, errand *errand) {
  bt_mcp_caller timed = *caller;
  timed.deadline = bt_deadline_within(caller->deadline, server->timeout_ms);
  bt_status status = attempt(server, &timed, errand);
  /* Only a request that the server is known not to have taken is ever sent again. */
  if (bt_failed(status) && status.error->kind == BT_MISSING) {
    bt_status_free(status);
    status = attempt(server, &timed, errand);
  }
  if (!bt_failed(status)) return BT_OK;
  if (bt_succeeded(bt_deadline_check(timed.deadline))) return bt_as_kind(status, BT_TOOL);
  bt_status_free(status);
  BT_TRY(bt_deadline_check(caller->deadline));
  return bt_fail(BT_TOOL, "the server did not answer within its `timeout` of %lld ms",
                 (long long)server->timeout_ms);
}

bt_status bt_mcp_server_tools(bt_mcp_server *server, const bt_mcp_caller *caller, json_t **out) {
  errand listing = {0};
  BT_TRY(use(server, caller, &listing));
  *out = listing.result;
  return BT_OK;
}

bt_status bt_mcp_server_call(const bt_mcp_offer *offer, const bt_mcp_caller *caller, const json_t *arguments,
                             const char **isolation, json_t **out) {
  errand call = {.offer = offer, .arguments = arguments};
  bt_status status = use(offer->server, caller, &call);
  *isolation = call.isolation;
  *out = call.result;
  return status;
}

void bt_mcp_server_disconnect(bt_mcp_server *server) {
  while (server->connections) {
    bt_mcp_connection *first = server->connections;
    retire(server, first);
    free_connection(first);
  }
}
