#include "tools/content/format.h"

#include "base/text.h"
#include <ctype.h>
#include <strings.h>

#define PDF_WINDOW 1024     /* bytes in which viewers look for the start of a PDF */
#define HEADER_WINDOW 65536 /* bytes in which a mail's headers must show what it is */
#define BYTES(literal)                                                                                       \
  { literal, sizeof(literal) - 1 }
#define UNKNOWN_TYPE "application/octet-stream"

static const bt_format_found pdf = {BT_FORMAT_PDF, "application/pdf", "a PDF"};

static const struct {
  size_t offset;
  bt_span signature;
  bt_format_found format;
} signatures[] = {
    {0, BYTES("\x89PNG\r\n\x1a\n"), {BT_FORMAT_IMAGE, "image/png", "an image"}},
    {0, BYTES("\xff\xd8\xff"), {BT_FORMAT_IMAGE, "image/jpeg", "an image"}},
    {0, BYTES("GIF87a"), {BT_FORMAT_IMAGE, "image/gif", "an image"}},
    {0, BYTES("GIF89a"), {BT_FORMAT_IMAGE, "image/gif", "an image"}},
    {8, BYTES("WEBPVP8"), {BT_FORMAT_IMAGE, "image/webp", "an image"}},
    {0, BYTES("II*\0"), {BT_FORMAT_IMAGE, "image/tiff", "an image"}},
    {0, BYTES("MM\0*"), {BT_FORMAT_IMAGE, "image/tiff", "an image"}},
    {4, BYTES("ftypheic"), {BT_FORMAT_IMAGE, "image/heic", "an image"}},
    {4, BYTES("ftypavif"), {BT_FORMAT_IMAGE, "image/avif", "an image"}},
    {0, BYTES("PK\3\4"), {BT_FORMAT_ZIP, "application/zip", "a ZIP archive or an office document"}},
    {0, BYTES("\x1f\x8b\x08"), {BT_FORMAT_OTHER, "application/gzip", "a gzip archive"}},
    {0, BYTES("\177ELF"), {BT_FORMAT_OTHER, UNKNOWN_TYPE, "a program"}},
    {0, BYTES("SQLite format 3\0"), {BT_FORMAT_OTHER, "application/vnd.sqlite3", "an SQLite database"}},
};

/* An older office document is a container, told apart by the names of its streams, which are in UTF-16. */
static const struct {
  bt_span stream;
  bt_format_found format;
} containers[] = {
    {BYTES("E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e\0"),
     {BT_FORMAT_OTHER, UNKNOWN_TYPE, "an office document with a password"}},
    {BYTES("_\0_\0s\0u\0b\0s\0t\0g\0"),
     {BT_FORMAT_OTHER, "application/vnd.ms-outlook", "an Outlook message"}},
    {BYTES("W\0o\0r\0d\0D\0o\0c\0u\0m\0e\0n\0t\0"),
     {BT_FORMAT_OLD_WORD, "application/msword", "a Word document"}},
    {BYTES("W\0o\0r\0k\0b\0o\0o\0k\0"),
     {BT_FORMAT_OLD_EXCEL, "application/vnd.ms-excel", "an Excel workbook"}},
};

static bool has_at(bt_span bytes, size_t offset, bt_span part) {
  return bytes.length >= offset + part.length && memcmp(bytes.bytes + offset, part.bytes, part.length) == 0;
}

static bool has_ending(const char *name, const char *ending) {
  const char *dot = name ? strrchr(name, '.') : NULL;
  return dot && strcasecmp(dot, ending) == 0;
}

static bool has_type(const char *media_type, const char *wanted) {
  return media_type && strcspn(media_type, "; ") == strlen(wanted) &&
         strncasecmp(media_type, wanted, strlen(wanted)) == 0;
}

static bool is_pdf(bt_span bytes, const char *name, const char *media_type) {
  size_t window = bytes.length < PDF_WINDOW ? bytes.length : PDF_WINDOW;
  /* A search asks this of every file, and memchr is many times as fast. */
  const char *start = memchr(bytes.bytes, '%', window) ? memmem(bytes.bytes, window, "%PDF-", 5) : NULL;
  if (!start) return false;
  const char *first = bytes.bytes;
  while (first < start && strchr(" \t\r\n\xef\xbb\xbf", *first)) first++;
  return first == start || has_ending(name, ".pdf") || has_type(media_type, "application/pdf");
}

/* Whether it starts with header lines, among which are From and MIME-Version. */
static bool has_mail_headers(bt_span bytes) {
  bool from = false, mime = false;
  const char *end = bytes.bytes + (bytes.length < HEADER_WINDOW ? bytes.length : HEADER_WINDOW), *feed;
  for (const char *line = bytes.bytes; (feed = memchr(line, '\n', (size_t)(end - line))); line = feed + 1) {
    if (line > bytes.bytes && (*line == ' ' || *line == '\t')) continue;
    size_t length = strcspn(line, ": \n");
    if (line[length] != ':') break;
    from |= length == 4 && strncasecmp(line, "From", length) == 0;
    mime |= length == 12 && strncasecmp(line, "MIME-Version", length) == 0;
  }
  return from && mime;
}

