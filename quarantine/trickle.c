#include "quarantine/trickle.h"

#define MAX_OPENING 256 /* bytes before the string */
#define UNICODE_ESCAPE 6

void bt_trickle_clear(bt_trickle *trickle) { bt_buffer_free(&trickle->unread); }

/* The bytes up to the string's first character, or 0 if the text does not open so. */
static size_t opening_length(const char *text) {
  static const struct {
    const char *text;
    bool optional;
  } tokens[] = {{"```", true},         {"json", true}, {"{", false},
                {"\"answer\"", false}, {":", false},   {"\"", false}};
  const char *at = text;
  for (size_t i = 0; i < BT_COUNT(tokens); i++) {
    at += strspn(at, " \t\r\n");
    if (strncmp(at, tokens[i].text, strlen(tokens[i].text)) == 0)
      at += strlen(tokens[i].text);
    else if (!tokens[i].optional)
      return 0;
  }
  return (size_t)(at - text);
}

/* The bytes that the character at `at` takes, which may be more than have come. `at` ends with a NUL. */
static size_t character_length(const char *at) {
  if (at[0] != '\\') return 1;
  if (at[1] != 'u') return 2;
  bool opens_pair = (at[2] == 'd' || at[2] == 'D') && at[3] && strchr("89abAB", at[3]);
  return opens_pair ? 2 * UNICODE_ESCAPE : UNICODE_ESCAPE;
}

static void pass_on_whole_characters(bt_trickle *trickle) {
  const char *text = bt_buffer_string(&trickle->unread);
  size_t whole = 0, length = trickle->unread.length;
  while (whole < length && text[whole] != '"' && whole + character_length(text + whole) <= length)
    whole += character_length(text + whole);
  if (text[whole] == '"') trickle->stage = BT_TRICKLE_OVER;
  if (whole == 0) return;
  BT_AUTO_BUFFER bt_buffer quoted = {0};
  json_auto_t *piece = NULL;
  bt_buffer_format(&quoted, "\"%.*s\"", (int)whole, text);
  bt_buffer_drop_front(&trickle->unread, whole);
  if (bt_succeeded(bt_json_parse(bt_buffer_span(&quoted), &piece)))
    trickle->answer->hear(trickle->answer->context, bt_json_span(piece));
  else
    trickle->stage = BT_TRICKLE_OVER;
}

static void hear(void *context, bt_span piece) {
  bt_trickle *trickle = context;
  if (trickle->stage == BT_TRICKLE_OVER) return;
  bt_buffer_add(&trickle->unread, piece.bytes, piece.length);
  if (trickle->stage == BT_TRICKLE_OPENING) {
    size_t opening = opening_length(bt_buffer_string(&trickle->unread));
    if (opening == 0) {
      if (trickle->unread.length > MAX_OPENING) trickle->stage = BT_TRICKLE_OVER;
      return;
    }
    bt_buffer_drop_front(&trickle->unread, opening);
    trickle->stage = BT_TRICKLE_INSIDE;
  }
  pass_on_whole_characters(trickle);
}

static void begin(void *context) {
  bt_trickle *trickle = context;
  bt_buffer_free(&trickle->unread);
  *trickle = (bt_trickle){.answer = trickle->answer};
  trickle->answer->begin(trickle->answer->context);
}

bt_listener bt_trickle_listener(bt_trickle *trickle) { return (bt_listener){begin, hear, trickle}; }
