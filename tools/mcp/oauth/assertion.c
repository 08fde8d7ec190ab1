#include "tools/mcp/oauth/assertion.h"

#include "base/dynlib.h"
#include "tools/mcp/oauth/wire.h"
#include <openssl/ec.h>
#include <openssl/pem.h>

/* clang-format off */
#define CRYPTO_SYMBOLS(X)                                                                                    \
  X(BIO_new_mem_buf) X(BIO_free) X(PEM_read_bio_PrivateKey) X(EVP_PKEY_free) X(EVP_PKEY_is_a)                \
  X(EVP_PKEY_get_bits) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_sha256) X(EVP_DigestSignInit)              \
  X(EVP_DigestSign) X(d2i_ECDSA_SIG) X(ECDSA_SIG_get0_r) X(ECDSA_SIG_get0_s) X(ECDSA_SIG_free) X(BN_bn2binpad)
/* clang-format on */
BT_DYNLIB(crypto, "libcrypto.so.3", CRYPTO_SYMBOLS)

#define LIFETIME_SECONDS 300
#define MAX_SIGNATURE 2048 /* bytes, for a 16,384-bit RSA key */
#define P256_BYTES 32

static void free_key(EVP_PKEY **key) {
  if (*key) crypto.EVP_PKEY_free(*key);
}

static EVP_PKEY *read_key(const char *text) {
  BIO *source = crypto.BIO_new_mem_buf(text, -1);
  /* With a passphrase given, OpenSSL does not ask the terminal for one. */
  EVP_PKEY *key = source ? crypto.PEM_read_bio_PrivateKey(source, NULL, NULL, (void *)"") : NULL;
  crypto.BIO_free(source);
  return key;
}

/* Takes `part`. */
static bt_status add_part(bt_buffer *out, json_t *part) {
  json_auto_t *held = part;
  BT_AUTO_FREE char *text = NULL;
  if (!held) return bt_out_of_memory();
  BT_TRY(bt_json_text(held, 0, &text));
  bt_base64url_add(out, text, strlen(text));
  return BT_OK;
}

/* OpenSSL gives the two numbers of an ECDSA signature in DER, and a JWT has them side by side. */
static bool unpack_numbers(unsigned char *signature, size_t *length) {
  const unsigned char *at = signature;
  ECDSA_SIG *numbers = crypto.d2i_ECDSA_SIG(NULL, &at, (long)*length);
  bool unpacked =
      numbers && crypto.BN_bn2binpad(crypto.ECDSA_SIG_get0_r(numbers), signature, P256_BYTES) > 0 &&
      crypto.BN_bn2binpad(crypto.ECDSA_SIG_get0_s(numbers), signature + P256_BYTES, P256_BYTES) > 0;
  crypto.ECDSA_SIG_free(numbers);
  *length = (size_t)2 * P256_BYTES;
  return unpacked;
}

static bt_status add_signature(bt_buffer *out, EVP_PKEY *key, bool elliptic) {
  unsigned char signature[MAX_SIGNATURE];
  size_t length = sizeof signature;
  BT_TRY(bt_buffer_check(out));
  EVP_MD_CTX *signer = crypto.EVP_MD_CTX_new();
  bool made =
      signer && crypto.EVP_DigestSignInit(signer, NULL, crypto.EVP_sha256(), NULL, key) == 1 &&
      crypto.EVP_DigestSign(signer, signature, &length, (unsigned char *)out->bytes, out->length) == 1;
  crypto.EVP_MD_CTX_free(signer);
  if (!made || (elliptic && !unpack_numbers(signature, &length)))
    return bt_fail(BT_TOOL, "OpenSSL could not sign with `private_key`");
  bt_buffer_char(out, '.');
  bt_base64url_add(out, signature, length);
  return bt_buffer_check(out);
}

bt_status bt_oauth_assertion(const char *key_text, const char *key_id, const char *client,
                             const char *audience, bt_buffer *out) {
  char nonce[33];
  BT_TRY(bt_as_kind(crypto_load(), BT_TOOL));
  BT_TRY(bt_random_hex(nonce, sizeof nonce));
  BT_AUTO(free_key) EVP_PKEY *key = read_key(key_text);
  bool elliptic = key && crypto.EVP_PKEY_is_a(key, "EC") && crypto.EVP_PKEY_get_bits(key) == 8 * P256_BYTES;
  if (!elliptic && !(key && crypto.EVP_PKEY_is_a(key, "RSA")))
    return bt_fail(BT_TOOL, "`private_key` must be the PEM text of a P-256 or RSA key, with no passphrase");

  json_int_t now = bt_wall_ms() / 1000;
  BT_TRY(add_part(
      out, json_pack("{ss ss ss*}", "alg", elliptic ? "ES256" : "RS256", "typ", "JWT", "kid", key_id)));
  bt_buffer_char(out, '.');
  BT_TRY(add_part(out, json_pack("{ss ss ss ss sI sI}", "iss", client, "sub", client, "aud", audience, "jti",
                                 nonce, "iat", now, "exp", now + LIFETIME_SECONDS)));
  return add_signature(out, key, elliptic);
}
