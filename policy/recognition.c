#include "policy/recognition.h"
#include "policy/coverage.h"
#include "taint/name.h"
#include <strings.h>

static bt_status add(bt_span text, json_t *recognised) {
  if (text.length > BT_MAX_RECOGNISED_BYTES || json_object_size(recognised) >= BT_MAX_RECOGNISED)
    return BT_OK;
  return json_object_setn_new_nocheck(recognised, text.bytes, text.length, json_true()) ? bt_out_of_memory()
                                                                                        : BT_OK;
}

bt_status bt_recognise_values(const json_t *value, bt_marks marks, json_t *recognised) {
  if (json_is_string(value) &&
      (bt_label_trust(marks.label) != BT_UNTRUSTED || !BT_GRANT_RULE(RECOGNISE_TRUSTED)))
    return add(bt_json_span(value), recognised);
  for (bt_walk part = {.of = value}; bt_walk_next(&part);)
    BT_TRY(bt_recognise_values(part.value, bt_marks_part(&marks, part.index), recognised));
  return BT_OK;
}

static bool is_one_of(char byte, const char *bytes) { return byte && strchr(bytes, byte); }

/* Without the brackets round it, and the punctuation after it. */
static bt_span trimmed(bt_span word) {
  while (word.length && is_one_of(word.bytes[0], "([{'*")) word = (bt_span){word.bytes + 1, word.length - 1};
  while (word.length && is_one_of(word.bytes[word.length - 1], ".,;:!?)]}'*")) word.length--;
  return word;
}

static bool is_url(bt_span word, bool any_dotted_name) {
  bt_span host = bt_url_authority(word);
  if (host.length == 0) return false;
  if (host.bytes != word.bytes || (host.length > 4 && strncasecmp(host.bytes, "www.", 4) == 0)) return true;
  const char *dot = memrchr(host.bytes, '.', host.length), *end = host.bytes + host.length;
  return any_dotted_name && dot && dot > host.bytes && end - dot > 2 && (dot[1] < '0' || dot[1] > '9');
}

/* Moves the next word of *text into *word. False when there is none. */
static bool next_word(bt_span *text, const char *separators, bt_span *word) {
  if (text->length == 0) return false;
  size_t length = 0;
  while (length < text->length && (unsigned char)text->bytes[length] > ' ' &&
         !is_one_of(text->bytes[length], separators))
    length++;
  *word = trimmed((bt_span){text->bytes, length});
  if (length < text->length) length++;
  *text = (bt_span){text->bytes + length, text->length - length};
  return true;
}

static bt_status add_addresses(bt_span text, json_t *recognised) {
  bt_name_space space;
  for (bt_span word; next_word(&text, ",;()[]{}:", &word);)
    if (bt_name_wildcard(word, &space).length) BT_TRY(add(word, recognised));
  return BT_OK;
}

bt_status bt_recognise_names(const json_t *value, bool is_the_users, json_t *recognised) {
  bt_span text = bt_json_span(value);
  for (bt_span word; next_word(&text, "\"<>`", &word);)
    BT_TRY(is_url(word, is_the_users) ? add(word, recognised) : add_addresses(word, recognised));
  for (bt_walk part = {.of = value}; bt_walk_next(&part);)
    BT_TRY(bt_recognise_names(part.value, is_the_users, recognised));
  return BT_OK;
}
