/* A server's `oauth` table. */
#include "tools/mcp/oauth/oauth.h"
#include <strings.h>

static const bt_key keys[] = {{"client_id", BT_IS_TEXT},
                              {"client_secret", BT_IS_TEXT},
                              {"client_metadata_url", BT_IS_TEXT},
                              {"private_key", BT_IS_TEXT},
                              {"key_id", BT_IS_TEXT},
                              {"issuer", BT_IS_TEXT},
                              {"scopes", BT_IS_TEXTS},
                              {"redirect_uri", BT_IS_TEXT},
                              {"grant", BT_IS_TEXT},
                              {"identity", BT_IS_OBJECT},
                              {0}};
static const bt_key identity_keys[] = {{"token_endpoint", BT_IS_TEXT | BT_IS_REQUIRED},
                                       {"client_id", BT_IS_TEXT | BT_IS_REQUIRED},
                                       {"client_secret", BT_IS_TEXT},
                                       {"id_token", BT_IS_TEXT | BT_IS_REQUIRED},
                                       {0}};

bool bt_oauth_is_overridden(const bt_oauth_account *account) {
  for (bt_walk header = {.of = account->headers}; bt_walk_next(&header);)
    if (header.key.bytes && strcasecmp(header.key.bytes, "Authorization") == 0) return true;
  return false;
}

bt_status bt_oauth_check_settings(const json_t *settings) {
  static const char *const of_a_client[] = {"client_secret", "private_key", "grant", "identity"};
  const json_t *grant = json_object_get(settings, "grant"), *identity = json_object_get(settings, "identity");
  BT_TRY(bt_json_check_keys(settings, keys, BT_CONFIG));
  if (identity) BT_TRY(bt_within(bt_json_check_keys(identity, identity_keys, BT_CONFIG), "identity"));
  if (grant && !bt_span_is(bt_json_span(grant), "client_credentials"))
    return bt_at_key(bt_fail(BT_CONFIG, "`grant` can only be \"client_credentials\""), "grant");
  for (size_t index = 0; index < BT_COUNT(of_a_client); index++)
    if (json_object_get(settings, of_a_client[index]) && !bt_json_get_text(settings, "client_id"))
      return bt_at_key(bt_fail(BT_CONFIG, "`%s` needs a `client_id`", of_a_client[index]),
                       of_a_client[index]);
  return BT_OK;
}
