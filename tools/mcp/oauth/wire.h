/* The encodings and requests that OAuth is made of. */
#ifndef BT_TOOLS_MCP_OAUTH_WIRE_H
#define BT_TOOLS_MCP_OAUTH_WIRE_H

#include "tools/mcp/oauth/oauth.h"

#define BT_OAUTH_REQUEST_MS 30000
#define BT_OAUTH_MAX_BODY ((size_t)1 << 20)
#define BT_OAUTH_MAX_SCOPE 16384 /* bytes */

/* Appends NAME=VALUE to a form or a query. A NULL or empty value adds nothing. */
void bt_form_add(bt_buffer *form, const char *name, const char *value);
void bt_form_escape(bt_buffer *out, const char *text);
/* Appends base64 in the alphabet for URLs, with no padding. */
void bt_base64url_add(bt_buffer *out, const void *bytes, size_t length);
/* Adds the words of `more`, which may be NULL, that the scope lacks. */
void bt_scope_add(bt_buffer *scope, const char *more);

/* The parameters of the Bearer challenge in a WWW-Authenticate header, by lower-case name. `header` may be
 * NULL. */
BT_MUST_CHECK bt_status bt_oauth_challenge(const char *header, json_t **out);

/* Sends a request, and gives the status, and the body if it is a JSON object. Fails with BT_TOOL. It runs to
 * its end even if a run is cancelled, since the answer may hold the only copy of a new refresh token. */
typedef struct {
  int code;
  json_t *body;   /* or NULL */
  char *location; /* or NULL */
} bt_oauth_answer;
BT_MUST_CHECK bt_status bt_oauth_send(const bt_oauth_account *account, const char *url, const json_t *headers,
                                      bt_span body, bt_oauth_answer *out);
void bt_oauth_answer_free(bt_oauth_answer *answer);
/* The failure that an OAuth error object stands for. Its code is the object's `error`. */
BT_MUST_CHECK bt_status bt_oauth_refusal(const char *what, const json_t *error, int code);
#endif
