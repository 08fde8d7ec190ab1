#include "tools/mcp/oauth/grants.h"

#include "base/media.h"
#include "tools/mcp/oauth/assertion.h"
#include "tools/mcp/oauth/wire.h"

#define RENEW_EARLY_MS 60000 /* before a token expires, or half its life if that is less */
#define LONGEST_LIFE_SECONDS 1e9
#define TOKEN_TYPE "urn:ietf:params:oauth:token-type:"

#define BASIC "client_secret_basic"
#define POST "client_secret_post"
#define SIGNED "private_key_jwt"
#define PUBLIC "none"

/* ---- The client ---- */

static const char *method_for(const json_t *issuer, bool has_secret) {
  const json_t *offered = json_object_get(issuer, "token_endpoint_auth_methods_supported");
  if (!has_secret) return PUBLIC;
  if (json_array_size(offered) == 0 || bt_json_has_text(offered, BASIC)) return BASIC;
  return bt_json_has_text(offered, PUBLIC) && !bt_json_has_text(offered, POST) ? PUBLIC : POST;
}

static bt_status register_client(const bt_oauth_account *account, const json_t *issuer,
                                 const char *redirect_uri, bt_login *login) {
  BT_AUTO(bt_oauth_answer_free) bt_oauth_answer answer = {0};
  BT_AUTO_FREE char *body = NULL;
  const json_t *offered = json_object_get(issuer, "token_endpoint_auth_methods_supported");
  bool may_be_public = json_array_size(offered) == 0 || bt_json_has_text(offered, PUBLIC);
  json_auto_t *headers = json_pack("{ss}", "Content-Type", "application/json");
  json_auto_t *client = json_pack(
      "{ss ss s[s] s[ss] s[s] ss ss*}", "client_name", "Bactrian", "application_type", "native",
      "redirect_uris", redirect_uri, "grant_types", "authorization_code", "refresh_token", "response_types",
      "code", "token_endpoint_auth_method", method_for(issuer, !may_be_public), "scope", login->scope);
  if (!headers || !client) return bt_out_of_memory();
  BT_TRY(bt_json_text(client, 0, &body));
  BT_TRY(bt_oauth_send(account, bt_json_get_text(issuer, "registration_endpoint"), headers, bt_span_of(body),
                       &answer));
  if (answer.code / 100 != 2 || !bt_json_get_text(answer.body, "client_id"))
    return bt_within(bt_oauth_refusal("the registration", answer.body, answer.code),
                     "register a client yourself, and give its `client_id` in `oauth`");

  const char *secret = bt_json_get_text(answer.body, "client_secret");
  const char *method = bt_json_get_text(answer.body, "token_endpoint_auth_method");
  BT_TRY(bt_login_set(&login->client_id, bt_json_get_text(answer.body, "client_id")));
  BT_TRY(bt_login_set(&login->client_secret, secret));
  return bt_login_set(&login->client_method, method ? method : method_for(issuer, secret != NULL));
}

bt_status bt_oauth_choose_client(const bt_oauth_account *account, const bt_oauth_metadata *metadata,
                                 const char *redirect_uri, bt_login *login) {
  const json_t *settings = account->settings;
  const char *id = bt_json_get_text(settings, "client_id");
  if (!id && bt_json_get_flag(metadata->issuer, "client_id_metadata_document_supported"))
    id = bt_json_get_text(settings, "client_metadata_url");
  if (!id && !bt_json_get_text(metadata->issuer, "registration_endpoint"))
    return bt_fail(BT_TOOL,
                   "%.200s does not let clients register themselves: register one there, and give "
                   "its `client_id` in `oauth`",
                   login->issuer);
  if (!id) return register_client(account, metadata->issuer, redirect_uri, login);
  BT_TRY(bt_login_set(&login->client_id, id));
  if (json_object_get(settings, "private_key")) return bt_login_set(&login->client_method, SIGNED);
  return bt_login_set(&login->client_method,
                      method_for(metadata->issuer, json_object_get(settings, "client_secret") != NULL));
}

