#include "tools/content/program/layout.h"

#include "tools/content/program/parser.h"
#include <ctype.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define SOFT_HYPHEN "\xc2\xad"

static void settle(layout *page) {
  if (page->text.length > 0) {
    bt_buffer_add(&page->text, "\n\n", (size_t)page->breaks);
    if (page->space && page->breaks == 0) bt_buffer_char(&page->text, ' ');
  }
  bt_buffer_add(&page->text, page->lead.bytes, page->lead.length);
  bt_buffer_truncate(&page->lead, 0);
  page->breaks = 0;
  page->space = false;
}

void layout_verbatim(layout *page, bt_span text) {
  if (text.length == 0) return;
  page->space |= page->after_script && isdigit((unsigned char)text.bytes[0]);
  page->after_script = false;
  settle(page);
  bt_buffer_add(&page->text, text.bytes, text.length);
}

void layout_words(layout *page, const char *text) {
  while (*text) {
    size_t length = 1;
    if (strncmp(text, SOFT_HYPHEN, 2) == 0) {
      length = 2;
    } else if (strncmp(text, NO_BREAK_SPACE, 2) == 0) {
      length = 2;
      page->space = true;
    } else if (isspace((unsigned char)*text)) {
      page->space = true;
    } else {
      length += strcspn(text + 1, " \t\n\v\f\r\xc2");
      layout_verbatim(page, (bt_span){text, length});
    }
    text += length;
  }
}

void layout_block(layout *page, int breaks) {
  if (page->in_row > 0)
    page->space = true;
  else if (page->breaks < breaks)
    page->breaks = breaks;
}

void layout_line_break(layout *page) { layout_block(page, page->breaks < 2 ? page->breaks + 1 : 2); }

void layout_heading(layout *page, int level) {
  for (int i = 0; i < level; i++) bt_buffer_char(&page->lead, '#');
  bt_buffer_char(&page->lead, ' ');
}

void layout_next_cell(layout *page) {
  page->space = true;
  layout_words(page, "| ");
}

void layout_link(layout *page, const char *target) {
  int breaks = page->breaks; /* It stays on the line of the link's text. */
  page->breaks = 0;
  layout_words(page, " (");
  layout_words(page, target);
  layout_words(page, ")");
  page->breaks = breaks;
}

static bool is_one_word(const char *text) {
  for (; *text; text++)
    if (isspace((unsigned char)*text)) return false;
  return true;
}

void layout_mark(layout *page, size_t start, layout_style style) {
  start += strspn(bt_buffer_string(&page->text) + start, " \n");
  if (style == STYLE_PLAIN || start == page->text.length) return;
  BT_AUTO_FREE char *inner = parser_need(strdup(page->text.bytes + start));
  const char *sign = style == STYLE_RAISED ? "^" : "_";
  bt_buffer_truncate(&page->text, start);
  if (style == STYLE_STRUCK)
    bt_buffer_format(&page->text, "~~%s~~", inner);
  else if (is_one_word(inner))
    bt_buffer_format(&page->text, "%s%s", sign, inner);
  else
    bt_buffer_format(&page->text, "%s(%s)", sign, inner);
  page->after_script = style != STYLE_STRUCK;
}

static void add_roman(bt_buffer *out, long number) {
  static const struct {
    int value;
    const char *letters;
  } numerals[] = {{1000, "m"}, {900, "cm"}, {500, "d"}, {400, "cd"}, {100, "c"}, {90, "xc"}, {50, "l"},
                  {40, "xl"},  {10, "x"},   {9, "ix"},  {5, "v"},    {4, "iv"},  {1, "i"}};
  for (size_t i = 0; i < BT_COUNT(numerals); i++)
    for (; number >= numerals[i].value; number -= numerals[i].value) bt_buffer_text(out, numerals[i].letters);
}

static void add_letters(bt_buffer *out, long number) {
  if (number > 26) add_letters(out, (number - 1) / 26);
  bt_buffer_char(out, (char)('a' + (number - 1) % 26));
}

void layout_numeral(bt_buffer *out, long number, char kind) {
  size_t start = out->length;
  bool spellable = number > 0 && number < 4000;
  if (spellable && tolower(kind) == 'a')
    add_letters(out, number);
  else if (spellable && tolower(kind) == 'i')
    add_roman(out, number);
  else
    bt_buffer_format(out, "%ld", number);
  for (; isupper(kind) && start < out->length; start++) out->bytes[start] = (char)toupper(out->bytes[start]);
}
