#include "server/planning/words.h"
#include "base/list.h"
#include "base/text.h"
#include <ctype.h>

#define ADDRESS_LETTERS 4 /* what an address counts for */
#define IDEOGRAPH_LETTERS 2
#define MAX_URL_BYTES 400 /* past these, it is read as the words in it */
#define MAX_ADDRESS_BYTES 100
#define MAX_NUMBER_GROUPS 9 /* as in the longest IBAN */
#define IBAN_GROUP 4
#define MAX_REFERENCE_BYTES 8 /* of a name such as quot in &quot; */

void word_row_clear(word_row *row) { free(row->words); }

uint64_t words_extend(uint64_t hash, uint64_t next) {
  hash = (hash ^ next) * 0x9E3779B97F4A7C15u;
  return hash ^ (hash >> 29);
}

/* ---- Undoing escapes ---- */

static bool is_one_of(uint32_t character, const char *set) {
  return character && character < 0x80 && strchr(set, (int)character);
}

/* Scripts that put no space between words: Thai to Myanmar, Khmer, and Chinese and Japanese. */
static bool is_ideograph(uint32_t character) {
  return (character >= 0xE00 && character <= 0x109F) || (character >= 0x1780 && character <= 0x17FF) ||
         (character >= 0x3040 && character <= 0x9FFF);
}

/* Punctuation, symbols and emoji beyond ASCII, and the halves in which JSON escapes the last. */
static bool is_symbol(uint32_t character) {
  return (character >= 0x80 && character <= 0xBF) || (character >= 0x2000 && character <= 0x303F) ||
         (character >= 0xD800 && character <= 0xDFFF) || (character >= 0xFE00 && character <= 0xFF0F) ||
         character > 0xFFFF;
}

static size_t read_hex(bt_span text, size_t digits, uint32_t *out) {
  char hex[9] = {0};
  for (size_t i = 0; i < digits; i++) {
    if (1 + i >= text.length || !isxdigit((unsigned char)text.bytes[1 + i])) return 0;
    hex[i] = text.bytes[1 + i];
  }
  *out = (uint32_t)strtoul(hex, NULL, 16);
  return 1 + digits;
}

/* Text that was escaped twice has more backslashes. */
static size_t read_escape(bt_span text, uint32_t *out) {
  size_t slashes = 0;
  while (slashes < text.length && text.bytes[slashes] == '\\') slashes++;
  bt_span rest = {text.bytes + slashes, text.length - slashes};
  char letter = rest.length ? rest.bytes[0] : '\0';
  if (letter == 'x') return slashes + read_hex(rest, 2, out);
  if (letter == 'u') return slashes + read_hex(rest, 4, out);
  if (letter == 'U') return slashes + read_hex(rest, 8, out);
  return slashes + is_one_of((unsigned char)letter, "nrt");
}

static size_t length_of_reference(bt_span text) {
  size_t end = 1;
  while (end < text.length && end <= MAX_REFERENCE_BYTES &&
         (isalnum((unsigned char)text.bytes[end]) || text.bytes[end] == '#'))
    end++;
  return end > 1 && end < text.length && text.bytes[end] == ';' ? end + 1 : 0;
}

/* Gives the bytes that the first character takes. */
static size_t read_character(bt_span text, uint32_t *out) {
  *out = ' ';
  if (text.bytes[0] == '\\') return read_escape(text, out);
  if (text.bytes[0] == '&' && length_of_reference(text)) return length_of_reference(text);
  bool is_defanged = text.length >= 3 && (!memcmp(text.bytes, "[.]", 3) || !memcmp(text.bytes, "[:]", 3));
  if (is_defanged) {
    *out = (unsigned char)text.bytes[1];
    return 3;
  }
  size_t length = bt_utf8_decode(text, out);
  return length ? length : 1;
}

