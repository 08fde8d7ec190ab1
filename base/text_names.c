/* Recognises and matches names. */
#include "base/text.h"

#define NEAREST_MAX_LENGTH 128 /* longer names get no suggestion, which bounds the work */

static const char *const keywords[] = {"and",      "break",  "do",   "else", "elseif", "end",  "false", "for",
                                       "function", "goto",   "if",   "in",   "local",  "nil",  "not",   "or",
                                       "repeat",   "return", "then", "true", "until",  "while"};

bool bt_is_among(bt_span name, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (bt_span_is(name, words[i])) return true;
  return false;
}

bool bt_is_letter(bt_span text) {
  size_t characters = 0;
  for (size_t i = 0; i < text.length && characters < 2; i++) characters += !bt_utf8_continues(text.bytes[i]);
  return characters == 1 && (text.bytes[0] < '0' || text.bytes[0] > '9');
}

bool bt_is_identifier(bt_span name) {
  for (size_t i = 0; i < name.length; i++) {
    char letter = (char)(name.bytes[i] | 0x20);
    bool digit = name.bytes[i] >= '0' && name.bytes[i] <= '9';
    if (!(letter >= 'a' && letter <= 'z') && name.bytes[i] != '_' && !(digit && i)) return false;
  }
  return name.length && !bt_is_among(name, keywords, BT_COUNT(keywords));
}

bool bt_wildcard_match(const char *pattern, const char *text) {
  const char *after_star = NULL, *retry = NULL;
  while (*text) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = text;
    } else if (*pattern == *text) {
      pattern++;
      text++;
    } else if (after_star) {
      pattern = after_star;
      text = ++retry;
    } else {
      return false;
    }
  }
  return pattern[strspn(pattern, "*")] == '\0';
}

static int folded(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; }
static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Insertions, deletions, replacements and swaps of neighbours, with case ignored. */
static size_t edit_distance(bt_span a, bt_span b) {
  size_t rows[3][NEAREST_MAX_LENGTH + 1];
  for (size_t j = 0; j <= b.length; j++) rows[0][j] = j;
  for (size_t i = 1; i <= a.length; i++) {
    size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b.length; j++) {
      size_t replace = above[j - 1] + (folded(a.bytes[i - 1]) != folded(b.bytes[j - 1]));
      row[j] = smaller(replace, smaller(above[j], row[j - 1]) + 1);
      if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] && a.bytes[i - 2] == b.bytes[j - 1])
        row[j] = smaller(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[a.length % 3][b.length];
}

void bt_nearest_offer(bt_nearest *nearest, const char *name) {
  bt_span wanted = bt_span_of(nearest->wanted), offered = bt_span_of(name);
  if (wanted.length > NEAREST_MAX_LENGTH || offered.length > NEAREST_MAX_LENGTH) return;
  size_t distance = edit_distance(wanted, offered);
  bool one_holds_other = smaller(wanted.length, offered.length) >= 3 &&
                         (strstr(name, nearest->wanted) || strstr(nearest->wanted, name));
  if (distance > (wanted.length + 2) / 3 && !one_holds_other) return;
  if (nearest->best && distance >= nearest->distance) return;
  nearest->best = name;
  nearest->distance = distance;
}
