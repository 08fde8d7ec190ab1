#include "tools/content/pdf.h"

#include "base/media.h"
#include "tools/content/parsers.h"

#define STAMP_BYTES 40 /* of text on a page: a scanner adds no more than its name and a page number */

static bool holds(bt_span bytes, const char *word) {
  return memmem(bytes.bytes, bytes.length, word, strlen(word)) != NULL;
}

/* A picture is a stream, whose dictionary is never compressed. */
static bool has_picture(bt_span bytes) {
  return holds(bytes, "/Subtype /Image") || holds(bytes, "/Subtype/Image") || holds(bytes, "/DCTDecode") ||
         holds(bytes, "/CCITTFaxDecode") || holds(bytes, "/JBIG2Decode") || holds(bytes, "/JPXDecode");
}

static bool is_blank(char byte) { return byte == ' ' || byte == '\n'; }

typedef struct {
  bt_buffer text;
  size_t pages, empty_pages, stamped_pages, most_ink;
} gathered;

static void gathered_free(gathered *all) { bt_buffer_free(&all->text); }

static void add_page(gathered *all, bt_span page) {
  size_t ink = 0;
  for (size_t at = 0; at < page.length; at++) ink += !is_blank(page.bytes[at]);
  while (page.length > 0 && is_blank(page.bytes[page.length - 1])) page.length--;
  while (page.length > 0 && page.bytes[0] == '\n') page = (bt_span){page.bytes + 1, page.length - 1};
  if (all->pages++ > 0) bt_buffer_text(&all->text, "\n\n");
  if (ink > all->most_ink) all->most_ink = ink;
  all->empty_pages += ink == 0;
  all->stamped_pages += ink > 0 && ink <= STAMP_BYTES;
  if (ink == 0)
    bt_buffer_format(&all->text, "[Page %zu has no text. It is empty, or a picture.]", all->pages);
  bt_buffer_add(&all->text, page.bytes, page.length);
}

bt_status bt_pdf_read(bt_span bytes, const bt_content_source *source, json_t **out) {
  BT_AUTO(bt_capture_free) bt_capture parsed = {0};
  BT_AUTO(gathered_free) gathered all = {0};
  BT_TRY(bt_parser_run(BT_PARSER_PDF, bytes, NULL, source->deadline, &parsed));
  bt_span complaints = bt_buffer_span(&parsed.errors);
  if (holds(complaints, "Missing language pack"))
    return bt_fail(BT_TOOL, "its fonts need Poppler's tables. On Debian or Ubuntu: apt install poppler-data");
  for (const char *page = bt_buffer_string(&parsed.output), *end = page + parsed.output.length; page < end;) {
    const char *feed = memchr(page, '\f', (size_t)(end - page));
    add_page(&all, (bt_span){page, (size_t)((feed ? feed : end) - page)});
    page = feed ? feed + 1 : end;
  }
  if (all.most_ink == 0 || (all.most_ink <= STAMP_BYTES && has_picture(bytes)))
    return bt_media_new("application/pdf", bytes, out);
  if (all.empty_pages > 0)
    BT_TRY(bt_content_warn(source, "has no text on %zu of its %zu pages", all.empty_pages, all.pages));
  if (all.stamped_pages > 0 && has_picture(bytes))
    BT_TRY(bt_content_warn(source, "has only a few words on %zu of its %zu pages, which may be scans",
                           all.stamped_pages, all.pages));
  if (holds(complaints, "Syntax Error"))
    BT_TRY(bt_content_warn(source, "is damaged, so some of its text may be missing"));
  BT_TRY(bt_buffer_check(&all.text));
  return bt_json_made(bt_json_string(bt_buffer_span(&all.text)), out);
}
