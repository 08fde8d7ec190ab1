/* Requests to an authorisation server for tokens. Each puts what it gets in the login, and saves nothing.
 * They fail with BT_TOOL. */
#ifndef BT_TOOLS_MCP_OAUTH_GRANTS_H
#define BT_TOOLS_MCP_OAUTH_GRANTS_H

#include "tools/mcp/oauth/discover.h"

/* Sets the login's client: the one in the settings, or else one that is registered for `redirect_uri`. */
BT_MUST_CHECK bt_status bt_oauth_choose_client(const bt_oauth_account *account,
                                               const bt_oauth_metadata *metadata, const char *redirect_uri,
                                               bt_login *login);

BT_MUST_CHECK bt_status bt_oauth_redeem_code(const bt_oauth_account *account, const char *code,
                                             const char *verifier, const char *redirect_uri, bt_login *login);
BT_MUST_CHECK bt_status bt_oauth_refresh(const bt_oauth_account *account, bt_login *login);
BT_MUST_CHECK bt_status bt_oauth_revoke(const bt_oauth_account *account, const bt_login *login);

/* Whether the settings hold all that a token takes, so that no person signs in. */
bool bt_oauth_is_unattended(const bt_oauth_account *account);
/* For such an account. `challenge` may be NULL once the login has been through discovery. */
BT_MUST_CHECK bt_status bt_oauth_obtain(const bt_oauth_account *account, const json_t *challenge,
                                        bt_login *login);
#endif
