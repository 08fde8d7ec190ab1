/* OAuth for remote MCP servers: signing a user in, and keeping their access token fresh.
 *
 * Invariants: a token is kept for one user and one server's URL, and is sent to that URL alone. It is stored
 * in a folder that every sandbox hides, and it is in no message and no journal. */
#ifndef BT_TOOLS_MCP_OAUTH_OAUTH_H
#define BT_TOOLS_MCP_OAUTH_OAUTH_H

#include "base/http.h"

/* One user at one server. Everything is borrowed. */
typedef struct {
  const char *folder;     /* where logins are kept */
  const char *server;     /* its name in the configuration, for messages */
  const char *url, *user; /* `user` may be NULL */
  const char *proxy;      /* as in bt_http_request */
  const json_t *headers;  /* the server's, as configured; or NULL */
  const json_t *settings; /* the server's `oauth`, or NULL */
} bt_oauth_account;

/* Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_oauth_check_settings(const json_t *settings);

/* Whether the headers carry a credential of their own, which takes the place of any login. */
bool bt_oauth_is_overridden(const bt_oauth_account *account);

/* ---- For each request. Any thread or process may call these. They fail with BT_TOOL. ---- */

/* The access token, renewed first if it is about to expire. *out is NULL where there is none. */
BT_MUST_CHECK bt_status bt_oauth_token(const bt_oauth_account *account, bt_deadline deadline, char **out);
/* Deals with a 401 or 403 that answered `token`, which may be NULL. Succeeds if there is another token to
 * try, and otherwise fails, saying what a person can do. */
BT_MUST_CHECK bt_status bt_oauth_recover(const bt_oauth_account *account, const char *token,
                                         const bt_http_response *refusal, bt_deadline deadline);

/* ---- For `bactrian login` ---- */

/* Finds the authorisation server and registers with it. Gives
 *   {"url": for the person's browser, "redirect_uri": where it will come back, "state", "pending"}
 * The settings' redirect_uri takes the place of the one suggested. An account that needs no person is signed
 * in at once, and gives {}. */
BT_MUST_CHECK bt_status bt_oauth_login_begin(const bt_oauth_account *account, const char *redirect_uri,
                                             json_t **out);
/* `answer` has the parameters with which the browser came back. */
BT_MUST_CHECK bt_status bt_oauth_login_finish(const bt_oauth_account *account, const json_t *pending,
                                              const json_t *answer);
/* Forgets the login, and asks the authorisation server to revoke it. Gives {"known", "revoked"}. */
BT_MUST_CHECK bt_status bt_oauth_logout(const bt_oauth_account *account, json_t **out);
#endif
