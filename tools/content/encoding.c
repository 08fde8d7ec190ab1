#include "tools/content/encoding.h"

#include "base/text.h"
#include <iconv.h>
#include <strings.h>

#define REPLACEMENT 0xfffd
#define EURO_SIGN 0x20ac
#define NO_CONVERTER ((iconv_t)-1)

#define SINGLE(name, converter, labels)                                                                      \
  { name, BT_ENCODING_SINGLE_BYTE, converter, labels, NULL }

/* Data chooses which of the C library's converters runs, so it may choose only among these. */
static const bt_encoding encodings[] = {
    {"UTF-8", BT_ENCODING_UTF8, NULL, "utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8",
     NULL},
    {"UTF-16LE", BT_ENCODING_WIDE, "UTF-16LE", "utf-16 csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff",
     NULL},
    {"UTF-16BE", BT_ENCODING_WIDE, "UTF-16BE", "unicodefffe", NULL},
    {"UTF-32LE", BT_ENCODING_WIDE, "UTF-32LE", "", NULL},
    {"UTF-32BE", BT_ENCODING_WIDE, "UTF-32BE", "", NULL},
    SINGLE("windows-1252", "CP1252",
           "ansi_x3.4-1968 ascii us-ascii cp1252 x-cp1252 cp819 ibm819 csisolatin1 iso-8859-1 iso-ir-100 "
           "iso_8859-1:1987 l1 latin1 x-user-defined"),
    SINGLE("windows-874", "CP874", "cp874 dos-874 iso-8859-11 tis-620"),
    SINGLE("windows-1250", "CP1250", "cp1250 x-cp1250"),
    SINGLE("windows-1251", "CP1251", "cp1251 x-cp1251"),
    SINGLE("windows-1253", "CP1253", "cp1253 x-cp1253"),
    SINGLE("windows-1254", "CP1254",
           "cp1254 x-cp1254 csisolatin5 iso-8859-9 iso-ir-148 iso_8859-9:1989 l5 latin5"),
    SINGLE("windows-1255", "CP1255", "cp1255 x-cp1255"),
    SINGLE("windows-1256", "CP1256", "cp1256 x-cp1256"),
    SINGLE("windows-1257", "CP1257", "cp1257 x-cp1257"),
    SINGLE("windows-1258", "CP1258", "cp1258 x-cp1258"),
    SINGLE("ISO-8859-2", "ISO-8859-2", "csisolatin2 iso-ir-101 iso_8859-2:1987 l2 latin2"),
    SINGLE("ISO-8859-3", "ISO-8859-3", "csisolatin3 iso-ir-109 iso_8859-3:1988 l3 latin3"),
    SINGLE("ISO-8859-4", "ISO-8859-4", "csisolatin4 iso-ir-110 iso_8859-4:1988 l4 latin4"),
    SINGLE("ISO-8859-5", "ISO-8859-5", "csisolatincyrillic cyrillic iso-ir-144 iso_8859-5:1988"),
    SINGLE("ISO-8859-6", "ISO-8859-6",
           "arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6-e iso-8859-6-i "
           "iso-ir-127 iso_8859-6:1987"),
    SINGLE("ISO-8859-7", "ISO-8859-7",
           "csisolatingreek ecma-118 elot_928 greek greek8 iso-ir-126 iso_8859-7:1987 sun_eu_greek"),
    SINGLE("ISO-8859-8", "ISO-8859-8",
           "csiso88598e csiso88598i csisolatinhebrew hebrew iso-8859-8-e iso-8859-8-i iso-ir-138 "
           "iso_8859-8:1988 logical visual"),
    SINGLE("ISO-8859-10", "ISO-8859-10", "csisolatin6 iso-ir-157 l6 latin6"),
    SINGLE("ISO-8859-13", "ISO-8859-13", ""),
    SINGLE("ISO-8859-14", "ISO-8859-14", ""),
    SINGLE("ISO-8859-15", "ISO-8859-15", "csisolatin9 l9 latin9"),
    SINGLE("ISO-8859-16", "ISO-8859-16", ""),
    SINGLE("IBM866", "IBM866", "866 cp866 csibm866"),
    SINGLE("KOI8-R", "KOI8-R", "cskoi8r koi koi8"),
    SINGLE("KOI8-U", "KOI8-U", "koi8-ru"),
    SINGLE("macintosh", "MACINTOSH", "csmacintosh mac x-mac-roman"),
    SINGLE("x-mac-cyrillic", "MAC-CYRILLIC", "x-mac-ukrainian"),
    {"GBK", BT_ENCODING_MULTIBYTE, "GBK",
     "chinese cp936 csgb2312 csiso58gb231280 gb2312 gb_2312-80 iso-ir-58 x-gbk", "GB18030"},
    {"gb18030", BT_ENCODING_MULTIBYTE, "GB18030", "", NULL},
    {"Big5", BT_ENCODING_MULTIBYTE, "BIG5-HKSCS", "big5-hkscs cn-big5 cp950 csbig5 x-x-big5", NULL},
    {"EUC-JP", BT_ENCODING_MULTIBYTE, "EUC-JP-MS", "cseucpkdfmtjapanese x-euc-jp", NULL},
    {"ISO-2022-JP", BT_ENCODING_MULTIBYTE, "ISO-2022-JP", "csiso2022jp", "ISO-2022-JP-3"},
    {"Shift_JIS", BT_ENCODING_MULTIBYTE, "CP932", "cp932 csshiftjis ms932 ms_kanji sjis windows-31j x-sjis",
     NULL},
    {"EUC-KR", BT_ENCODING_MULTIBYTE, "CP949",
     "cp949 cseuckr csksc56011987 iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 uhc windows-949",
     NULL},
};

