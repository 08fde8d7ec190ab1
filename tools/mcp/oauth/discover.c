#include "tools/mcp/oauth/discover.h"

#include "base/address.h"
#include "tools/mcp/oauth/wire.h"
#include <strings.h>

#define MAX_REDIRECTS 3

/* A URL in two parts, with no query, no default port and no final slash. Start from {0}. */
typedef struct {
  char *origin, *path;
  bool secure, loopback;
} place;

static void place_free(place *found) {
  free(found->origin);
  free(found->path);
}

static bool is_loopback(const char *host) {
  bt_address address;
  return strcasecmp(host, "localhost") == 0 ||
         (bt_address_parse(host, &address) && bt_address_classify(address) == BT_ADDRESS_LOCAL);
}

static bt_status locate(const char *url, place *out) {
  json_auto_t *parts = NULL;
  BT_TRY(bt_as_kind(bt_within(bt_http_url_parse(NULL, url, &parts), "%.200s", url), BT_TOOL));
  const char *scheme = bt_json_get_text(parts, "scheme"), *host = bt_json_get_text(parts, "host");
  const char *path = bt_json_get_text(parts, "url") + strlen(scheme) + strlen("://");
  json_int_t port = json_integer_value(json_object_get(parts, "port"));
  out->secure = strcmp(scheme, "https") == 0;
  out->loopback = is_loopback(host);
  path += strcspn(path, "/?#");
  size_t length = strcspn(path, "?#");
  while (length > 0 && path[length - 1] == '/') length--;
  BT_TRY(bt_format(&out->path, "%.*s", (int)length, path));
  if (port == (out->secure ? 443 : 80)) return bt_format(&out->origin, "%s://%s", scheme, host);
  return bt_format(&out->origin, "%s://%s:%d", scheme, host, (int)port);
}

bt_status bt_oauth_check_url(const bt_oauth_account *account, const char *url) {
  BT_AUTO(place_free) place server = {0};
  BT_AUTO(place_free) place target = {0};
  BT_TRY(locate(account->url, &server));
  BT_TRY(locate(url, &target));
  if (target.loopback && !server.loopback)
    return bt_fail(BT_TOOL, "the server's OAuth metadata points to %s, on this machine", target.origin);
  if (target.secure || target.loopback) return BT_OK;
  return bt_fail(BT_TOOL, "OAuth needs https, and %s is plain HTTP", target.origin);
}

/* Leaves *out NULL if nothing is published there. */
static bt_status fetch_document(const bt_oauth_account *account, const char *url, int redirects,
                                json_t **out) {
  BT_AUTO(bt_oauth_answer_free) bt_oauth_answer answer = {0};
  json_auto_t *next = NULL;
  BT_TRY(bt_oauth_check_url(account, url));
  BT_TRY(bt_oauth_send(account, url, NULL, (bt_span){0}, &answer));
  if (answer.code / 100 == 5) return bt_fail(BT_TOOL, "%.200s answered HTTP %d", url, answer.code);
  if (answer.code == 200) *out = bt_steal(&answer.body);
  if (answer.code / 100 != 3 || !answer.location || redirects == MAX_REDIRECTS) return BT_OK;
  BT_TRY(bt_as_kind(bt_http_url_parse(url, answer.location, &next), BT_TOOL));
  return fetch_document(account, bt_json_get_text(next, "url"), redirects + 1, out);
}

/* Does nothing if *out is already set. A document counts only if it has `key`. */
static bt_status try_well_known(const bt_oauth_account *account, const char *origin, const char *before,
                                const char *name, const char *after, const char *key, json_t **out) {
  BT_AUTO_FREE char *url = NULL;
  json_auto_t *document = NULL;
  if (*out) return BT_OK;
  BT_TRY(bt_format(&url, "%s%s/.well-known/%s%s", origin, before, name, after));
  BT_TRY(fetch_document(account, url, 0, &document));
  if (bt_json_get_text(document, key)) *out = bt_steal(&document);
  return BT_OK;
}

/* Otherwise one server could obtain a token that is good at another. */
static bt_status check_resource(const place *server, const char *resource) {
  BT_AUTO(place_free) place claimed = {0};
  BT_TRY(locate(resource, &claimed));
  size_t length = strlen(claimed.path);
  if (strcasecmp(claimed.origin, server->origin) == 0 && strncmp(claimed.path, server->path, length) == 0 &&
      (server->path[length] == '/' || !server->path[length]))
    return BT_OK;
  return bt_fail(BT_TOOL,
                 "the server asks for a token that is meant for %.200s, which is not its own address",
                 resource);
}

