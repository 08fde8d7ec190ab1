/* Finds the part of a string that JSON spells as it is. The reader and the writer spend most of their time
 * here, so it looks at eight bytes at once. */
#ifndef BT_BASE_JSON_PLAIN_H
#define BT_BASE_JSON_PLAIN_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline bool bt_json_is_space(char byte) {
  return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Printable ASCII, but for the quote and the backslash. */
static inline bool bt_json_is_plain(unsigned char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/* Sets the top bit of the lowest byte of `word` that is not plain, and of none below it. The subtractions
 * borrow, and the addition carries, only from a byte that is not plain anyway. */
static inline uint64_t bt_json_mark_not_plain(uint64_t word) {
  const uint64_t ones = 0x0101010101010101, top_bits = 0x8080808080808080;
  uint64_t past_tilde = word | (word + ones);
  uint64_t below_space = word - ' ' * ones;
  uint64_t quote = (word ^ ('"' * ones)) - ones;
  uint64_t backslash = (word ^ ('\\' * ones)) - ones;
  return (past_tilde | below_space | quote | backslash) & top_bits;
}

/* The first byte from `at` that is not plain, or `end`. */
static inline const char *bt_json_skip_plain(const char *at, const char *end) {
  for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
    memcpy(&word, at, sizeof word);
    uint64_t marks = bt_json_mark_not_plain(le64toh(word));
    if (marks) return at + __builtin_ctzll(marks) / 8;
  }
  while (at < end && bt_json_is_plain((unsigned char)*at)) at++;
  return at;
}
#endif
