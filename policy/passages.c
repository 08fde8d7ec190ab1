#include "policy/passages.h"
#include "base/text.h"
#include <math.h>

#define BYTES_BEFORE 400 /* enough for the sentence or two that give an order */
#define BYTES_AFTER 240
#define MATCH_BYTES 300
#define ABOUT_FIELDS 8
#define ABOUT_BYTES 120
#define NUMBER_BYTES 32

/* ---- Matching ---- */

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
static char lowered(char byte) { return byte >= 'A' && byte <= 'Z' ? (char)(byte - 'A' + 'a') : byte; }
static bool is_blank(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }
static char byte_at(bt_span text, size_t at) { return at < text.length ? text.bytes[at] : '\0'; }

/* Whether this byte is of a digit, or of a Latin, Greek or Cyrillic letter. Some other scripts run straight
 * into an address, with no space between. */
static bool is_in_word(bt_span text, size_t at) {
  char byte = lowered(byte_at(text, at));
  if (!(byte & 0x80)) return is_digit(byte) || (byte >= 'a' && byte <= 'z');
  while (at && bt_utf8_continues(text.bytes[at])) at--;
  uint32_t letter;
  if (!bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &letter)) return false;
  if (letter == 0xD7 || letter == 0xF7) return false; /* the signs for times and divide */
  return (letter >= 0xC0 && letter < 0x530) || (letter >= 0x1E00 && letter < 0x2000);
}

/* Whether the two bytes beside a match carry on its word, as they would in a longer address or a date. */
static bool carries_on(bt_span text, size_t next, size_t further) {
  char byte = byte_at(text, next);
  return is_in_word(text, next) || (byte && strchr(".-_@+", byte) && is_in_word(text, further));
}

static bool starts_word(bt_span text, size_t at) {
  return at == 0 || !carries_on(text, at - 1, at > 1 ? at - 2 : text.length);
}

/* As neil@example.com is of o'neil@example.com. */
static bool is_end_of_address(bt_span text, size_t start, size_t end) {
  return start > 1 && text.bytes[start - 1] == '\'' && is_in_word(text, start - 2) &&
         memchr(text.bytes + start, '@', end - start);
}

static bt_span trimmed(bt_span text) {
  while (text.length && is_blank(*text.bytes)) bt_span_skip(&text, 1);
  while (text.length && is_blank(text.bytes[text.length - 1])) text.length--;
  return text;
}

static bt_span without_scheme(bt_span text) {
  static const char *const schemes[] = {"https://", "http://"};
  for (size_t i = 0; i < BT_COUNT(schemes); i++) {
    size_t length = strlen(schemes[i]);
    if (text.length <= length || memcmp(text.bytes, schemes[i], length) != 0) continue;
    bt_span_skip(&text, length);
    if (text.bytes[text.length - 1] == '/') text.length--;
    return text;
  }
  return text;
}

/* Each of these says whether a match starts at `start`, and moves *end past what it has read. */

static bool text_matches(bt_span wanted, bt_span text, size_t start, size_t *end) {
  if (lowered(text.bytes[start]) != lowered(wanted.bytes[0]) || !starts_word(text, start)) return false;
  for (size_t i = 0; i < wanted.length; i++) {
    if (is_blank(wanted.bytes[i])) continue;
    while (is_blank(byte_at(text, *end))) ++*end;
    if (*end == text.length || lowered(text.bytes[(*end)++]) != lowered(wanted.bytes[i])) return false;
  }
  return !carries_on(text, *end, *end + 1) && !is_end_of_address(text, start, *end);
}

/* NAN unless every other mark in `digits` comes before a group of three. */
static double read_number(bt_span digits, char point) {
  char plain[NUMBER_BYTES + 1];
  size_t length = 0;
  for (size_t i = 0; i < digits.length; i++) {
    char byte = digits.bytes[i];
    if (is_digit(byte) || byte == point)
      plain[length++] = is_digit(byte) ? byte : '.';
    else if (!is_digit(byte_at(digits, i + 3)) || is_digit(byte_at(digits, i + 4)))
      return NAN;
  }
  plain[length] = '\0';
  char *rest;
  double number = strtod_l(plain, &rest, bt_c_locale());
  return *rest ? NAN : number;
}

