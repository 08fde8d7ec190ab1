/* Finds out whether bytes are text, and in which encoding. The guessing is uchardet's. */
#include "base/dynlib.h"
#include "base/text.h"
#include "tools/content/encoding.h"
#include <strings.h>
#include <uchardet/uchardet.h>

/* clang-format off */
#define UCHARDET_SYMBOLS(X)                                                                                  \
  X(uchardet_new) X(uchardet_delete) X(uchardet_handle_data) X(uchardet_data_end) X(uchardet_get_charset)
/* clang-format on */
BT_DYNLIB(guesser, "libuchardet.so.0", UCHARDET_SYMBOLS)

#define SAMPLE_BYTES 65536 /* that are looked at for a declaration or a guess */
#define LEAD_IN_BYTES 256  /* of a guess's sample that come before the first byte outside ASCII */
#define LEAST_DISTINCT 4   /* bytes outside ASCII; fewer say nothing of a language */
#define LEAST_WIDE_UNITS 4 /* by which UTF-16 is recognised without a byte-order mark */
#define PLAIN_BLOCK_BYTES 512
#define BYTES_PER_CONTROL 200 /* Text that is not UTF-8 has at most one control character in so many. */

static bt_span first_bytes(bt_span bytes, size_t most) {
  return (bt_span){bytes.bytes, bytes.length < most ? bytes.length : most};
}

static bt_span after(bt_span bytes, size_t count) {
  return (bt_span){bytes.bytes + count, bytes.length - count};
}

static bool starts_with_word(bt_span text, const char *word) {
  return text.length >= strlen(word) && strncasecmp_l(text.bytes, word, strlen(word), bt_c_locale()) == 0;
}

/* The number of bytes at the start of `text` that are in `set`, or with `among` false, are not. */
static size_t count_leading(bt_span text, const char *set, bool among) {
  size_t count = 0;
  while (count < text.length && text.bytes[count] && (strchr(set, text.bytes[count]) != NULL) == among)
    count++;
  return count;
}

bt_span bt_encoding_label_in(bt_span text, const char *key) {
  for (; text.length > 0; text = after(text, 1)) {
    if (!starts_with_word(text, key)) continue;
    bt_span rest = after(text, strlen(key));
    rest = after(rest, count_leading(rest, " \t\r\n", true));
    if (!starts_with_word(rest, "=")) continue;
    rest = after(rest, count_leading(rest, "= \t\r\n\"'", true));
    return first_bytes(rest, count_leading(rest, " \t\r\n\"';,/>?", false));
  }
  return text;
}

/* What an XML declaration or a <meta> element says, or NULL. */
static const bt_encoding *declared_in_markup(bt_span bytes) {
  bt_span rest = first_bytes(bytes, SAMPLE_BYTES);
  rest = after(rest, count_leading(rest, " \t\r\n", true));
  if (!starts_with_word(rest, "<")) return NULL;
  while (rest.length > 0) {
    const char *closer = starts_with_word(rest, "<!--") ? "-->" : ">";
    const char *end = memmem(rest.bytes, rest.length, closer, strlen(closer));
    bt_span tag = {rest.bytes, end ? (size_t)(end - rest.bytes) : rest.length};
    const bt_encoding *found = NULL;
    if (starts_with_word(tag, "<?xml")) found = bt_encoding_find(bt_encoding_label_in(tag, "encoding"));
    if (starts_with_word(tag, "<meta")) found = bt_encoding_find(bt_encoding_label_in(tag, "charset"));
    if (found && found->kind != BT_ENCODING_WIDE) return found; /* UTF-16 could not have been read so. */
    rest = after(rest, tag.length);
    const char *next = memchr(rest.bytes, '<', rest.length);
    rest = after(rest, next ? (size_t)(next - rest.bytes) : rest.length);
  }
  return NULL;
}

