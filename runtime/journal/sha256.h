/* SHA-256 for the journal, which hashes every byte that it stores or replays.
 *
 * libsodium's is portable C. Nettle's uses the processor's own instructions and is several times as fast, but
 * loading it takes as long as hashing 64 KB. So a process turns to it after that much, if it is installed. */
#ifndef BT_RUNTIME_JOURNAL_SHA256_H
#define BT_RUNTIME_JOURNAL_SHA256_H

#include "base/buffer.h"

#define BT_SHA256_BYTES 32
#define BT_SHA256_BYTES_BEFORE_NETTLE 65536

/* Of the lines, each followed by a line feed. */
void bt_sha256_of_lines(const bt_span *lines, size_t count, unsigned char out[BT_SHA256_BYTES]);
/* Says that about so many bytes are coming. If that would mean turning to Nettle, it is done at once. */
void bt_sha256_expect(size_t bytes);
#endif