/* Names are spelt with and without hyphens and underscores, so those are passed over. */
static bool same_label(bt_span one, bt_span other) {
  for (size_t i = 0, j = 0;; i++, j++) {
    while (i < one.length && (one.bytes[i] == '-' || one.bytes[i] == '_')) i++;
    while (j < other.length && (other.bytes[j] == '-' || other.bytes[j] == '_')) j++;
    if (i == one.length || j == other.length) return i == one.length && j == other.length;
    if (strncasecmp_l(one.bytes + i, other.bytes + j, 1, bt_c_locale()) != 0) return false;
  }
}

const bt_encoding *bt_encoding_find(bt_span label) {
  for (const bt_encoding *encoding = encodings; encoding < encodings + BT_COUNT(encodings); encoding++) {
    if (same_label(label, bt_span_of(encoding->name))) return encoding;
    for (const char *known = encoding->labels; *known; known += strspn(known, " ")) {
      size_t length = strcspn(known, " ");
      if (same_label(label, (bt_span){known, length})) return encoding;
      known += length;
    }
  }
  return NULL;
}

static void close_converter(iconv_t *converter) {
  if (*converter != NO_CONVERTER) iconv_close(*converter);
}

static bt_status no_converter(const bt_encoding *encoding) {
  return bt_fail(BT_TOOL, "the C library cannot convert %s: install its gconv modules (glibc-gconv-extra)",
                 encoding->name);
}

/* Converts until the input ends or is at fault, and leaves in *rest what remains. */
static void convert(iconv_t converter, bt_span *rest, bt_buffer *out) {
  for (bool more = true; more;) {
    char chunk[16384], *end = chunk, *input = (char *)rest->bytes;
    size_t room = sizeof chunk;
    more = iconv(converter, &input, &rest->length, &end, &room) == (size_t)-1 && errno == E2BIG;
    rest->bytes = input;
    bt_buffer_add(out, chunk, (size_t)(end - chunk));
  }
}

/* Appends what the converter has held back. */
static void finish(iconv_t converter, bt_buffer *out) {
  char chunk[32], *end = chunk;
  size_t room = sizeof chunk;
  iconv(converter, NULL, NULL, &end, &room);
  bt_buffer_add(out, chunk, (size_t)(end - chunk));
}

/* The character of each byte from 0x80 on. Bytes are converted one at a time, because iconv would join a
 * letter and its accent in Hebrew and Vietnamese, and the text could then not be written back as it was. */
static bt_status tabulate(const bt_encoding *encoding, uint32_t table[128]) {
  BT_AUTO(close_converter) iconv_t converter = iconv_open("UTF-8", encoding->converter);
  BT_AUTO_BUFFER bt_buffer character = {0};
  if (converter == NO_CONVERTER) return no_converter(encoding);
  for (uint32_t code = 0x80; code <= 0xff; code++) {
    char byte = (char)code;
    bt_buffer_truncate(&character, 0);
    convert(converter, &(bt_span){&byte, 1}, &character);
    finish(converter, &character);
    if (!bt_utf8_decode(bt_buffer_span(&character), &table[code - 0x80]))
      table[code - 0x80] = code < 0xa0 ? code : REPLACEMENT; /* A browser reads a gap there as a control. */
  }
  return bt_buffer_check(&character);
}