static const bt_encoding *marked_as(bt_span bytes, bt_span *mark) {
  static const struct {
    bt_span mark;
    const char *name;
  } marks[] = {{{"\xef\xbb\xbf", 3}, "UTF-8"},
               {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
               {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
               {{"\xff\xfe", 2}, "UTF-16LE"},
               {{"\xfe\xff", 2}, "UTF-16BE"}};
  for (size_t i = 0; i < BT_COUNT(marks); i++) {
    if (bt_span_compare(first_bytes(bytes, marks[i].mark.length), marks[i].mark) != 0) continue;
    *mark = marks[i].mark;
    return bt_encoding_named(marks[i].name);
  }
  return NULL;
}

static bool is_control(unsigned code) {
  return code < ' ' && (!code || !strchr("\t\n\f\r\x1a\x1b", (int)code));
}

/* Most of an alphabet's characters have a small high byte. `high` is the position of that byte in a unit. */
static bool looks_wide(bt_span bytes, size_t high) {
  size_t units = first_bytes(bytes, SAMPLE_BYTES).length / 2, alphabetic = 0, latin = 0;
  if (bytes.length % 2 || units < LEAST_WIDE_UNITS) return false;
  for (const unsigned char *at = (const void *)bytes.bytes, *end = at + 2 * units; at < end; at += 2) {
    unsigned code = (unsigned)at[high] << 8 | at[1 - high];
    if (is_control(code)) return false;
    alphabetic += code < 0x700;
    latin += code < 0x80;
  }
  return 2 * alphabetic > units && 16 * latin > units;
}

/* What follows the blocks at the start that say nothing of an encoding: ASCII, with no zero and no escape.
 * Most files are just that. The inner loop has a fixed length, so that the compiler uses vector instructions
 * for it. */
static bt_span after_plain_blocks(bt_span bytes) {
  for (; bytes.length >= PLAIN_BLOCK_BYTES; bytes = after(bytes, PLAIN_BLOCK_BYTES)) {
    unsigned char lowest = UINT8_MAX, all_bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < PLAIN_BLOCK_BYTES; i++) {
      unsigned char byte = (unsigned char)bytes.bytes[i], unless_escape = byte ^ '\x1b';
      unsigned char lower = byte < unless_escape ? byte : unless_escape;
      lowest = lower < lowest ? lower : lowest;
      all_bits |= byte;
    }
    if (lowest == 0 || all_bits >= 0x80) break;
  }
  return bytes;
}

/* The length of the ASCII at the start. Whole blocks are tested at once. */
static size_t ascii_length(bt_span bytes) {
  size_t at = 0;
  for (uint64_t block[4]; at + sizeof block <= bytes.length; at += sizeof block) {
    memcpy(block, bytes.bytes + at, sizeof block);
    if ((block[0] | block[1] | block[2] | block[3]) & 0x8080808080808080u) break;
  }
  while (at < bytes.length && (unsigned char)bytes.bytes[at] < 0x80) at++;
  return at;
}

/* What bytes look like when they are taken for UTF-8. */
typedef struct {
  bool is_ascii;
  size_t faults;
  size_t sequences; /* counted only if there are faults */
} utf8_tally;

static utf8_tally tally_utf8(bt_span bytes) {
  utf8_tally tally = {.is_ascii = ascii_length(bytes) == bytes.length};
  if (tally.is_ascii || bt_utf8_valid(bytes)) return tally;
  while ((bytes = after(bytes, ascii_length(bytes))).length > 0) {
    uint32_t code;
    size_t length = bt_utf8_decode(bytes, &code);
    tally.sequences += length > 0;
    tally.faults += length == 0;
    bytes = after(bytes, length ? length : 1);
  }
  return tally;
}

static bool has_many_controls(bt_span bytes) {
  size_t controls = 0;
  for (size_t at = 0; at < bytes.length; at++) controls += is_control((unsigned char)bytes.bytes[at]);
  return controls * BYTES_PER_CONTROL > bytes.length;
}

static bt_status ask_guesser(bt_span sample, const bt_encoding **out) {
  BT_TRY(bt_as_kind(bt_within(guesser_load(), "its encoding is not stated, and must be guessed (Debian's "
                                              "package is libuchardet0)"),
                    BT_TOOL));
  uchardet_t detector = guesser.uchardet_new();
  bool fed = guesser.uchardet_handle_data(detector, sample.bytes, sample.length) == 0;
  guesser.uchardet_data_end(detector);
  const char *name = fed ? guesser.uchardet_get_charset(detector) : "";
  /* Two of its answers are rare twins of common encodings, which short texts cannot tell apart. */
  if (strcmp(name, "MAC-CYRILLIC") == 0) name = "windows-1251";
  if (strcmp(name, "ISO-8859-15") == 0 && !memchr(sample.bytes, '\xa4', sample.length)) name = "windows-1252";
  *out = bt_encoding_named(name);
  guesser.uchardet_delete(detector);
  return fed ? BT_OK : bt_out_of_memory();
}

/* Western text has a few accented letters among plain ones, and is what a browser assumes. */
static bt_status guess(bt_span bytes, const bt_encoding **out) {
  size_t plain = ascii_length(bytes), distinct = 0, high = 0, in_runs = 0;
  bt_span sample = first_bytes(after(bytes, plain > LEAD_IN_BYTES ? plain - LEAD_IN_BYTES : 0), SAMPLE_BYTES);
  const unsigned char *at = (const void *)sample.bytes;
  bool seen[256] = {false};
  for (size_t i = 0; i < sample.length; i++) {
    if (at[i] < 0x80) continue;
    distinct += !seen[at[i]];
    seen[at[i]] = true;
    high++;
    in_runs += i > 0 && at[i - 1] >= 0x80;
  }
  if (distinct >= LEAST_DISTINCT) BT_TRY(ask_guesser(sample, out));
  if (*out && (*out)->kind != BT_ENCODING_UTF8) return BT_OK;
  *out = bt_encoding_named("windows-1252");
  if (distinct < LEAST_DISTINCT || 3 * in_runs < high) return BT_OK;
  return bt_fail(BT_TOOL, "it is not text, or not in an encoding that can be recognised");
}

/* For bytes with no mark, no stated encoding and no zero. `telling` is what follows their plain blocks. */
static bt_status recognise(bt_span bytes, bt_span telling, utf8_tally tally, bt_decoded *out) {
  if (tally.is_ascii && memchr(telling.bytes, '\x1b', telling.length) &&
      memmem(telling.bytes, telling.length, "\x1b$B", 3))
    out->encoding = bt_encoding_named("ISO-2022-JP");
  else if (tally.is_ascii || tally.faults > 0)
    out->encoding = declared_in_markup(bytes);
  if (out->encoding) return BT_OK;
  if (tally.faults > 0 && has_many_controls(bytes)) return BT_OK;
  if (tally.faults > tally.sequences / 2) {
    out->guessed = true;
    return guess(bytes, &out->encoding);
  }
  out->encoding = bt_encoding_named("UTF-8");
  return BT_OK;
}

bool bt_may_start_text(bt_span head) {
  bt_span mark;
  return !memchr(head.bytes, 0, head.length) || marked_as(head, &mark) || looks_wide(head, 1) ||
         looks_wide(head, 0);
}

bt_status bt_decode_text(bt_span bytes, const bt_encoding *declared, bt_decoded *out) {
  out->encoding = marked_as(bytes, &out->mark);
  if (!out->encoding) out->encoding = declared;
  out->text = bytes = after(bytes, out->mark.length);
  bool wide = out->encoding && out->encoding->kind == BT_ENCODING_WIDE;
  bt_span telling = after_plain_blocks(bytes);
  if (!wide && memchr(telling.bytes, 0, telling.length)) {
    bool little = looks_wide(bytes, 1);
    out->encoding = NULL;
    if (!little && !looks_wide(bytes, 0)) return BT_OK;
    out->encoding = bt_encoding_named(little ? "UTF-16LE" : "UTF-16BE");
    out->guessed = true;
  }
  utf8_tally tally = tally_utf8(telling);
  if (!out->encoding) BT_TRY(recognise(bytes, telling, tally, out));
  if (!out->encoding || (out->encoding->kind == BT_ENCODING_UTF8 && tally.faults == 0)) return BT_OK;
  BT_TRY(bt_encoding_read(out->encoding, bytes, &out->converted, &out->lost));
  out->text = bt_buffer_span(&out->converted);
  if (memchr(out->text.bytes, 0, out->text.length)) out->encoding = NULL;
  return BT_OK;
}
