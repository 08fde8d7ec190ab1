/* UTF-8 is checked a block at a time. The verdict is utf8proc's, wherever in a block the bytes fall. */
#include "base/text.h"
#include <setjmp.h>

#include <cmocka.h>

#define TEXT_BYTES 140 /* two blocks, and a little at each end */
#define PIECE_BYTES 4

/* The bytes on both sides of each boundary in RFC 3629's grammar. */
static const unsigned char edges[] = {0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF,
                                      0xE0, 0xE1, 0xEC, 0xED, 0xEE, 0xEF, 0xF0, 0xF1, 0xF4, 0xF5, 0xFF};

static void mend_by_character(bt_buffer *out, bt_span text) {
  for (size_t at = 0, step; at < text.length; at += step ? step : 1) {
    uint32_t code_point;
    step = bt_utf8_decode((bt_span){text.bytes + at, text.length - at}, &code_point);
    if (step)
      bt_buffer_add(out, text.bytes + at, step);
    else
      bt_buffer_text(out, BT_REPLACEMENT_CHARACTER);
  }
}

/* Puts the piece in ASCII text, and gives whether the text is valid. */
static bool check_at(const char piece[PIECE_BYTES], size_t place) {
  char bytes[TEXT_BYTES];
  memset(bytes, 'a', sizeof bytes);
  memcpy(bytes + place, piece, PIECE_BYTES);
  bt_span text = {bytes, sizeof bytes};
  BT_AUTO_BUFFER bt_buffer wanted = {0}, mended = {0};
  bt_buffer_add(&wanted, bytes, place);
  mend_by_character(&wanted, (bt_span){piece, PIECE_BYTES});
  bt_buffer_add(&wanted, bytes + place + PIECE_BYTES, sizeof bytes - place - PIECE_BYTES);
  bt_utf8_mend(&mended, text);
  assert_string_equal(bt_buffer_string(&mended), bt_buffer_string(&wanted));
  bool is_valid = bt_span_compare(bt_buffer_span(&wanted), text) == 0;
  assert_int_equal(bt_utf8_valid(text), is_valid);
  return is_valid;
}

static void every_four_edges_are_judged_as_by_character(void **state) {
  (void)state;
  static const size_t places[] = {0, 2, 30, 64, 65, 66, 128, 129, 130, TEXT_BYTES - PIECE_BYTES};
  size_t count = BT_COUNT(edges), valid = 0;
  for (size_t number = 0; number < count * count * count * count; number++) {
    char piece[PIECE_BYTES];
    for (size_t i = 0, rest = number; i < PIECE_BYTES; i++, rest /= count)
      piece[i] = (char)edges[rest % count];
    for (size_t i = 0; i < BT_COUNT(places); i++) valid += check_at(piece, places[i]);
  }
  assert_int_not_equal(valid, 0);
}

static void text_cut_at_any_length_is_valid_only_between_characters(void **state) {
  (void)state;
  static const char *const characters[] = {"é", "語", "🐫"};
  for (size_t i = 0; i < BT_COUNT(characters); i++) {
    BT_AUTO_BUFFER bt_buffer text = {0};
    while (text.length < TEXT_BYTES) bt_buffer_text(&text, characters[i]);
    for (size_t length = 0; length <= text.length; length++)
      assert_int_equal(bt_utf8_valid((bt_span){bt_buffer_string(&text), length}),
                       length % strlen(characters[i]) == 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_four_edges_are_judged_as_by_character),
      cmocka_unit_test(text_cut_at_any_length_is_valid_only_between_characters)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
