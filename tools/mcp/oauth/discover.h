/* Finds who issues a server's tokens (RFC 9728 and RFC 8414). What the MCP server says is untrusted. */
#ifndef BT_TOOLS_MCP_OAUTH_DISCOVER_H
#define BT_TOOLS_MCP_OAUTH_DISCOVER_H

#include "tools/mcp/oauth/store.h"

/* Start from {0}. */
typedef struct {
  json_t *resource; /* the MCP server's metadata; NULL for a server of the 2025-03-26 revision */
  json_t *issuer;   /* the authorisation server's. Every endpoint in it is safe to send a secret to */
} bt_oauth_metadata;

/* Also sets the login's resource, issuer and endpoints. `challenge` may be NULL. Fails with BT_TOOL. */
BT_MUST_CHECK bt_status bt_oauth_discover(const bt_oauth_account *account, const json_t *challenge,
                                          bt_oauth_metadata *out, bt_login *login);
void bt_oauth_metadata_free(bt_oauth_metadata *metadata);

/* Appends the scope to ask for: the settings', or else the challenge's, or else all that the server lists. */
void bt_oauth_choose_scope(const bt_oauth_account *account, const json_t *challenge,
                           const bt_oauth_metadata *metadata, bt_buffer *scope);
/* Fails unless `url` is https, or both it and the server's own are on loopback. */
BT_MUST_CHECK bt_status bt_oauth_check_url(const bt_oauth_account *account, const char *url);
#endif