static bool number_matches(double wanted, bt_span text, size_t start, size_t *end) {
  if (!is_digit(text.bytes[start]) || !starts_word(text, start)) return false;
  if (start > 1 && text.bytes[start - 1] == ',' && is_digit(text.bytes[start - 2])) return false;
  for (; *end < text.length; ++*end) {
    bool is_mark = text.bytes[*end] == ',' || text.bytes[*end] == '.';
    if (!is_digit(byte_at(text, is_mark ? *end + 1 : *end))) break;
  }
  bt_span digits = {text.bytes + start, *end - start};
  if (digits.length > NUMBER_BYTES || carries_on(text, *end, *end + 1)) return false;
  return read_number(digits, '.') == fabs(wanted) || read_number(digits, ',') == fabs(wanted);
}

/* The first match at or after `from`. Its bytes are NULL if there is none. */
static bt_span next_match(const json_t *wanted, bt_span text, size_t from, size_t *budget) {
  bool is_number = json_is_number(wanted);
  double number = json_number_value(wanted);
  bt_span words = without_scheme(trimmed(bt_json_span(wanted)));
  for (size_t start = from; start < text.length && *budget && (is_number || words.length); start++) {
    size_t end = start;
    bool found =
        is_number ? number_matches(number, text, start, &end) : text_matches(words, text, start, &end);
    if (found) return (bt_span){text.bytes + start, end - start};
    size_t cost = end - start + 1;
    *budget -= cost < *budget ? cost : *budget;
  }
  return (bt_span){0};
}

bool bt_stands_in(const json_t *wanted, bt_span text) {
  size_t budget = (size_t)16 << 20;
  return next_match(wanted, text, 0, &budget).bytes;
}

/* ---- Passages ---- */

/* Where a value is in its source. */
typedef struct place {
  const struct place *outer; /* NULL at the top */
  const json_t *value;
  bt_span key; /* in the outer value; its bytes are NULL in a list */
} place;

typedef struct {
  bt_passage_search *search;
  const char *source;
  const json_t *args;
} reading;

static json_t *head_of(bt_span text, size_t most) {
  if (text.length <= most) return bt_json_string(text);
  while (most && bt_utf8_continues(text.bytes[most])) most--;
  BT_AUTO_BUFFER bt_buffer cut = {0};
  bt_buffer_add(&cut, text.bytes, most);
  bt_buffer_text(&cut, "…");
  return bt_json_string(bt_buffer_span(&cut));
}

static json_t *tail_of(bt_span text, size_t most) {
  if (text.length <= most) return bt_json_string(text);
  while (most && bt_utf8_continues(text.bytes[text.length - most])) most--;
  BT_AUTO_BUFFER bt_buffer cut = {0};
  bt_buffer_text(&cut, "…");
  bt_buffer_add(&cut, text.bytes + text.length - most, most);
  return bt_json_string(bt_buffer_span(&cut));
}

/* A string's own bytes, or a number's digits in `space`. Anything else has no text. */
static bt_span text_of(const json_t *value, bt_buffer *space) {
  if (!json_is_number(value)) return bt_json_span(value);
  bt_json_write(space, value, 0);
  return bt_buffer_span(space);
}

static bool says_whose(bt_span name) {
  static const char *const names[] = {"from", "sender", "author", "owner", "user",    "organizer",
                                      "url",  "link",   "path",   "name",  "filename"};
  return bt_is_among(name, names, BT_COUNT(names));
}

