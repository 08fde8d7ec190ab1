#include "tools/builtin/charset.h"

#include "base/text.h"
#include <iconv.h>
#include <strings.h>

#define DECLARATION_WINDOW 1024 /* bytes at the start of a page in which a browser looks for its charset */

/* A page chooses which of the C library's converters runs, so it may choose only among the common ones. */
static const struct {
  const char *label, *converter;
} charsets[] = {
    {"iso-8859-1", "WINDOWS-1252"},
    {"latin1", "WINDOWS-1252"},
    {"windows-1252", "WINDOWS-1252"},
    {"iso-8859-2", "ISO-8859-2"},
    {"iso-8859-7", "ISO-8859-7"},
    {"iso-8859-9", "WINDOWS-1254"},
    {"iso-8859-15", "ISO-8859-15"},
    {"windows-1250", "WINDOWS-1250"},
    {"windows-1251", "WINDOWS-1251"},
    {"windows-1256", "WINDOWS-1256"},
    {"koi8-r", "KOI8-R"},
    {"shift_jis", "CP932"},
    {"euc-jp", "EUC-JP"},
    {"euc-kr", "CP949"},
    {"gb2312", "GBK"},
    {"gbk", "GBK"},
    {"big5", "BIG5"},
};

/* The label that follows "charset=" in `text`, or NULL. */
static const char *find_label(const char *text) {
  const char *found = strcasestr(text, "charset=");
  return found ? found + strlen("charset=") + strspn(found + strlen("charset="), "\"' ") : NULL;
}

static const char *choose_converter(bt_span bytes, const char *content_type, bool is_html) {
  char start[DECLARATION_WINDOW + 1] = "";
  memcpy(start, bytes.bytes, bytes.length < DECLARATION_WINDOW ? bytes.length : DECLARATION_WINDOW);
  if (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0) return "UTF-16";
  if (bt_without_bom(bytes).length != bytes.length) return NULL;
  const char *label = find_label(content_type);
  if (!label && is_html) label = find_label(start);
  size_t length = label ? strcspn(label, "\"'; />\r\n") : 0;
  for (size_t index = 0; label && index < BT_COUNT(charsets); index++)
    if (strlen(charsets[index].label) == length && strncasecmp(label, charsets[index].label, length) == 0)
      return charsets[index].converter;
  return NULL;
}

void bt_charset_decode(bt_span bytes, const char *content_type, bool is_html, bt_buffer *out) {
  const char *name = choose_converter(bytes, content_type, is_html);
  iconv_t converter = name ? iconv_open("UTF-8", name) : (iconv_t)-1;
  if (converter == (iconv_t)-1) {
    bt_utf8_mend(out, bt_without_bom(bytes));
    return;
  }
  char *input = (char *)bytes.bytes;
  for (size_t left = bytes.length; left > 0;) {
    char chunk[4096], *end = chunk;
    size_t room = sizeof chunk;
    bool stuck = iconv(converter, &input, &left, &end, &room) == (size_t)-1 && errno != E2BIG;
    bt_buffer_add(out, chunk, (size_t)(end - chunk));
    if (stuck) bt_utf8_encode(out, 0xfffd);
    if (stuck && left > 0) {
      input++;
      left--;
    }
  }
  iconv_close(converter);
}