static bool has_clock_time(bt_span line) {
  for (size_t at = 1; at + 1 < line.length; at++)
    if (line.bytes[at] == ':' && isdigit((unsigned char)line.bytes[at - 1]) &&
        isdigit((unsigned char)line.bytes[at + 1]))
      return true;
  return false;
}

static bool starts_with_header(bt_span bytes) {
  size_t at = 0;
  while (at < bytes.length && (isalnum((unsigned char)bytes.bytes[at]) || bytes.bytes[at] == '-')) at++;
  return at > 0 && has_at(bytes, at, (bt_span)BYTES(":"));
}

/* In an mbox, each mail's headers follow a line of "From ", a sender and a time. Some programs give neither.
 */
static bool starts_as_mbox(bt_span bytes) {
  const char *feed =
      has_at(bytes, 0, (bt_span)BYTES("From ")) ? memchr(bytes.bytes, '\n', bytes.length) : NULL;
  if (!feed) return false;
  bt_span line = {bytes.bytes, (size_t)(feed - bytes.bytes)};
  bool is_bare = line.bytes + strlen("From") + strspn(line.bytes + strlen("From"), " -\r") == feed;
  bt_span_skip(&bytes, line.length + 1);
  return (is_bare || has_clock_time(line)) && starts_with_header(bytes);
}

/* Editors and downloads put a byte-order mark or empty lines first, and the mail parser passes over them. */
static bt_span from_first_line(bt_span bytes) {
  bytes = bt_without_bom(bytes);
  while (bytes.length > 0 && (bytes.bytes[0] == '\r' || bytes.bytes[0] == '\n')) bt_span_skip(&bytes, 1);
  return bytes;
}

/* The mail parser would take the later ones for the first one's body, or drop them. */
static bool has_several_mails(bt_span bytes) {
  bytes = from_first_line(bytes);
  if (!starts_as_mbox(bytes)) return false;
  for (const char *feed; (feed = memmem(bytes.bytes, bytes.length, "\nFrom ", 6));) {
    bt_span_skip(&bytes, (size_t)(feed + 1 - bytes.bytes));
    if (starts_as_mbox(bytes)) return true;
  }
  return false;
}

const char *bt_format_unparsed(bt_span bytes, const char *name) {
  bytes = from_first_line(bytes);
  if (has_at(bytes, 0, (bt_span)BYTES("{\\rtf"))) return "an RTF document";
  /* Git writes a patch as an mbox, and people read it as it is. */
  bool is_patch = has_ending(name, ".patch") || has_ending(name, ".diff");
  return starts_as_mbox(bytes) && !is_patch ? "an mbox of mail" : NULL;
}

bool bt_format_is_container(bt_span head) {
  return has_at(head, 0, (bt_span)BYTES("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"));
}

bt_format_found bt_format_of(bt_span bytes, const char *name, const char *media_type) {
  for (size_t i = 0; i < BT_COUNT(signatures); i++)
    if (has_at(bytes, signatures[i].offset, signatures[i].signature)) return signatures[i].format;
  if (has_at(bytes, 0, (bt_span)BYTES("BM")) && has_at(bytes, 6, (bt_span)BYTES("\0\0\0\0")))
    return (bt_format_found){BT_FORMAT_IMAGE, "image/bmp", "an image"};
  if (bt_format_is_container(bytes)) {
    for (size_t i = 0; i < BT_COUNT(containers); i++)
      if (memmem(bytes.bytes, bytes.length, containers[i].stream.bytes, containers[i].stream.length))
        return containers[i].format;
    return (bt_format_found){BT_FORMAT_OTHER, UNKNOWN_TYPE, "an older office file"};
  }
  if (is_pdf(bytes, name, media_type)) return pdf;
  bool is_called_mail = has_ending(name, ".eml") || has_type(media_type, "message/rfc822");
  if ((is_called_mail && !has_several_mails(bytes)) ||
      ((!media_type || has_type(media_type, UNKNOWN_TYPE)) && has_mail_headers(bytes)))
    return (bt_format_found){BT_FORMAT_MAIL, "message/rfc822", "a mail"};
  if (has_type(media_type, "text/html") || has_type(media_type, "application/xhtml+xml"))
    return (bt_format_found){BT_FORMAT_HTML, "text/html", "a page"};
  return (bt_format_found){BT_FORMAT_PLAIN, UNKNOWN_TYPE, "binary data"};
}

bool bt_format_is_document(bt_format_found format) {
  switch (format.kind) {
  case BT_FORMAT_MAIL:
  case BT_FORMAT_PDF:
  case BT_FORMAT_ZIP:
  case BT_FORMAT_OLD_WORD:
  case BT_FORMAT_OLD_EXCEL: return true;
  default: return false;
  }
}

bool bt_format_promises_text(bt_format_found format, const char *name) {
  static const char *const endings[] = {".docx", ".docm", ".dotx", ".xlsx", ".xlsm", ".xltx"};
  if (format.kind != BT_FORMAT_ZIP) return bt_format_is_document(format);
  for (size_t i = 0; i < BT_COUNT(endings); i++)
    if (has_ending(name, endings[i])) return true;
  return false;
}