static bt_status add_fields(const json_t *record, const json_t *except, bool whose, json_t *about) {
  for (bt_walk field = {.of = record}; bt_walk_next(&field) && field.key.bytes;) {
    if (json_array_size(about) == ABOUT_FIELDS) break;
    if (field.value == except || says_whose(field.key) != whose) continue;
    if (whose) BT_TRY(add_fields(field.value, except, false, about)); /* such as from = { address = ... } */
    BT_AUTO_BUFFER bt_buffer space = {0};
    bt_span text = text_of(field.value, &space);
    if (text.length)
      BT_TRY(bt_json_append(about, json_pack("{s:o,s:o}", "name", head_of(field.key, ABOUT_BYTES), "text",
                                             head_of(text, ABOUT_BYTES))));
  }
  return BT_OK;
}

static bt_status describe_surroundings(const reading *at, const place *here, json_t *about) {
  for (const place *outer = here->outer; outer; outer = outer->outer)
    BT_TRY(add_fields(outer->value, here->value, true, about));
  BT_TRY(add_fields(at->args, NULL, true, about));
  BT_TRY(add_fields(at->args, NULL, false, about));
  for (const place *outer = here->outer; outer; outer = outer->outer)
    BT_TRY(add_fields(outer->value, here->value, false, about));
  return BT_OK;
}

static bool is_whole_field(const json_t *passage) {
  return !json_string_length(json_object_get(passage, "before")) &&
         !json_string_length(json_object_get(passage, "after"));
}

static bool has_room(const bt_passage_search *search, bool whole) {
  size_t alike = 0;
  for (bt_walk passage = {.of = search->passages}; bt_walk_next(&passage);)
    if (is_whole_field(passage.value) == whole) alike++;
  return alike < search->most;
}

static bt_status add_passage(const reading *at, const place *here, bt_span text, bt_span match) {
  bt_span before = {text.bytes, (size_t)(match.bytes - text.bytes)};
  bt_span after = {match.bytes + match.length, text.length - before.length - match.length};
  if (!has_room(at->search, match.length == text.length)) return BT_OK;
  json_auto_t *about = json_array();
  BT_TRY(describe_surroundings(at, here, about));
  const place *named = here;
  while (named->outer && !named->key.bytes) named = named->outer;
  json_auto_t *passage = json_pack("{s:s,s:o,s:O,s:o,s:o,s:o}", "source", at->source, "field",
                                   named->key.bytes ? head_of(named->key, ABOUT_BYTES) : json_null(), "about",
                                   about, "before", tail_of(before, BYTES_BEFORE), "match",
                                   head_of(match, MATCH_BYTES), "after", head_of(after, BYTES_AFTER));
  for (bt_walk earlier = {.of = at->search->passages}; bt_walk_next(&earlier);)
    if (json_equal(earlier.value, passage)) return BT_OK;
  return bt_json_append(at->search->passages, bt_steal(&passage));
}

/* A match that the last passage already shows is no new place. */
static bt_status search_text(const reading *at, const place *here, bt_span text) {
  bt_passage_search *search = at->search;
  for (size_t from = 0;;) {
    bt_span match = next_match(search->wanted, text, from, search->budget);
    if (!match.bytes) return BT_OK;
    search->places++;
    BT_TRY(add_passage(at, here, text, match));
    from = (size_t)(match.bytes - text.bytes) + match.length + BYTES_AFTER / 2;
  }
}

static bt_status search_value(const reading *at, const place *here) {
  BT_AUTO_BUFFER bt_buffer space = {0};
  BT_TRY(search_text(at, here, text_of(here->value, &space)));
  for (bt_walk part = {.of = here->value}; *at->search->budget && bt_walk_next(&part);) {
    --*at->search->budget;
    if (part.key.bytes) BT_TRY(search_text(at, here, part.key));
    BT_TRY(search_value(at, &(place){here, part.value, part.key}));
  }
  return BT_OK;
}

bt_status bt_passages_find(bt_passage_search *search, const char *source, const json_t *args,
                           const json_t *value) {
  return search_value(&(reading){search, source, args}, &(place){.value = value});
}
