/* Signing a person in: the authorisation code flow, with PKCE. The front end deals with the browser. */
#include "tools/mcp/oauth/grants.h"
#include "tools/mcp/oauth/wire.h"
#include <sodium.h>

#define RANDOM_DIGITS 64 /* of the verifier, and of the state */
/* Whoever holds the lock may be renewing the login, which takes a few requests. */
#define LOCK_WAIT_MS ((int64_t)4 * BT_OAUTH_REQUEST_MS)

static bt_status stop_reading(void *context, bt_http_response *response, bool *enough) {
  (void)context, (void)response;
  *enough = true;
  return BT_OK;
}

/* Many servers let anyone shake hands, so it is the list of tools that draws the challenge. */
static bt_status draw_challenge(const bt_oauth_account *account, json_t **out) {
  const json_t *configured = account->headers;
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  json_auto_t *headers = json_pack("{ss ss}", "Content-Type", "application/json", "Accept",
                                   "application/json, text/event-stream");
  if (!headers || (json_is_object(configured) && json_object_update(headers, (json_t *)configured) != 0))
    return bt_out_of_memory();
  bt_http_request request = {.url = account->url,
                             .headers = headers,
                             .proxy = account->proxy,
                             .body = bt_span_of("{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"tools/list\"}"),
                             .deadline = bt_deadline_within((bt_deadline){0}, BT_OAUTH_REQUEST_MS),
                             .failure = BT_TOOL,
                             .on_body = stop_reading};
  BT_TRY(bt_http_send(NULL, &request, &response));
  return bt_oauth_challenge(bt_http_header(&response, "www-authenticate"), out);
}

static bt_status save(const bt_oauth_account *account, const bt_login *login) {
  BT_AUTO_FD int lock = -1;
  BT_TRY(bt_login_lock(account, bt_deadline_within((bt_deadline){0}, LOCK_WAIT_MS), &lock));
  return bt_login_save(account, login);
}

/* A login that follows a demand for more keeps what the earlier one had. Configured scopes are a ceiling. */
static bt_status set_scope(const bt_oauth_account *account, const json_t *challenge,
                           const bt_oauth_metadata *metadata, bt_login *login) {
  BT_AUTO(bt_login_clear) bt_login earlier = {0};
  BT_AUTO_BUFFER bt_buffer scope = {.ceiling = BT_OAUTH_MAX_SCOPE};
  bt_oauth_choose_scope(account, challenge, metadata, &scope);
  if (bt_succeeded(bt_login_load(account, &earlier)) && !json_object_get(account->settings, "scopes")) {
    bt_scope_add(&scope, earlier.scope);
    bt_scope_add(&scope, earlier.scope_needed);
  }
  /* On its own, offline_access would take the place of the server's default scope. */
  if (scope.length > 0 &&
      bt_json_has_text(json_object_get(metadata->issuer, "scopes_supported"), "offline_access"))
    bt_scope_add(&scope, "offline_access");
  BT_TRY(bt_within(bt_buffer_check(&scope), "the scope"));
  return bt_login_set(&login->scope, scope.bytes);
}

static bt_status check_flow(const json_t *issuer) {
  const json_t *methods = json_object_get(issuer, "code_challenge_methods_supported");
  if (!bt_json_get_text(issuer, "authorization_endpoint"))
    return bt_fail(BT_TOOL, "the authorisation server has no page on which a person can sign in");
  if (json_is_array(methods) && !bt_json_has_text(methods, "S256"))
    return bt_fail(BT_TOOL, "the authorisation server does not offer PKCE with S256");
  return BT_OK;
}

static bt_status make_url(const json_t *issuer, const bt_login *login, const char *redirect_uri,
                          const char *verifier, const char *state, char **out) {
  unsigned char digest[crypto_hash_sha256_BYTES];
  BT_AUTO_BUFFER bt_buffer challenge = {0};
  BT_AUTO_BUFFER bt_buffer query = {0};
  json_auto_t *endpoint = NULL;
  BT_TRY(bt_http_url_parse(NULL, bt_json_get_text(issuer, "authorization_endpoint"), &endpoint));
  crypto_hash_sha256(digest, (const unsigned char *)verifier, strlen(verifier));
  bt_base64url_add(&challenge, digest, sizeof digest);
  bt_form_add(&query, "response_type", "code");
  bt_form_add(&query, "client_id", login->client_id);
  bt_form_add(&query, "redirect_uri", redirect_uri);
  bt_form_add(&query, "code_challenge", bt_buffer_string(&challenge));
  bt_form_add(&query, "code_challenge_method", "S256");
  bt_form_add(&query, "state", state);
  bt_form_add(&query, "scope", login->scope);
  bt_form_add(&query, "resource", login->resource);
  BT_TRY(bt_buffer_check(&challenge));
  BT_TRY(bt_buffer_check(&query));
  const char *base = bt_json_get_text(endpoint, "url");
  return bt_format(out, "%s%c%s", base, strchr(base, '?') ? '&' : '?', query.bytes);
}