static bt_status read_single_bytes(const bt_encoding *encoding, bt_span bytes, bt_buffer *out, size_t *lost) {
  uint32_t table[128] = {0};
  size_t copied = 0;
  BT_TRY(tabulate(encoding, table));
  for (size_t at = 0; at < bytes.length; at++) {
    unsigned char byte = (unsigned char)bytes.bytes[at];
    if (byte < 0x80) continue;
    bt_buffer_add(out, bytes.bytes + copied, at - copied);
    bt_utf8_encode(out, table[byte - 0x80]);
    *lost += table[byte - 0x80] == REPLACEMENT;
    copied = at + 1;
  }
  bt_buffer_add(out, bytes.bytes + copied, bytes.length - copied);
  return bt_buffer_check(out);
}

static bt_status read_utf8(bt_span bytes, bt_buffer *out, size_t *lost) {
  for (size_t at = 0; at < bytes.length;) {
    uint32_t code;
    size_t length = bt_utf8_decode((bt_span){bytes.bytes + at, bytes.length - at}, &code);
    *lost += length == 0;
    at += length ? length : 1;
  }
  bt_utf8_mend(out, bytes);
  return bt_buffer_check(out);
}

/* Windows has a euro sign in two Chinese encodings where iconv has none. Gives its length, or 0. */
static size_t windows_euro_at(const bt_encoding *encoding, bt_span rest) {
  if (strncmp(encoding->converter, "GB", 2) == 0) return rest.bytes[0] == '\x80';
  bool big5 = strcmp(encoding->name, "Big5") == 0;
  return big5 && rest.length >= 2 && memcmp(rest.bytes, "\xa3\xe1", 2) == 0 ? 2 : 0;
}

/* The bytes to pass over at a fault. A whole pair is passed, or what follows would be read out of step. */
static size_t fault_length(const bt_encoding *encoding, bt_span rest) {
  if (rest.length < 2) return 1;
  bool pair = encoding->kind == BT_ENCODING_WIDE || (unsigned char)rest.bytes[1] >= 0x80 ||
              (rest.bytes[0] > ' ' && rest.bytes[0] < 0x7f);
  return pair ? 2 : 1;
}

bt_status bt_encoding_read(const bt_encoding *encoding, bt_span bytes, bt_buffer *out, size_t *lost) {
  if (encoding->kind == BT_ENCODING_UTF8) return read_utf8(bytes, out, lost);
  if (encoding->kind == BT_ENCODING_SINGLE_BYTE) return read_single_bytes(encoding, bytes, out, lost);
  BT_AUTO(close_converter)
  iconv_t converter = iconv_open("UTF-8", encoding->superset ? encoding->superset : encoding->converter);
  if (converter == NO_CONVERTER) return no_converter(encoding);
  for (convert(converter, &bytes, out); bytes.length > 0; convert(converter, &bytes, out)) {
    size_t euro = windows_euro_at(encoding, bytes), passed = euro ? euro : fault_length(encoding, bytes);
    bt_utf8_encode(out, euro ? EURO_SIGN : REPLACEMENT);
    *lost += !euro;
    bytes = (bt_span){bytes.bytes + passed, bytes.length - passed};
  }
  finish(converter, out);
  return bt_buffer_check(out);
}

static bt_status lacks(const bt_encoding *encoding, bt_span rest) {
  uint32_t code = REPLACEMENT;
  bt_utf8_decode(rest, &code);
  return bt_fail(BT_TOOL, "%s has no character U+%04X", encoding->name, code);
}

static bt_status write_single_bytes(const bt_encoding *encoding, bt_span text, bt_buffer *out) {
  uint32_t table[128] = {0};
  BT_TRY(tabulate(encoding, table));
  while (text.length > 0) {
    uint32_t code = REPLACEMENT;
    size_t length = bt_utf8_decode(text, &code), index = 0;
    while (code >= 0x80 && index < 128 && table[index] != code) index++;
    if (code == REPLACEMENT || index == 128) return lacks(encoding, text);
    bt_buffer_char(out, (char)(code < 0x80 ? code : 0x80 + index));
    text = (bt_span){text.bytes + length, text.length - length};
  }
  return bt_buffer_check(out);
}

bt_status bt_encoding_write(const bt_encoding *encoding, bt_span text, bt_buffer *out) {
  if (encoding->kind == BT_ENCODING_SINGLE_BYTE) return write_single_bytes(encoding, text, out);
  if (encoding->kind == BT_ENCODING_UTF8) {
    bt_buffer_add(out, text.bytes, text.length);
    return bt_buffer_check(out);
  }
  BT_AUTO(close_converter) iconv_t converter = iconv_open(encoding->converter, "UTF-8");
  if (converter == NO_CONVERTER) return no_converter(encoding);
  convert(converter, &text, out);
  finish(converter, out);
  return text.length ? lacks(encoding, text) : bt_buffer_check(out);
}
