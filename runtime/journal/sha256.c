#include "runtime/journal/sha256.h"
#include "base/dynlib.h"
#include <pthread.h>
#include <sodium.h>

/* The interface of libnettle.so.8. It is written out because the library is optional, and because the headers
 * of a later Nettle describe another. Its context takes 112 bytes. */
typedef struct {
  uint64_t room[32];
} nettle_context;
void nettle_sha256_init(nettle_context *context);
void nettle_sha256_update(nettle_context *context, size_t length, const void *bytes);
void nettle_sha256_digest(nettle_context *context, size_t length, unsigned char *digest);

#define NETTLE_SYMBOLS(X) X(nettle_sha256_init) X(nettle_sha256_update) X(nettle_sha256_digest)
BT_DYNLIB(nettle, "libnettle.so.8", NETTLE_SYMBOLS)

static atomic_size_t bytes_hashed;
static bool has_nettle;

static void look_for_nettle(void) { has_nettle = bt_succeeded(nettle_load()); }

void bt_sha256_expect(size_t bytes) {
  if (bytes_hashed + bytes >= BT_SHA256_BYTES_BEFORE_NETTLE) bytes_hashed = BT_SHA256_BYTES_BEFORE_NETTLE;
}

static bool should_use_nettle(const bt_span *lines, size_t count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  for (size_t i = 0; i < count && bytes_hashed < BT_SHA256_BYTES_BEFORE_NETTLE; i++)
    bytes_hashed += lines[i].length;
  if (bytes_hashed < BT_SHA256_BYTES_BEFORE_NETTLE) return false;
  pthread_once(&once, look_for_nettle);
  return has_nettle;
}

static void hash_with_nettle(const bt_span *lines, size_t count, unsigned char *out) {
  nettle_context context;
  nettle.nettle_sha256_init(&context);
  for (size_t i = 0; i < count; i++) {
    if (lines[i].length > 0) nettle.nettle_sha256_update(&context, lines[i].length, lines[i].bytes);
    nettle.nettle_sha256_update(&context, 1, "\n");
  }
  nettle.nettle_sha256_digest(&context, BT_SHA256_BYTES, out);
}

static void hash_with_sodium(const bt_span *lines, size_t count, unsigned char *out) {
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  for (size_t i = 0; i < count; i++) {
    crypto_hash_sha256_update(&state, (const unsigned char *)lines[i].bytes, lines[i].length);
    crypto_hash_sha256_update(&state, (const unsigned char *)"\n", 1);
  }
  crypto_hash_sha256_final(&state, out);
}

void bt_sha256_of_lines(const bt_span *lines, size_t count, unsigned char out[BT_SHA256_BYTES]) {
  if (should_use_nettle(lines, count))
    hash_with_nettle(lines, count, out);
  else
    hash_with_sodium(lines, count, out);
}
