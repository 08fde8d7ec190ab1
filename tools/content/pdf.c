#include "tools/content/pdf.h"

#include "base/media.h"
#include "base/text.h"
#include "tools/content/parsers.h"
#include "tools/content/pdf_figures.h"
#include "tools/content/pdf_strikes.h"

#define STAMP_BYTES 40 /* of text on a page: a scanner adds no more than its name and a page number */
#define MAX_BOXED_TEXT ((size_t)4 << 20) /* Its words with their boxes are over ten times as long. */
#define MAX_ON_PAGE 20000                /* words, or rules; each is compared with the others */
#define MAX_COMPARISONS 1000000000       /* of that kind, on all pages */
#define BOTH_MARKS "raised digits or struck-out text"

static bool holds(bt_span bytes, const char *word) {
  return memmem(bytes.bytes, bytes.length, word, strlen(word)) != NULL;
}

/* A picture is a stream, whose dictionary is never compressed. */
static bool has_picture(bt_span bytes) {
  return holds(bytes, "/Subtype /Image") || holds(bytes, "/Subtype/Image") || holds(bytes, "/DCTDecode") ||
         holds(bytes, "/CCITTFaxDecode") || holds(bytes, "/JBIG2Decode") || holds(bytes, "/JPXDecode");
}

static bool is_blank(char byte) { return byte == ' ' || byte == '\n'; }

static size_t ink_of(bt_span page) {
  size_t ink = 0;
  for (size_t at = 0; at < page.length; at++) ink += !is_blank(page.bytes[at]);
  return ink;
}

static bool is_only_pictures(bt_span bytes, bt_span text) {
  size_t most_ink = 0;
  while (text.length > 0 && most_ink <= STAMP_BYTES) {
    size_t ink = ink_of(bt_take_until(&text, "\f"));
    if (ink > most_ink) most_ink = ink;
  }
  return most_ink == 0 || (most_ink <= STAMP_BYTES && has_picture(bytes));
}

typedef struct {
  bt_buffer text;
  size_t pages, empty_pages, stamped_pages, crowded_pages;
  uint64_t comparisons;
  bt_span boxes, drawing; /* of the pages that are still to come */
  bool has_joined_digits, has_unmarked_strikes;
} gathered;

static void gathered_free(gathered *all) { bt_buffer_free(&all->text); }

/* Leaves out what would take too long to compare. */
static void keep_within_limits(gathered *all, bt_pdf_words *words, bt_pdf_rules *rules) {
  size_t found = words->count + rules->count;
  if (words->count > MAX_ON_PAGE) words->count = 0;
  if (rules->count > MAX_ON_PAGE) rules->count = 0;
  uint64_t needed = (uint64_t)words->count * (words->count + rules->count);
  if (all->comparisons + needed > MAX_COMPARISONS)
    words->count = 0;
  else
    all->comparisons += needed;
  all->crowded_pages += words->count + rules->count < found;
}

static bt_status add_marked(gathered *all, bt_span page) {
  BT_AUTO(bt_pdf_words_free) bt_pdf_words words = {0};
  BT_AUTO(bt_pdf_rules_free) bt_pdf_rules rules = {0};
  BT_AUTO_BUFFER bt_buffer struck = {0};
  BT_TRY(bt_pdf_words_take(&all->boxes, &words));
  BT_TRY(bt_pdf_rules_take(&all->drawing, &rules));
  keep_within_limits(all, &words, &rules);
  BT_TRY(bt_pdf_mark_strikes(page, words, rules, &struck, &all->has_unmarked_strikes));
  return bt_pdf_mark_figures(bt_buffer_span(&struck), words, &all->text, &all->has_joined_digits);
}

static bt_status add_page(gathered *all, bt_span page) {
  size_t ink = ink_of(page);
  while (page.length > 0 && is_blank(page.bytes[page.length - 1])) page.length--;
  while (page.length > 0 && page.bytes[0] == '\n') page = (bt_span){page.bytes + 1, page.length - 1};
  if (all->pages++ > 0) bt_buffer_text(&all->text, "\n\n");
  all->empty_pages += ink == 0;
  all->stamped_pages += ink > 0 && ink <= STAMP_BYTES;
  if (ink == 0)
    bt_buffer_format(&all->text, "[Page %zu has no text. It is empty, or a picture.]", all->pages);
  return add_marked(all, page);
}

