/* Logins, as they are kept: one JSON file, for its owner alone, for each user and server. */
#ifndef BT_TOOLS_MCP_OAUTH_STORE_H
#define BT_TOOLS_MCP_OAUTH_STORE_H

#include "tools/mcp/oauth/oauth.h"

/* Start from {0}. Any string may be NULL. */
typedef struct {
  char *resource; /* what the tokens are for */
  char *issuer, *token_endpoint, *revocation_endpoint;
  char *client_id, *client_secret; /* the secret only if it came from registering */
  char *client_method;             /* how the client proves itself at the token endpoint */
  char *access_token, *refresh_token;
  char *scope;        /* what was asked for */
  char *scope_needed; /* what the server has since demanded, for the next login to ask for */
  int64_t renew_ms;   /* on the wall clock; 0 if the token is not known to expire */
} bt_login;

void bt_login_clear(bt_login *login);
/* Replaces one of its strings with a copy of `text`, which may be NULL. */
BT_MUST_CHECK bt_status bt_login_set(char **field, const char *text);
BT_MUST_CHECK bt_status bt_login_encode(const bt_login *login, json_t **out);
BT_MUST_CHECK bt_status bt_login_decode(const json_t *record, bt_login *out);

/* Leaves *out empty if there is none. */
BT_MUST_CHECK bt_status bt_login_load(const bt_oauth_account *account, bt_login *out);
/* Keeps other threads and processes from changing the login until *fd is closed. A refresh token may be good
 * for one use only, so two must never renew at once. */
BT_MUST_CHECK bt_status bt_login_lock(const bt_oauth_account *account, bt_deadline deadline, int *fd);
/* These need the lock. */
BT_MUST_CHECK bt_status bt_login_save(const bt_oauth_account *account, const bt_login *login);
BT_MUST_CHECK bt_status bt_login_remove(const bt_oauth_account *account);
#endif
