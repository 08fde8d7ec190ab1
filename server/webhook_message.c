#include "server/webhook_message.h"

#include "base/system.h"
#include <sodium.h>

#define SECRET_PREFIX "whsec_"

json_t *webhook_slack_message(const waiting_run *waiting) {
  BT_AUTO_BUFFER bt_buffer link = {0};
  for (const char *at = waiting->url; *at; at++) {
    if (*at == '&')
      bt_buffer_text(&link, "&amp;");
    else if (strchr("<>|", *at))
      bt_buffer_format(&link, "%%%02X", *at);
    else
      bt_buffer_char(&link, *at);
  }
  return json_pack("{s:o,s:b}", "text",
                   bt_json_format("A run is waiting for %s%s: <%s|open it>", waiting->approval ? "" : "its ",
                                  waiting->needs, bt_buffer_string(&link)),
                   "unfurl_links", false);
}

json_t *webhook_standard_message(const waiting_run *waiting) {
  return json_pack("{ss s{ss ss ss ss ss?}}", "type", "run.waiting", "data", "run", waiting->run, "url",
                   waiting->url, "user", waiting->user, "needs", waiting->needs, "approval",
                   waiting->approval);
}

bt_status webhook_read_secret(bt_span secret, bt_buffer *out) {
  size_t skipped = strlen(SECRET_PREFIX), length;
  bt_buffer_add(out, secret.bytes, secret.length);
  BT_TRY(bt_buffer_check(out));
  if (!strncmp(secret.bytes, SECRET_PREFIX, skipped)) {
    if (sodium_base642bin((unsigned char *)out->bytes, out->length, secret.bytes + skipped,
                          secret.length - skipped, "\r\n", &length, NULL, sodium_base64_VARIANT_ORIGINAL))
      return bt_fail(BT_CONFIG, "what follows " SECRET_PREFIX " in the secret must be base64");
    bt_buffer_truncate(out, length);
  }
  return out->length ? BT_OK : bt_fail(BT_CONFIG, "the secret is empty");
}

bt_status webhook_headers(bt_span secret, const char *id, const char *body, json_t **out) {
  if (!secret.length) return bt_json_made(json_pack("{ss}", "content-type", "application/json"), out);
  long long now = bt_wall_ms() / 1000;
  BT_AUTO_FREE char *content = NULL;
  BT_TRY(bt_format(&content, "%s.%lld.%s", id, now, body));
  crypto_auth_hmacsha256_state state;
  unsigned char mac[crypto_auth_hmacsha256_BYTES];
  crypto_auth_hmacsha256_init(&state, (unsigned char *)secret.bytes, secret.length);
  crypto_auth_hmacsha256_update(&state, (unsigned char *)content, strlen(content));
  crypto_auth_hmacsha256_final(&state, mac);
  char signature[sodium_base64_ENCODED_LEN(sizeof mac, sodium_base64_VARIANT_ORIGINAL)];
  sodium_bin2base64(signature, sizeof signature, mac, sizeof mac, sodium_base64_VARIANT_ORIGINAL);
  return bt_json_made(json_pack("{sssssoss+}", "content-type", "application/json", "webhook-id", id,
                                "webhook-timestamp", bt_json_format("%lld", now), "webhook-signature", "v1,",
                                signature),
                      out);
}