static bt_status add_basic(json_t *headers, const char *id, const char *secret) {
  BT_AUTO_BUFFER bt_buffer pair = {0};
  bt_form_escape(&pair, id);
  bt_buffer_char(&pair, ':');
  bt_form_escape(&pair, secret);
  BT_TRY(bt_buffer_check(&pair));
  json_auto_t *encoded = bt_base64_string(bt_buffer_span(&pair));
  if (!encoded) return bt_out_of_memory();
  return bt_json_set(headers, "Authorization", bt_json_format("Basic %s", json_string_value(encoded)));
}

/* `settings` has the client's secret or key, unless the login has. */
static bt_status prove_client(const json_t *settings, const bt_login *login, json_t *headers,
                              bt_buffer *form) {
  const char *secret =
      login->client_secret ? login->client_secret : bt_json_get_text(settings, "client_secret");
  const char *key = bt_json_get_text(settings, "private_key");
  if (!login->client_id || !login->client_method) return bt_fail(BT_TOOL, "the login names no client");
  if (secret && strcmp(login->client_method, BASIC) == 0) return add_basic(headers, login->client_id, secret);
  bt_form_add(form, "client_id", login->client_id);
  if (strcmp(login->client_method, POST) == 0) bt_form_add(form, "client_secret", secret);
  if (!key || strcmp(login->client_method, SIGNED) != 0) return BT_OK;

  BT_AUTO_BUFFER bt_buffer assertion = {0};
  BT_TRY(bt_oauth_assertion(key, bt_json_get_text(settings, "key_id"), login->client_id, login->issuer,
                            &assertion));
  bt_form_add(form, "client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
  bt_form_add(form, "client_assertion", bt_buffer_string(&assertion));
  return BT_OK;
}

/* ---- Tokens ---- */

static bt_status post_form(const bt_oauth_account *account, const bt_login *login, const char *url,
                           bt_buffer *form, bt_oauth_answer *out) {
  json_auto_t *headers = json_pack("{ss}", "Content-Type", "application/x-www-form-urlencoded");
  if (!headers) return bt_out_of_memory();
  if (!url) return bt_fail(BT_TOOL, "the login names no endpoint");
  BT_TRY(prove_client(account->settings, login, headers, form));
  BT_TRY(bt_buffer_check(form));
  return bt_oauth_send(account, url, headers, bt_buffer_span(form), out);
}

static int64_t renewal_time(const json_t *expires_in) {
  double seconds = json_is_string(expires_in) ? (double)strtol(json_string_value(expires_in), NULL, 10)
                                              : json_number_value(expires_in);
  if (seconds <= 0 || seconds > LONGEST_LIFE_SECONDS) return 0;
  int64_t life = (int64_t)(seconds * 1000);
  return bt_wall_ms() + life - (life / 2 < RENEW_EARLY_MS ? life / 2 : RENEW_EARLY_MS);
}

static bt_status request_token(const bt_oauth_account *account, bt_buffer *form, bt_login *login) {
  BT_AUTO(bt_oauth_answer_free) bt_oauth_answer answer = {0};
  bt_form_add(form, "resource", login->resource);
  BT_TRY(post_form(account, login, login->token_endpoint, form, &answer));
  const char *access = bt_json_get_text(answer.body, "access_token");
  const char *refresh = bt_json_get_text(answer.body, "refresh_token");
  if (answer.code != 200 || !access || !*access)
    return bt_oauth_refusal("the request for a token", answer.body, answer.code);
  login->renew_ms = renewal_time(json_object_get(answer.body, "expires_in"));
  if (refresh) BT_TRY(bt_login_set(&login->refresh_token, refresh));
  return bt_login_set(&login->access_token, access);
}

bt_status bt_oauth_redeem_code(const bt_oauth_account *account, const char *code, const char *verifier,
                               const char *redirect_uri, bt_login *login) {
  BT_AUTO_BUFFER bt_buffer form = {0};
  bt_form_add(&form, "grant_type", "authorization_code");
  bt_form_add(&form, "code", code);
  bt_form_add(&form, "code_verifier", verifier);
  bt_form_add(&form, "redirect_uri", redirect_uri);
  return request_token(account, &form, login);
}

bt_status bt_oauth_refresh(const bt_oauth_account *account, bt_login *login) {
  BT_AUTO_BUFFER bt_buffer form = {0};
  bt_form_add(&form, "grant_type", "refresh_token");
  bt_form_add(&form, "refresh_token", login->refresh_token);
  return request_token(account, &form, login);
}

bt_status bt_oauth_revoke(const bt_oauth_account *account, const bt_login *login) {
  BT_AUTO(bt_oauth_answer_free) bt_oauth_answer answer = {0};
  BT_AUTO_BUFFER bt_buffer form = {0};
  bt_form_add(&form, "token", login->refresh_token ? login->refresh_token : login->access_token);
  BT_TRY(post_form(account, login, login->revocation_endpoint, &form, &answer));
  return answer.code == 200 ? BT_OK : bt_oauth_refusal("the revocation", answer.body, answer.code);
}

/* ---- With no person ---- */

bool bt_oauth_is_unattended(const bt_oauth_account *account) {
  return json_object_get(account->settings, "identity") ||
         bt_span_is(bt_json_span_at(account->settings, "grant"), "client_credentials");
}

/* A company's identity provider turns the user's ID token into a grant for this server (RFC 8693). */
static bt_status add_identity_grant(const bt_oauth_account *account, const bt_login *login, bt_buffer *form) {
  const json_t *identity = json_object_get(account->settings, "identity");
  BT_AUTO(bt_login_clear) bt_login provider = {0};
  BT_AUTO_BUFFER bt_buffer exchange = {0};
  BT_TRY(bt_oauth_check_url(account, bt_json_text_at(identity, "token_endpoint")));
  BT_TRY(bt_login_set(&provider.token_endpoint, bt_json_get_text(identity, "token_endpoint")));
  BT_TRY(bt_login_set(&provider.client_id, bt_json_get_text(identity, "client_id")));
  BT_TRY(bt_login_set(&provider.client_method, POST));
  BT_TRY(bt_login_set(&provider.resource, login->resource));
  bt_form_add(&exchange, "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange");
  bt_form_add(&exchange, "requested_token_type", TOKEN_TYPE "id-jag");
  bt_form_add(&exchange, "subject_token_type", TOKEN_TYPE "id_token");
  bt_form_add(&exchange, "subject_token", bt_json_get_text(identity, "id_token"));
  bt_form_add(&exchange, "audience", login->issuer);
  bt_form_add(&exchange, "scope", login->scope);
  bt_oauth_account at_provider = {.settings = identity, .proxy = account->proxy};
  BT_TRY(bt_within(request_token(&at_provider, &exchange, &provider), "the identity provider"));
  bt_form_add(form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
  bt_form_add(form, "assertion", provider.access_token);
  return BT_OK;
}

bt_status bt_oauth_obtain(const bt_oauth_account *account, const json_t *challenge, bt_login *login) {
  BT_AUTO(bt_oauth_metadata_free) bt_oauth_metadata metadata = {0};
  BT_AUTO_BUFFER bt_buffer scope = {0};
  BT_AUTO_BUFFER bt_buffer form = {0};
  if (challenge) {
    BT_TRY(bt_oauth_discover(account, challenge, &metadata, login));
    BT_TRY(bt_oauth_choose_client(account, &metadata, NULL, login));
    if (!json_object_get(account->settings, "scopes")) bt_scope_add(&scope, login->scope);
    bt_oauth_choose_scope(account, challenge, &metadata, &scope);
    BT_TRY(bt_buffer_check(&scope));
    BT_TRY(bt_login_set(&login->scope, scope.bytes));
  }
  if (json_object_get(account->settings, "identity"))
    BT_TRY(add_identity_grant(account, login, &form));
  else
    bt_form_add(&form, "grant_type", "client_credentials");
  bt_form_add(&form, "scope", login->scope);
  return request_token(account, &form, login);
}