/* Runs a parser that only adds to the text. If it fails, there is a warning, and `out` has no output. */
static bt_status look_again(bt_document_parser parser, const char *sought, bt_span bytes,
                            const bt_content_source *source, bt_capture *out) {
  bt_status status = bt_parser_run(parser, bytes, NULL, source->deadline, out);
  if (!bt_failed(status) || status.error->kind != BT_TOOL) return status;
  bt_buffer_truncate(&out->output, 0);
  bt_status warned = bt_content_warn(source, "was not checked for %s: %s", sought, status.error->message);
  bt_status_free(status);
  return warned;
}

static bt_status find_shapes(bt_span bytes, bt_span text, const bt_content_source *source, bt_capture *boxes,
                             bt_capture *drawing) {
  if (text.length > MAX_BOXED_TEXT)
    return bt_content_warn(source, "was not checked for " BOTH_MARKS ": its text is over %zu MiB",
                           MAX_BOXED_TEXT >> 20);
  BT_TRY(look_again(BT_PARSER_PDF_BOXES, BOTH_MARKS, bytes, source, boxes));
  if (boxes->output.length == 0) return BT_OK;
  return look_again(BT_PARSER_PDF_DRAWING, "struck-out text", bytes, source, drawing);
}

/* A tick is often drawn, and then is not text. Where objects are compressed, only Poppler can see a form. */
static bt_status warn_of_form(bt_span bytes, const bt_content_source *source) {
  BT_AUTO(bt_capture_free) bt_capture facts = {0};
  bool has_buttons = holds(bytes, "/FT /Btn") || holds(bytes, "/FT/Btn");
  if (!has_buttons && holds(bytes, "/ObjStm"))
    BT_TRY(look_again(BT_PARSER_PDF_FACTS, "a form", bytes, source, &facts));
  const char *line = strstr(bt_buffer_string(&facts.output), "\nForm:");
  bool has_form = line && !holds(bt_line_around(bt_span_of(line), 1), "none");
  if (!has_buttons && !has_form) return BT_OK;
  return bt_content_warn(source, "has a form, and its text may not show which boxes are ticked");
}

static bt_status warn_of_pages(const gathered *all, bt_span bytes, const bt_content_source *source) {
  if (all->empty_pages > 0)
    BT_TRY(bt_content_warn(source, "has no text on %zu of its %zu pages", all->empty_pages, all->pages));
  if (all->stamped_pages > 0 && has_picture(bytes))
    BT_TRY(bt_content_warn(source, "has only a few words on %zu of its %zu pages, which may be scans",
                           all->stamped_pages, all->pages));
  if (all->crowded_pages > 0)
    BT_TRY(bt_content_warn(source, "has too many words or rules to check %zu of its pages for " BOTH_MARKS,
                           all->crowded_pages));
  if (all->has_joined_digits)
    BT_TRY(bt_content_warn(source, "has a number with digits that are styled apart, and are read as joined"));
  if (all->has_unmarked_strikes)
    return bt_content_warn(source,
                           "may have struck-out text that is not marked, and is listed after its page");
  /* pdftops leaves out an annotation that is only for the screen. */
  if (holds(bytes, "/StrikeOut"))
    return bt_content_warn(source,
                           "has a comment that strikes text out, which is marked only if it is printed");
  return BT_OK;
}

bt_status bt_pdf_read(bt_span bytes, const bt_content_source *source, json_t **out) {
  BT_AUTO(bt_capture_free) bt_capture parsed = {0};
  BT_AUTO(bt_capture_free) bt_capture boxes = {0};
  BT_AUTO(bt_capture_free) bt_capture drawing = {0};
  BT_AUTO(gathered_free) gathered all = {0};
  BT_TRY(bt_parser_run(BT_PARSER_PDF, bytes, NULL, source->deadline, &parsed));
  bt_span text = bt_buffer_span(&parsed.output), complaints = bt_buffer_span(&parsed.errors);
  if (holds(complaints, "Missing language pack"))
    return bt_fail(BT_TOOL, "its fonts need Poppler's tables. On Debian or Ubuntu: apt install poppler-data");
  if (is_only_pictures(bytes, text)) return bt_media_new("application/pdf", bytes, out);
  BT_TRY(find_shapes(bytes, text, source, &boxes, &drawing));
  all.boxes = bt_buffer_span(&boxes.output);
  all.drawing = bt_buffer_span(&drawing.output);
  while (text.length > 0) {
    BT_TRY(bt_deadline_check(source->deadline));
    BT_TRY(add_page(&all, bt_take_until(&text, "\f")));
  }
  BT_TRY(warn_of_pages(&all, bytes, source));
  if (holds(complaints, "Syntax Error"))
    BT_TRY(bt_content_warn(source, "is damaged, so some of its text may be missing"));
  BT_TRY(warn_of_form(bytes, source));
  return bt_json_made(bt_json_string(bt_buffer_span(&all.text)), out);
}
