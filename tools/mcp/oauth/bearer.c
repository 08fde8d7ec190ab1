/* The token for each request. It is read anew each time, so a login or a logout takes effect at once. */
#include "tools/mcp/oauth/grants.h"
#include "tools/mcp/oauth/wire.h"

static bt_status ask_for_login(const bt_oauth_account *account, const char *why) {
  return bt_fail(BT_TOOL, "%s: run `bactrian login %s%s%s`", why, account->server,
                 account->user ? " --user " : "", account->user ? account->user : "");
}

static bool is_refusal(bt_status status, const char *code) {
  return bt_failed(status) && status.error->code && strcmp(status.error->code, code) == 0;
}

/* With the lock held. */
static bt_status renew(const bt_oauth_account *account, const json_t *challenge, bt_login *login) {
  bool unattended = bt_oauth_is_unattended(account);
  if (!unattended && !login->refresh_token) return ask_for_login(account, "the login has expired");
  bt_status status =
      unattended ? bt_oauth_obtain(account, challenge, login) : bt_oauth_refresh(account, login);
  if (!unattended && (is_refusal(status, "invalid_grant") || is_refusal(status, "invalid_client"))) {
    bt_status_free(status);
    return ask_for_login(account, "the login has expired or was revoked");
  }
  BT_TRY(status);
  return bt_login_save(account, login);
}

/* Leaves a token other than `spent` in the login. Another thread or process may have got one meanwhile. */
static bt_status replace(const bt_oauth_account *account, const char *spent, const json_t *challenge,
                         bt_deadline deadline, bt_login *login) {
  BT_AUTO_FD int lock = -1;
  BT_TRY(bt_login_lock(account, deadline, &lock));
  BT_TRY(bt_login_load(account, login));
  if (login->access_token && (!spent || strcmp(spent, login->access_token) != 0)) return BT_OK;
  return renew(account, challenge, login);
}

bt_status bt_oauth_token(const bt_oauth_account *account, bt_deadline deadline, char **out) {
  BT_AUTO(bt_login_clear) bt_login login = {0};
  BT_AUTO(bt_login_clear) bt_login renewed = {0};
  BT_TRY(bt_login_load(account, &login));
  bool due = login.access_token && login.renew_ms > 0 && bt_wall_ms() >= login.renew_ms;
  /* If renewing fails, the token may still be good. If it is not, the server says so, and that is reported.
   */
  bool fresh = due && bt_succeeded(replace(account, login.access_token, NULL, deadline, &renewed));
  *out = bt_steal(fresh ? &renewed.access_token : &login.access_token);
  return BT_OK;
}

/* Only a person can grant more, so the demand is kept for their next login. */
static bt_status note_demand(const bt_oauth_account *account, const char *demanded, bt_deadline deadline) {
  BT_AUTO_FD int lock = -1;
  BT_AUTO(bt_login_clear) bt_login login = {0};
  BT_AUTO_BUFFER bt_buffer needed = {.ceiling = BT_OAUTH_MAX_SCOPE};
  BT_AUTO_FREE char *why = NULL;
  BT_TRY(bt_login_lock(account, deadline, &lock));
  BT_TRY(bt_login_load(account, &login));
  bt_scope_add(&needed, login.scope_needed);
  bt_scope_add(&needed, demanded);
  BT_TRY(bt_as_kind(bt_within(bt_buffer_check(&needed), "the scope that the server demands"), BT_TOOL));
  BT_TRY(bt_login_set(&login.scope_needed, needed.bytes));
  if (login.access_token) BT_TRY(bt_login_save(account, &login));
  BT_TRY(bt_format(&why, "the server wants more access than was granted (%.200s)", demanded));
  return ask_for_login(account, why);
}

bt_status bt_oauth_recover(const bt_oauth_account *account, const char *token,
                           const bt_http_response *refusal, bt_deadline deadline) {
  BT_AUTO(bt_login_clear) bt_login login = {0};
  json_auto_t *challenge = NULL;
  BT_TRY(bt_oauth_challenge(bt_http_header(refusal, "www-authenticate"), &challenge));
  bool unattended = bt_oauth_is_unattended(account);
  bool too_narrow = bt_span_is(bt_json_span_at(challenge, "error"), "insufficient_scope");
  if (!token && !unattended) {
    BT_AUTO_FREE char *why = NULL;
    BT_TRY(bt_format(&why, "the server answered HTTP %d, so it needs a credential in `headers`, or a login",
                     refusal->code));
    return ask_for_login(account, why);
  }
  if (too_narrow && !unattended) return note_demand(account, bt_json_text_at(challenge, "scope"), deadline);
  if (refusal->code == 403 && !too_narrow)
    return bt_fail(BT_TOOL, "the server answered HTTP 403: this account may not do that");
  return replace(account, token, challenge, deadline, &login);
}