bt_status bt_oauth_login_begin(const bt_oauth_account *account, const char *redirect_uri, json_t **out) {
  BT_AUTO(bt_oauth_metadata_free) bt_oauth_metadata metadata = {0};
  BT_AUTO(bt_login_clear) bt_login login = {0};
  BT_AUTO_FREE char *url = NULL;
  json_auto_t *challenge = NULL, *record = NULL;
  char verifier[RANDOM_DIGITS + 1], state[RANDOM_DIGITS + 1];
  BT_TRY(bt_oauth_check_url(account, account->url));
  BT_TRY(draw_challenge(account, &challenge));
  if (bt_oauth_is_unattended(account)) {
    BT_TRY(bt_oauth_obtain(account, challenge, &login));
    BT_TRY(save(account, &login));
    return bt_json_made(json_object(), out);
  }

  if (bt_json_get_text(account->settings, "redirect_uri"))
    redirect_uri = bt_json_get_text(account->settings, "redirect_uri");
  BT_TRY(bt_oauth_discover(account, challenge, &metadata, &login));
  BT_TRY(check_flow(metadata.issuer));
  BT_TRY(set_scope(account, challenge, &metadata, &login));
  BT_TRY(bt_oauth_choose_client(account, &metadata, redirect_uri, &login));
  BT_TRY(bt_random_hex(verifier, sizeof verifier));
  BT_TRY(bt_random_hex(state, sizeof state));
  BT_TRY(make_url(metadata.issuer, &login, redirect_uri, verifier, state, &url));
  BT_TRY(bt_login_encode(&login, &record));
  bool names_itself = bt_json_get_flag(metadata.issuer, "authorization_response_iss_parameter_supported");
  return bt_json_made(json_pack("{so ss ss s{sO ss ss ss sb}}", "url", bt_json_string(bt_span_of(url)),
                                "redirect_uri", redirect_uri, "state", state, "pending", "login", record,
                                "verifier", verifier, "state", state, "redirect_uri", redirect_uri,
                                "names_itself", names_itself),
                      out);
}

/* The state shows that the answer is to our request, and `iss` that it is from the server we asked. */
static bt_status check_answer(const json_t *pending, const bt_login *login, const json_t *answer) {
  const char *issuer = bt_json_get_text(answer, "iss");
  if (!json_equal(json_object_get(answer, "state"), json_object_get(pending, "state")))
    return bt_fail(BT_TOOL, "that address is not the answer to this login");
  if (issuer ? strcmp(issuer, login->issuer) != 0 : bt_json_get_flag(pending, "names_itself"))
    return bt_fail(BT_TOOL, "the answer does not come from %.200s, which was asked", login->issuer);
  if (bt_json_get_text(answer, "error")) return bt_oauth_refusal("the login", answer, 0);
  return bt_json_get_text(answer, "code") ? BT_OK : bt_fail(BT_TOOL, "the answer has no code");
}

bt_status bt_oauth_login_finish(const bt_oauth_account *account, const json_t *pending,
                                const json_t *answer) {
  BT_AUTO(bt_login_clear) bt_login login = {0};
  BT_TRY(bt_login_decode(json_object_get(pending, "login"), &login));
  BT_TRY(check_answer(pending, &login, answer));
  BT_TRY(bt_oauth_redeem_code(account, bt_json_get_text(answer, "code"),
                              bt_json_get_text(pending, "verifier"),
                              bt_json_get_text(pending, "redirect_uri"), &login));
  return save(account, &login);
}

bt_status bt_oauth_logout(const bt_oauth_account *account, json_t **out) {
  BT_AUTO(bt_login_clear) bt_login login = {0};
  BT_AUTO_FD int lock = -1;
  BT_TRY(bt_login_lock(account, bt_deadline_within((bt_deadline){0}, LOCK_WAIT_MS), &lock));
  bool known = bt_succeeded(bt_login_load(account, &login)) && login.access_token;
  BT_TRY(bt_login_remove(account));
  bool revoked = known && login.revocation_endpoint && bt_succeeded(bt_oauth_revoke(account, &login));
  return bt_json_made(json_pack("{sb sb}", "known", known, "revoked", revoked), out);
}
