#include "server/service.h"
#include "server/http.h"
#include "server/inert.h"

#define DEFAULT_MAX_RUNS 2048
#define DEFAULT_DRAIN_SECONDS 25 /* within the 30 that Kubernetes allows by default */
#define SHORTEST_PAUSE_MS 10
#define LONGEST_PAUSE_MS 250

static const bt_key serve_keys[] = {
    {"tokens", BT_IS_LIST},
    {"webhook", BT_IS_OBJECT},
    {"url", BT_IS_TEXT},
    {"links", BT_IS_TEXTS},
    {"answer_tools", BT_IS_TEXTS},
    {"sandboxes", BT_IS_OBJECT},
    {"upstream", BT_IS_OBJECT},
    {"max_runs", BT_IS_NUMBER},
    {"max_runs_per_user", BT_IS_NUMBER},
    {"max_body", BT_IS_NUMBER},
    {"client_seconds", BT_IS_NUMBER},
    {"drain_seconds", BT_IS_NUMBER},
    {"chat_wait_seconds", BT_IS_NUMBER},
    {0},
};

static const bt_key sandboxes_keys[] = {
    {"settings", BT_IS_OBJECT},
    {"idle_seconds", BT_IS_NUMBER},
    {"spares", BT_IS_NUMBER},
    {"most", BT_IS_NUMBER},
    {0},
};

bt_status service_ask(service *server, const char *name, json_t *arguments, json_t **out) {
  json_auto_t *taken = arguments;
  return taken ? bt_engine_operate(server->engine, name, taken, out) : bt_out_of_memory();
}

bt_status service_report(service *server, const char *run, json_t **out) {
  return service_ask(server, "report", json_pack("{so}", "run", bt_json_string(bt_span_of(run))), out);
}

bt_status service_progress(service *server, const char *run, json_t **out) {
  return service_ask(server, "progress", json_pack("{ss}", "run", run), out);
}

bool service_pause(const service *server, unsigned looks) {
  unsigned pause_ms = LONGEST_PAUSE_MS;
  if (looks < LONGEST_PAUSE_MS / SHORTEST_PAUSE_MS) pause_ms = (looks + 1) * SHORTEST_PAUSE_MS;
  usleep(pause_ms * 1000);
  return !server->draining;
}

/* Leaves *value as it is when the key is absent. */
static bt_status read_limit(const json_t *serve, const char *key, long long least, long long most,
                            long long *value) {
  if (!json_is_number(json_object_get(serve, key))) return BT_OK;
  double number = json_number_value(json_object_get(serve, key));
  if (number < (double)least || number > (double)most || number != (double)(long long)number)
    return bt_fail(BT_CONFIG, "serve: %s must be a whole number from %lld to %lld", key, least, most);
  *value = (long long)number;
  return BT_OK;
}

static bt_status read_limits(const json_t *serve, service_limits *limits) {
  *limits = (service_limits){.max_runs = DEFAULT_MAX_RUNS,
                             .max_body = HTTP_DEFAULT_MAX_BODY,
                             .client_seconds = HTTP_DEFAULT_CLIENT_SECONDS,
                             .drain_seconds = DEFAULT_DRAIN_SECONDS};
  BT_TRY(read_limit(serve, "max_runs", 1, 100000, &limits->max_runs));
  /* By default one user cannot fill the server. */
  limits->max_runs_per_user = limits->max_runs - limits->max_runs / 4;
  BT_TRY(read_limit(serve, "max_runs_per_user", 1, 100000, &limits->max_runs_per_user));
  BT_TRY(read_limit(serve, "max_body", 1024, 256 << 20, &limits->max_body));
  BT_TRY(read_limit(serve, "client_seconds", 1, 3600, &limits->client_seconds));
  BT_TRY(read_limit(serve, "drain_seconds", 0, 86400, &limits->drain_seconds));
  return read_limit(serve, "chat_wait_seconds", 0, 3600, &limits->chat_wait_seconds);
}

static bt_status start_actions(service *server, const json_t *settings) {
  const json_t *chosen = json_object_get(json_object_get(settings, "serve"), "sandboxes");
  if (chosen) BT_TRY(bt_json_check_keys(chosen, sandboxes_keys, BT_CONFIG));
  json_auto_t *options = json_pack("{sO*sO*}", "folder", json_object_get(settings, "folder"), "hide",
                                   json_object_get(settings, "hide"));
  if (!options || (json_is_object(chosen) && json_object_update(options, (json_t *)chosen)))
    return bt_out_of_memory();
  return bt_actions_new(options, &server->actions);
}

static bt_status read_tokens(service *server, bool reload, json_t **settings) {
  json_auto_t *known = bt_steal(&server->config_digest);
  BT_TRY(service_ask(server, "settings", json_pack("{sbsO*}", "reload", reload, "digest", known), settings));
  if (json_is_null(*settings)) {
    server->config_digest = bt_steal(&known);
    return BT_OK;
  }
  const json_t *serve = json_object_get(*settings, "serve");
  if (serve && !json_is_null(serve))
    BT_TRY(bt_within(bt_json_check_keys(serve, serve_keys, BT_CONFIG), "serve"));
  BT_TRY(tokens_load(&server->tokens, json_object_get(serve, "tokens")));
  server->config_digest = json_incref(json_object_get(*settings, "digest"));
  return BT_OK;
}

bt_status service_reload(service *server) {
  json_auto_t *settings = NULL;
  return read_tokens(server, true, &settings);
}

bt_status service_configure(service *server) {
  json_auto_t *settings = NULL;
  BT_TRY(read_tokens(server, false, &settings));
  if (!json_object_size(server->tokens.grants))
    return bt_fail(
        BT_CONFIG,
        "serve needs a token: set BACTRIAN_TOKEN for clients, and BACTRIAN_APPROVER_TOKEN for those who "
        "approve, each to the output of `openssl rand -hex 32`");
  const json_t *serve = json_object_get(settings, "serve"), *hook = json_object_get(serve, "webhook");
  BT_TRY(read_limits(serve, &server->limits));
  server->links = json_incref(json_object_get(serve, "links"));
  server->answer_tools = json_incref(json_object_get(serve, "answer_tools"));
  BT_TRY(bt_within(inert_check_hosts(server->links), "serve: links"));
  const char *url = bt_json_text_at(serve, "url");
  if (*url) BT_TRY(bt_format(&server->url, "%s%s", url, url[strlen(url) - 1] == '/' ? "" : "/"));
  if (hook) BT_TRY(bt_within(webhook_new(hook, &server->metrics, &server->webhook), "serve: webhook"));
  BT_TRY(
      bt_within(upstreams_read(json_object_get(serve, "upstream"), &server->upstreams), "serve: upstream"));
  BT_TRY(bt_json_made(json_object(), &server->secrets));
  BT_TRY(bt_json_made(json_object(), &server->watchers));
  return bt_within(start_actions(server, settings), "serve: sandboxes");
}

void service_free(service *server) {
  webhook_free(server->webhook);
  bt_actions_free(server->actions);
  upstreams_clear(&server->upstreams);
  json_decref(server->tokens.grants);
  json_decref(server->config_digest);
  json_decref(server->links);
  json_decref(server->answer_tools);
  json_decref(server->secrets);
  json_decref(server->watchers);
  free(server->url);
}