/* Writes the text in lower case, with a space wherever an address could not go on. */
static void normalise(bt_span text, bt_buffer *out) {
  for (size_t at = 0; at < text.length;) {
    uint32_t character;
    at += read_character((bt_span){text.bytes + at, text.length - at}, &character);
    bool stands_alone = is_ideograph(character);
    if (character <= ' ' || is_symbol(character) || is_one_of(character, "\"'`,;{}[]()<>|\\"))
      character = ' ';
    if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
    if (stands_alone) bt_buffer_char(out, ' ');
    bt_utf8_encode(out, character);
    if (stands_alone) bt_buffer_char(out, ' ');
  }
}

/* ---- Splitting ---- */

static bool is_in_word(char byte) { return (byte & 0x80) || isalnum((unsigned char)byte); }

static size_t count_digits(bt_span token) {
  size_t digits = 0;
  for (size_t i = 0; i < token.length; i++) digits += isdigit((unsigned char)token.bytes[i]) != 0;
  return digits;
}

static bool is_address(bt_span token) {
  if (memmem(token.bytes, token.length, "://", 3)) return token.length <= MAX_URL_BYTES;
  if (token.length > MAX_ADDRESS_BYTES) return false;
  for (size_t i = 0; i + 1 < token.length; i++)
    if (is_one_of((unsigned char)token.bytes[i], "@/.") && is_in_word(token.bytes[i + 1])) return true;
  return count_digits(token) > 0;
}

static uint64_t hash_letters(uint64_t hash, bt_span text) {
  for (size_t i = 0; i < text.length; i++)
    if (is_in_word(text.bytes[i])) hash = words_extend(hash, (unsigned char)text.bytes[i]);
  return hash;
}

static unsigned count_letters(bt_span text) {
  uint32_t first;
  if (bt_utf8_decode(text, &first) && is_ideograph(first)) return IDEOGRAPH_LETTERS;
  unsigned letters = 0;
  for (size_t i = 0; i < text.length; i++) letters += !bt_utf8_continues(text.bytes[i]);
  return letters;
}

static bt_status add_word(word_row *row, word added) {
  BT_TRY(BT_MAKE_ROOM(row->words, row->count));
  row->words[row->count++] = added;
  return BT_OK;
}

static bt_status add_words(bt_span token, uint64_t seed, word_row *row) {
  for (size_t at = 0; at < token.length; at++) {
    bt_span letters = {token.bytes + at, 0};
    for (; at < token.length && is_in_word(token.bytes[at]); at++) letters.length++;
    if (letters.length) BT_TRY(add_word(row, (word){hash_letters(seed, letters), count_letters(letters)}));
  }
  return BT_OK;
}

bt_status words_read(bt_span text, uint64_t seed, word_row *out) {
  BT_AUTO_BUFFER bt_buffer plain = {0};
  normalise(text, &plain);
  BT_TRY(bt_buffer_check(&plain));
  bool follows_country = false;
  size_t groups = 0; /* in the number that the row ends with */
  for (const char *at = bt_buffer_string(&plain); *(at += strspn(at, " "));) {
    bt_span token = {at, strcspn(at, " ")};
    at += token.length;
    bool is_number = token.length <= MAX_ADDRESS_BYTES && 2 * count_digits(token) >= token.length;
    is_number |= groups == 1 && follows_country && token.length == IBAN_GROUP; /* the bank, as in GB29 NWBK */
    follows_country = token.length == IBAN_GROUP && count_digits((bt_span){token.bytes, 2}) == 0;
    groups = is_number ? groups % MAX_NUMBER_GROUPS + 1 : 0;
    if (groups > 1)
      out->words[out->count - 1].hash = hash_letters(out->words[out->count - 1].hash, token);
    else if (is_address(token))
      BT_TRY(add_word(out, (word){hash_letters(seed, token), ADDRESS_LETTERS}));
    else
      BT_TRY(add_words(token, seed, out));
  }
  return BT_OK;
}
