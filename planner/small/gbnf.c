#include "planner/small/gbnf.h"
#include "base/text.h"

#define MAX_SAID 64 /* words of one kind that a literal may repeat */
#define DIGITS "0123456789"
#define BREAKS " \t\r\n,;()<>\"`"

void bt_gbnf_text(bt_buffer *out, bt_span text) {
  bt_buffer_char(out, '"');
  bt_escape_for_grammar(out, text);
  bt_buffer_char(out, '"');
}

static void or_text(bt_buffer *out, bt_span text) {
  bt_buffer_text(out, " | ");
  bt_gbnf_text(out, text);
}

void bt_gbnf_or_value(bt_buffer *out, const json_t *value) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, value, 0);
  or_text(out, bt_buffer_span(&text));
}

static bool has_any(bt_span word, const char *letters) {
  for (size_t i = 0; i < word.length; i++)
    if (strchr(letters, word.bytes[i])) return true;
  return false;
}

/* Of a phone number such as +44 20 7946 0018 at the start of `text`; 0 if there is none. */
static size_t spaced_number_length(const char *text) {
  size_t length = strchr("+0", *text) ? strspn(text, DIGITS "+ ()-") : 0;
  while (length > 0 && !strchr(DIGITS, text[length - 1])) length--;
  return length;
}

static bt_span without_punctuation(bt_span word) {
  while (word.length > 0 && strchr(".:!?'", word.bytes[word.length - 1])) word.length--;
  while (word.length > 0 && word.bytes[0] == '\'') word = (bt_span){word.bytes + 1, word.length - 1};
  if (word.length > 2 && memcmp(word.bytes + word.length - 2, "'s", 2) == 0) word.length -= 2;
  return word;
}

static bool is_of_digits(bt_said_kind kind) { return kind == BT_SAID_INTEGERS || kind == BT_SAID_DIGITS; }

/* Moves *text past the word. Empty if what it passed is no word of that kind. */
static bt_span next_word(const char **text, bt_said_kind kind) {
  bool is_digits = is_of_digits(kind);
  const char *start = *text + (is_digits ? strcspn(*text, DIGITS) : strspn(*text, BREAKS));
  bt_span word = {start, is_digits ? strspn(start, DIGITS) : strcspn(start, BREAKS)};
  if (!is_digits && spaced_number_length(start) > word.length) word.length = spaced_number_length(start);
  *text = start + word.length;
  word = without_punctuation(word);
  if (kind == BT_SAID_IDS && has_any(word, "@")) return bt_span_of("");
  const char *signs = kind == BT_SAID_ADDRESSES ? "@" : DIGITS "@#/._-";
  return has_any(word, signs) ? word : bt_span_of("");
}

void bt_gbnf_or_said(bt_buffer *out, const char *said, bt_said_kind kind) {
  for (int written = 0; written < MAX_SAID && *said;) {
    bt_span word = next_word(&said, kind);
    if (word.length == 0) continue;
    written++;
    json_auto_t *quoted = is_of_digits(kind) ? NULL : bt_json_string(word);
    if (quoted)
      bt_gbnf_or_value(out, quoted);
    else
      or_text(out, word);
  }
}
