#include "tools/content/old_word.h"

#include "base/text.h"
#include "tools/content/parsers.h"

#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00
#define SURROGATE_BITS 10
#define SURROGATE_BYTES ((size_t)3) /* of one, written as if it were a character in UTF-8 */
#define FIRST_PAIRED 0x10000

/* Whether `text` has, at `offset`, one of the surrogates that start at `first`. *bits is what it carries. */
static bool has_surrogate(bt_span text, size_t offset, uint32_t first, uint32_t *bits) {
  if (text.length < offset + SURROGATE_BYTES) return false;
  const unsigned char *at = (const unsigned char *)text.bytes + offset;
  if (at[0] != 0xed || (at[1] & 0xc0) != 0x80 || (at[2] & 0xc0) != 0x80) return false;
  uint32_t code = 0xd000u | (at[1] & 0x3fu) << 6 | (at[2] & 0x3fu);
  *bits = code - first;
  return code >= first && *bits < 1u << SURROGATE_BITS;
}

/* Word stores a character past U+FFFF, such as an emoji, as a pair of surrogates. antiword writes each of the
 * two on its own, which is not UTF-8. */
static void join_surrogates(bt_span text, bt_buffer *out) {
  while (text.length > 0) {
    uint32_t high, low;
    if (has_surrogate(text, 0, HIGH_SURROGATES, &high) &&
        has_surrogate(text, SURROGATE_BYTES, LOW_SURROGATES, &low)) {
      bt_utf8_encode(out, FIRST_PAIRED + (high << SURROGATE_BITS) + low);
      bt_span_skip(&text, 2 * SURROGATE_BYTES);
    } else {
      bt_buffer_char(out, text.bytes[0]);
      bt_span_skip(&text, 1);
    }
  }
}

bt_status bt_old_word_read(bt_span bytes, const bt_content_source *source, json_t **out) {
  BT_AUTO(bt_capture_free) bt_capture parsed = {0};
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(bt_parser_run(BT_PARSER_OLD_WORD, bytes, NULL, source->deadline, &parsed));
  bt_span printed = bt_buffer_span(&parsed.output);
  bt_span_skip(&printed, strspn(printed.bytes, "\n")); /* antiword starts with an empty line */
  join_surrogates(printed, &text);
  BT_TRY(bt_buffer_check(&text));
  if (!bt_utf8_valid(bt_buffer_span(&text)))
    BT_TRY(bt_content_warn(source, "has characters that could not be read, where U+FFFD stands instead"));
  /* antiword's DocBook cannot say when this matters: it shows no styles in a table, nor a double stroke, nor
   * a stroke through bold text. */
  BT_TRY(bt_content_warn(source, "is a .doc file, whose raised, lowered, struck-out and hidden text is read "
                                 "as plain text: save it as .docx to tell them apart"));
  return bt_json_made(bt_json_string(bt_buffer_span(&text)), out);
}