static bt_status find_resource(const bt_oauth_account *account, const place *server, const json_t *challenge,
                               json_t **out) {
  static const char name[] = "oauth-protected-resource";
  const char *named = bt_json_get_text(challenge, "resource_metadata");
  if (named) BT_TRY(fetch_document(account, named, 0, out));
  if (*server->path) BT_TRY(try_well_known(account, server->origin, "", name, server->path, "resource", out));
  BT_TRY(try_well_known(account, server->origin, "", name, "", "resource", out));
  return *out ? check_resource(server, bt_json_text_at(*out, "resource")) : BT_OK;
}

static bt_status find_issuer(const bt_oauth_account *account, const char *issuer, json_t **out) {
  static const char key[] = "token_endpoint";
  BT_AUTO(place_free) place at = {0};
  BT_AUTO(place_free) place claimed = {0};
  BT_TRY(locate(issuer, &at));
  BT_TRY(try_well_known(account, at.origin, "", "oauth-authorization-server", at.path, key, out));
  BT_TRY(try_well_known(account, at.origin, "", "openid-configuration", at.path, key, out));
  if (*at.path) BT_TRY(try_well_known(account, at.origin, at.path, "openid-configuration", "", key, out));
  if (!*out) return BT_OK;
  /* Only the origin is compared, since providers with tenants publish a template in the path. */
  BT_TRY(bt_within(locate(bt_json_text_at(*out, "issuer"), &claimed), "its issuer"));
  if (strcasecmp(at.origin, claimed.origin) == 0) return BT_OK;
  return bt_fail(BT_TOOL, "the authorisation server at %s claims to be %s", at.origin, claimed.origin);
}

/* Where the 2025-03-26 revision puts the endpoints of a server that publishes none. */
static json_t *customary_endpoints(const char *origin) {
  return json_pack("{ss so so so}", "issuer", origin, "authorization_endpoint",
                   bt_json_format("%s/authorize", origin), "token_endpoint",
                   bt_json_format("%s/token", origin), "registration_endpoint",
                   bt_json_format("%s/register", origin));
}

static bt_status check_endpoints(const bt_oauth_account *account, const json_t *issuer) {
  static const char *const keys[] = {"authorization_endpoint", "token_endpoint", "registration_endpoint",
                                     "revocation_endpoint"};
  for (size_t index = 0; index < BT_COUNT(keys); index++)
    if (bt_json_get_text(issuer, keys[index]))
      BT_TRY(bt_oauth_check_url(account, bt_json_get_text(issuer, keys[index])));
  return BT_OK;
}

bt_status bt_oauth_discover(const bt_oauth_account *account, const json_t *challenge, bt_oauth_metadata *out,
                            bt_login *login) {
  BT_AUTO(place_free) place server = {0};
  BT_AUTO_FREE char *own_resource = NULL;
  BT_TRY(bt_oauth_check_url(account, account->url));
  BT_TRY(locate(account->url, &server));
  BT_TRY(find_resource(account, &server, challenge, &out->resource));
  const char *issuer = bt_json_get_text(account->settings, "issuer");
  if (!issuer)
    issuer = json_string_value(json_array_get(json_object_get(out->resource, "authorization_servers"), 0));
  BT_TRY(find_issuer(account, issuer ? issuer : server.origin, &out->issuer));
  if (!out->issuer && issuer) return bt_fail(BT_TOOL, "%.200s publishes no OAuth metadata", issuer);
  if (!out->issuer) BT_TRY(bt_json_made(customary_endpoints(server.origin), &out->issuer));
  BT_TRY(check_endpoints(account, out->issuer));

  BT_TRY(bt_format(&own_resource, "%s%s", server.origin, server.path));
  BT_TRY(bt_login_set(&login->resource,
                      out->resource ? bt_json_get_text(out->resource, "resource") : own_resource));
  BT_TRY(bt_login_set(&login->issuer, bt_json_get_text(out->issuer, "issuer")));
  BT_TRY(bt_login_set(&login->token_endpoint, bt_json_get_text(out->issuer, "token_endpoint")));
  return bt_login_set(&login->revocation_endpoint, bt_json_get_text(out->issuer, "revocation_endpoint"));
}

void bt_oauth_metadata_free(bt_oauth_metadata *metadata) {
  json_decref(metadata->resource);
  json_decref(metadata->issuer);
}

void bt_oauth_choose_scope(const bt_oauth_account *account, const json_t *challenge,
                           const bt_oauth_metadata *metadata, bt_buffer *scope) {
  const json_t *listed = json_object_get(account->settings, "scopes");
  if (!listed && bt_json_get_text(challenge, "scope")) {
    bt_scope_add(scope, bt_json_get_text(challenge, "scope"));
    return;
  }
  if (!listed) listed = json_object_get(metadata->resource, "scopes_supported");
  for (bt_walk word = {.of = listed}; bt_walk_next(&word);)
    bt_scope_add(scope, json_string_value(word.value));
}
