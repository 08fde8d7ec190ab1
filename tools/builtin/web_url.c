#include "tools/builtin/web_url.h"

#include "base/dynlib.h"
#include "base/text.h"
#include <strings.h>
#include <unicode/uidna.h>

#define IDNA_SYMBOLS(X) X(uidna_openUTS46) X(uidna_close) X(uidna_nameToASCII_UTF8)
BT_DYNLIB(idna, "libicuuc.so." U_ICU_VERSION_SHORT, IDNA_SYMBOLS)

#define MAX_HOST 255
#define DELETE 0x7f
#define SCHEME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-"
#define NOT_IN_HOSTS " #%/<>?@\\^|"
/* Browsers accept these in a name. */
#define HYPHEN_FAULTS (UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4)

static bt_status bad_host(void) { return bt_fail(BT_TOOL, "the URL's host is not a valid name"); }

static bt_status add_international_host(bt_span host, bt_buffer *out) {
  char ascii[MAX_HOST + 1] = {0};
  UErrorCode error = U_ZERO_ERROR;
  UIDNAInfo info = UIDNA_INFO_INITIALIZER;
  BT_TRY(bt_as_kind(idna_load(), BT_TOOL));
  UIDNA *rules =
      idna.uidna_openUTS46(UIDNA_NONTRANSITIONAL_TO_ASCII | UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ, &error);
  idna.uidna_nameToASCII_UTF8(rules, host.bytes, (int32_t)host.length, ascii, MAX_HOST, &info, &error);
  idna.uidna_close(rules);
  if (U_FAILURE(error) || (info.errors & ~(uint32_t)HYPHEN_FAULTS) || strpbrk(ascii, NOT_IN_HOSTS ":[]"))
    return bad_host();
  bt_buffer_text(out, ascii);
  return BT_OK;
}

static bt_status add_authority(bt_span authority, bt_buffer *out) {
  bool international = false;
  if (memchr(authority.bytes, '@', authority.length))
    return bt_fail(BT_TOOL, "a URL with a user name is not fetched");
  if (authority.length == 0) return bad_host();
  for (size_t at = 0; at < authority.length; at++) {
    unsigned char byte = (unsigned char)authority.bytes[at];
    if (byte < ' ' || byte == DELETE || strchr(NOT_IN_HOSTS, byte)) return bad_host();
    international |= byte >= 0x80;
  }
  size_t at = 0;
  if (international) {
    while (at < authority.length && authority.bytes[at] != ':') at++;
    BT_TRY(add_international_host((bt_span){authority.bytes, at}, out));
  }
  for (; at < authority.length; at++) {
    char byte = authority.bytes[at];
    if (byte & 0x80) return bt_fail(BT_TOOL, "the URL's port is not a number");
    bt_buffer_char(out, byte >= 'A' && byte <= 'Z' ? (char)(byte - 'A' + 'a') : byte);
  }
  return BT_OK;
}

/* A % is left alone, so what is already encoded stays as it is. */
static void add_encoded(bt_span text, const char *also, bt_buffer *out) {
  for (size_t at = 0; at < text.length; at++) {
    unsigned char byte = (unsigned char)text.bytes[at];
    if (byte == '\t' || byte == '\n' || byte == '\r') continue;
    if (byte <= ' ' || byte > '~' || strchr(also, byte))
      bt_buffer_format(out, "%%%02X", byte);
    else
      bt_buffer_char(out, (char)byte);
  }
}

/* "." and ".." count however they are spelt. libcurl resolves them once they are plain. */
static bt_span plain_segment(bt_span segment) {
  static const char *const spellings[][2] = {{"%2e", "."}, {"%2e%2e", ".."}, {".%2e", ".."}, {"%2e.", ".."}};
  for (size_t i = 0; i < BT_COUNT(spellings); i++)
    if (segment.length == strlen(spellings[i][0]) &&
        strncasecmp(segment.bytes, spellings[i][0], segment.length) == 0)
      return bt_span_of(spellings[i][1]);
  return segment;
}

/* Gives what follows the path. */
static const char *add_path(const char *at, bt_buffer *out) {
  for (;; at++) {
    size_t length = strcspn(at, "/\\?#");
    add_encoded(plain_segment((bt_span){at, length}), "\"<>^`{}", out);
    at += length;
    if (*at != '/' && *at != '\\') return at;
    bt_buffer_char(out, '/');
  }
}

bt_status bt_web_url_spell(const char *url, char **out) {
  BT_AUTO_BUFFER bt_buffer spelt = {0};
  url += strspn(url, " \t\r\n");
  size_t length = strlen(url);
  while (length > 0 && (unsigned char)url[length - 1] <= ' ') length--;
  BT_AUTO_FREE char *trimmed = strndup(url, length);
  if (!trimmed) return bt_out_of_memory();
  size_t scheme = strspn(trimmed, SCHEME_LETTERS);
  const char *at = trimmed + (trimmed[scheme] == ':' ? scheme + 1 : 0);
  bt_buffer_add(&spelt, trimmed, (size_t)(at - trimmed));
  if (strspn(at, "/\\") >= 2) {
    bt_span authority = {at + 2, strcspn(at + 2, "/?#")};
    bt_buffer_text(&spelt, "//");
    BT_TRY(add_authority(authority, &spelt));
    at = authority.bytes + authority.length;
  }
  at = add_path(at, &spelt);
  add_encoded((bt_span){at, strcspn(at, "#")}, "\"<>'", &spelt);
  return bt_buffer_take(&spelt, out);
}
