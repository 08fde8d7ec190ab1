/* Text: UTF-8, numbers that do not depend on the locale, safe display, and name matching. */
#ifndef BT_BASE_TEXT_H
#define BT_BASE_TEXT_H

#include "base/buffer.h"
#include <locale.h>
#include <stdint.h>

#define BT_REPLACEMENT_CHARACTER "\xEF\xBF\xBD" /* U+FFFD */
#define BT_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Whether `byte` comes after the first of a character's bytes. */
static inline bool bt_utf8_continues(char byte) { return (byte & 0xC0) == 0x80; }
/* The length of the valid sequence that starts `text`, with its code point; 0 if there is none. */
size_t bt_utf8_decode(bt_span text, uint32_t *code_point);
void bt_utf8_encode(bt_buffer *out, uint32_t code_point);
bool bt_utf8_valid(bt_span text);
/* Appends `text` with each invalid byte replaced by U+FFFD. */
void bt_utf8_mend(bt_buffer *out, bt_span text);
/* `text` without a leading byte-order mark. */
bt_span bt_without_bom(bt_span text);

/* The length of the longest start of `text` that has at most `most` bytes, and only whole characters. */
size_t bt_utf8_length_within(bt_span text, size_t most);
/* Appends `text`. If it is longer than `longest` bytes, only the words that fit are given, and then "...". */
void bt_shorten(bt_buffer *out, bt_span text, size_t longest);

/* The line that has byte `at` of `text`, or that ends with it, without its line feed. */
bt_span bt_line_around(bt_span text, size_t at);

/* Whether it is a control, direction or invisible character. */
bool bt_is_unseen(uint32_t code_point);
/* Appends `text` with control, direction and invisible characters written as visible escapes.
 * With `keep_lines`, line feeds and tabs stay as they are. */
void bt_escape(bt_buffer *out, bt_span text, bool keep_lines);

/* Appends `text` as it is written inside a string of a grammar in llama.cpp's GBNF. */
void bt_escape_for_grammar(bt_buffer *out, bt_span text);

typedef struct {
  char text[24];
} bt_digits;
/* `number` in decimal, which lasts as long as `room`. printf takes several times as long. */
bt_span bt_decimal(bt_digits *room, int64_t number);

/* Gives what comes before the first `end`, and leaves what follows that. If there is none, gives all. */
bt_span bt_take_until(bt_span *text, const char *end);

/* The C locale, for uselocale and the _l functions. */
locale_t bt_c_locale(void);
/* Appends the shortest text that reads back as the finite `number`. It always has a point or an exponent. */
void bt_number_write(bt_buffer *out, double number);

bool bt_is_among(bt_span name, const char *const *words, size_t count);
/* Whether it is one character, and no digit: ids are often as short as a digit. */
bool bt_is_letter(bt_span text);
/* Whether Lua can write `name` as one word. */
bool bt_is_identifier(bt_span name);
/* Whether `text` matches `pattern`, in which * stands for any run of characters. */
bool bt_wildcard_match(const char *pattern, const char *text);

/* Finds the known name nearest to a mistyped one: set `wanted`, offer each name, then read `best`,
 * which is NULL when none is near. */
typedef struct {
  const char *wanted, *best;
  size_t distance;
} bt_nearest;
void bt_nearest_offer(bt_nearest *nearest, const char *name);
#endif
