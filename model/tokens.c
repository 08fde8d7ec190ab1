#include "model/tokens.h"

#define SMALLEST_CONTEXT 256 /* a lower count is a placeholder from a server that does not count */
#define CONTEXT_SLACK 8      /* tokens by which a cut prompt may differ from the context's size */
#define ROUND_SLACK 2        /* likewise, above a size that is only round; there are many more of those */

typedef enum { SPACE, LETTER, DIGIT, SIGN, FOREIGN } byte_class;

/* Bytes of one class that a token can be expected to hold at most. Rules of dashes make very long tokens. */
static const size_t longest_token[] = {[LETTER] = 16, [DIGIT] = 4, [SIGN] = 128, [FOREIGN] = 18};

static byte_class class_of(unsigned char byte) {
  if (byte >= 0x80) return FOREIGN;
  if (byte <= ' ') return SPACE;
  if (byte >= '0' && byte <= '9') return DIGIT;
  return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z' ? LETTER : SIGN;
}

/* Tokenizers split text at spaces, and between letters, digits and signs, before they look anything up. So
 * each such run is a token or more, except that one sign may join the word after it, and a word may mix
 * letters from inside and outside ASCII. A tenth is taken off for those that split less. */
int64_t bt_least_tokens(bt_span text) {
  size_t tokens = 0;
  byte_class before = SPACE;
  for (size_t at = 0, end; at < text.length; at = end) {
    byte_class kind = class_of((unsigned char)text.bytes[at]), after = SPACE;
    for (end = at + 1; end < text.length && (after = class_of((unsigned char)text.bytes[end])) == kind;)
      end++;
    bool joins_next = kind == SIGN && end - at == 1 && (after == LETTER || after == FOREIGN);
    bool same_word = (kind == LETTER && before == FOREIGN) || (kind == FOREIGN && before == LETTER);
    if (kind != SPACE && !joins_next) tokens += (end - at - 1) / longest_token[kind] + !same_word;
    before = kind;
  }
  return (int64_t)(tokens - tokens / 10);
}

static bool is_near_a_power_of_two(int64_t count) {
  int64_t power = 1024;
  while (power + CONTEXT_SLACK < count) power *= 2;
  return count >= power - CONTEXT_SLACK;
}

/* People also choose contexts such as 12,288 or 64,000 tokens. */
static bool is_round(int64_t count) {
  return count >= 1000 && (count % 500 <= ROUND_SLACK || count % 1024 <= ROUND_SLACK);
}

bt_prompt_state bt_judge_token_count(int64_t counted, int64_t least) {
  if (counted < SMALLEST_CONTEXT) return BT_PROMPT_WHOLE;
  if (counted < least) return BT_PROMPT_CUT;
  return is_near_a_power_of_two(counted) || is_round(counted) ? BT_PROMPT_SUSPECT : BT_PROMPT_WHOLE;
}
