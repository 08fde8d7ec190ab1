#include "sandbox/proxy/keystore.h"

#include <sodium.h>
#include <stdio.h>

#define MAGIC 0xfeedfeed
enum { VERSION = 2, TRUSTED_CERTIFICATE = 2, CHECKSUM_BYTES = 20 };

static void add_number(bt_buffer *out, uint64_t number, int bytes) {
  while (bytes-- > 0) bt_buffer_char(out, (char)(number >> 8 * bytes));
}

static void add_text(bt_buffer *out, const char *text) {
  add_number(out, strlen(text), 2);
  bt_buffer_text(out, text);
}

/* entry = tag alias time type length certificate. False if `base64` is not that. */
static bool add_entry(bt_buffer *out, size_t number, bt_span base64) {
  BT_AUTO_FREE uint8_t *certificate = malloc(base64.length + 1);
  size_t length;
  if (!certificate || sodium_base642bin(certificate, base64.length, base64.bytes, base64.length, "\r\n ",
                                        &length, NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
    return false;
  char alias[24];
  snprintf(alias, sizeof alias, "%zu", number);
  add_number(out, TRUSTED_CERTIFICATE, 4);
  add_text(out, alias);
  add_number(out, 0, 8);
  add_text(out, "X.509");
  add_number(out, length, 4);
  bt_buffer_add(out, certificate, length);
  return true;
}

bt_status bt_keystore_write(const char *pem, bt_buffer *out) {
  static const char opening[] = "-----BEGIN CERTIFICATE-----";
  BT_AUTO_BUFFER bt_buffer entries = {0};
  size_t count = 0;
  while ((pem = strstr(pem, opening))) {
    pem += strlen(opening);
    count += add_entry(&entries, count, (bt_span){pem, strcspn(pem, "-")});
  }
  BT_TRY(bt_buffer_check(&entries));
  add_number(out, MAGIC, 4);
  add_number(out, VERSION, 4);
  add_number(out, count, 4);
  bt_buffer_add(out, entries.bytes, entries.length);
  /* Java checks the sum only when it is given a password, and a trust store needs none. */
  bt_buffer_add(out, (char[CHECKSUM_BYTES]){0}, CHECKSUM_BYTES);
  return bt_buffer_check(out);
}
