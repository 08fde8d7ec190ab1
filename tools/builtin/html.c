#include "tools/builtin/html.h"

#include "base/text.h"
#include <strings.h>

#define MAX_TAG_NAME 15
#define MAX_REFERENCE 10 /* bytes between & and ; */

typedef struct {
  const char *at, *end;
  bt_buffer *out;
  size_t start;     /* the length of `out` before this page */
  int breaks;       /* line breaks owed before the next text */
  bool space;       /* a space is owed */
  int verbatim;     /* depth of <pre> */
  const char *lead; /* owed before the next text, as "- " is for a list's item */
  bt_span link;     /* the target of the open <a> */
  int cells;        /* so far in this row */
} page;

/* The names of U+00A0 to U+00FF, in order. */
static const char latin_names[] =
    " nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3"
    " acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde"
    " Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute"
    " Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde"
    " auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute"
    " ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml ";

static const struct {
  const char *name;
  uint32_t code_point;
} other_names[] = {
    {"amp", '&'},      {"lt", '<'},       {"gt", '>'},        {"quot", '"'},      {"apos", '\''},
    {"OElig", 0x152},  {"oelig", 0x153},  {"ensp", ' '},      {"emsp", ' '},      {"thinsp", ' '},
    {"ndash", 0x2013}, {"mdash", 0x2014}, {"lsquo", 0x2018},  {"rsquo", 0x2019},  {"ldquo", 0x201c},
    {"rdquo", 0x201d}, {"bdquo", 0x201e}, {"bull", 0x2022},   {"hellip", 0x2026}, {"euro", 0x20ac},
    {"trade", 0x2122}, {"larr", 0x2190},  {"rarr", 0x2192},   {"minus", 0x2212},  {"ne", 0x2260},
    {"le", 0x2264},    {"ge", 0x2265},    {"dagger", 0x2020}, {"lsaquo", 0x2039}, {"rsaquo", 0x203a},
};

/* Where `word` comes in a list of words with a space on each side; -1 if it does not. */
static int position_in(const char *words, const char *word) {
  size_t length = strlen(word);
  int position = 0;
  for (const char *space = words; space[1]; space = strchr(space + 1, ' '), position++)
    if (strncmp(space + 1, word, length) == 0 && space[1 + length] == ' ') return position;
  return -1;
}

static bool is_among(const char *words, const char *word) { return position_in(words, word) >= 0; }
static bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
static bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

/* The character that `name` (between & and ;) stands for, or 0. */
static uint32_t referenced(const char *name) {
  if (name[0] == '#') {
    bool hexadecimal = (name[1] | 0x20) == 'x';
    const char *digits = name + 1 + hexadecimal;
    if (!*digits || digits[strspn(digits, hexadecimal ? "0123456789abcdefABCDEF" : "0123456789")]) return 0;
    unsigned long number = strtoul(digits, NULL, hexadecimal ? 16 : 10);
    return number == 0 || number > 0x10ffff || (number >= 0xd800 && number < 0xe000) ? 0xfffd
                                                                                     : (uint32_t)number;
  }
  for (size_t index = 0; index < BT_COUNT(other_names); index++)
    if (strcmp(name, other_names[index].name) == 0) return other_names[index].code_point;
  int position = strchr(name, ' ') ? -1 : position_in(latin_names, name);
  return position < 0 ? 0 : position == 0 ? ' ' : 0xa0 + (uint32_t)position;
}

/* Appends the byte or character reference at `at`, and gives what follows it. */
static const char *copy_one(bt_buffer *out, const char *at, const char *end) {
  size_t room = (size_t)(end - at - 1) > MAX_REFERENCE ? MAX_REFERENCE + 1 : (size_t)(end - at - 1);
  const char *semicolon = *at == '&' ? memchr(at + 1, ';', room) : NULL;
  char name[MAX_REFERENCE + 1] = "";
  if (semicolon) memcpy(name, at + 1, (size_t)(semicolon - at - 1));
  uint32_t code_point = *name ? referenced(name) : 0;
  if (code_point) {
    bt_utf8_encode(out, code_point);
    return semicolon + 1;
  }
  bt_buffer_char(out, *at);
  return at + 1;
}

static void settle(page *page) {
  if (page->out->length > page->start) {
    bt_buffer_add(page->out, "\n\n", (size_t)page->breaks);
    if (page->space && page->breaks == 0) bt_buffer_char(page->out, ' ');
  }
  if (page->lead) bt_buffer_text(page->out, page->lead);
  page->breaks = 0;
  page->space = false;
  page->lead = NULL;
}

static void write_text(page *page, const char *at, const char *end) {
  while (at < end) {
    if (is_space(*at) && page->verbatim == 0) {
      page->space = true;
      at++;
    } else {
      settle(page);
      at = copy_one(page->out, at, end);
    }
  }
}

static void owe_breaks(page *page, int count) {
  if (page->breaks < count) page->breaks = count;
}

static void skip_past(page *page, const char *mark) {
  const char *found = memmem(page->at, (size_t)(page->end - page->at), mark, strlen(mark));
  page->at = found ? found + strlen(mark) : page->end;
}

static void skip_spaces(page *page) {
  while (page->at < page->end && is_space(*page->at)) page->at++;
}

static bt_span read_until(page *page, const char *stops, bool or_space) {
  const char *start = page->at;
  while (page->at < page->end && !(*page->at && strchr(stops, *page->at)) &&
         !(or_space && is_space(*page->at)))
    page->at++;
  return (bt_span){start, (size_t)(page->at - start)};
}

/* value: '"' text '"' | "'" text "'" | word */
static bt_span read_value(page *page) {
  skip_spaces(page);
  if (page->at == page->end || (*page->at != '"' && *page->at != '\'')) return read_until(page, ">", true);
  bt_span value = read_until(page, *page->at++ == '"' ? "\"" : "'", false);
  if (page->at < page->end) page->at++;
  return value;
}

/* attributes: {name ["=" value]} ">". Gives the value of the `wanted` one. */
static bt_span read_attributes(page *page, const char *wanted) {
  bt_span found = {0};
  for (skip_spaces(page); page->at < page->end && *page->at != '>'; skip_spaces(page)) {
    bt_span name = read_until(page, "=>", true);
    skip_spaces(page);
    if (page->at == page->end || *page->at != '=') continue;
    page->at++;
    bt_span value = read_value(page);
    if (name.length == strlen(wanted) && strncasecmp(name.bytes, wanted, name.length) == 0) found = value;
  }
  if (page->at < page->end) page->at++;
  return found;
}

static void skip_content(page *page, const char *name) {
  size_t length = strlen(name);
  do skip_past(page, "</");
  while ((size_t)(page->end - page->at) >= length && strncasecmp(page->at, name, length) != 0);
  skip_past(page, ">");
}

static void end_link(page *page) {
  bt_span link = page->link;
  page->link = (bt_span){0};
  if (link.length == 0 || link.bytes[0] == '#') return;
  if (link.length >= 11 && strncasecmp(link.bytes, "javascript:", 11) == 0) return;
  page->space = true;
  settle(page);
  bt_buffer_char(page->out, '(');
  write_text(page, link.bytes, link.bytes + link.length);
  bt_buffer_char(page->out, ')');
}

static void lay_out(page *page, const char *name, bool closing) {
  bool heading = name[0] == 'h' && name[1] >= '1' && name[1] <= '6' && !name[2];
  if (heading || is_among(" p pre blockquote table title hr ", name)) owe_breaks(page, 2);
  if (is_among(" div li ul ol dl dt dd tr section article aside header footer nav main form figure figcaption"
               " caption address details summary option fieldset ",
               name))
    owe_breaks(page, 1);
  if (strcmp(name, "br") == 0 && page->breaks < 2) page->breaks++;
  if (strcmp(name, "pre") == 0) page->verbatim += closing ? -(page->verbatim > 0) : 1;
  if (strcmp(name, "tr") == 0) page->cells = 0;
  if (heading) page->lead = closing ? NULL : &"###### "[6 - (name[1] - '0')];
  if (strcmp(name, "li") == 0) page->lead = closing ? NULL : "- ";
  if (!closing && is_among(" td th ", name) && page->cells++ > 0) {
    page->space = true;
    settle(page);
    bt_buffer_char(page->out, '|');
    page->space = true;
  }
}

/* tag: "<" ["/"] name attributes */
static void read_tag(page *page, bool closing) {
  char name[MAX_TAG_NAME + 1] = "";
  bt_span written = read_until(page, "/>", true);
  for (size_t at = 0; at < written.length && at < MAX_TAG_NAME; at++)
    name[at] = is_letter(written.bytes[at]) ? (char)(written.bytes[at] | 0x20) : written.bytes[at];
  bool image = strcmp(name, "img") == 0;
  bt_span value = read_attributes(page, image ? "alt" : "href");

  if (!closing && (is_among(" script style template iframe ", name) ||
                   (strcmp(name, "svg") == 0 && page->at[-2] != '/'))) {
    skip_content(page, name);
  } else if (image && value.length > 0) {
    write_text(page, value.bytes, value.bytes + value.length);
  } else if (strcmp(name, "a") == 0) {
    end_link(page);
    if (!closing) page->link = value;
  } else {
    lay_out(page, name, closing);
  }
}

/* What follows a "<". */
static void read_markup(page *page) {
  size_t left = (size_t)(page->end - page->at);
  bool closing = left > 1 && page->at[0] == '/';
  if (left >= 3 && memcmp(page->at, "!--", 3) == 0) {
    page->at++; /* so that <!--> is a whole comment, as it is in a browser */
    skip_past(page, "-->");
  } else if (left > 0 && is_letter(page->at[closing])) {
    page->at += closing;
    read_tag(page, closing);
  } else if (left > 0 && (closing || *page->at == '!' || *page->at == '?')) {
    skip_past(page, ">");
  } else {
    write_text(page, page->at - 1, page->at);
  }
}

void bt_html_text(bt_span html, bt_buffer *out) {
  page page = {.at = html.bytes, .end = html.bytes + html.length, .out = out, .start = out->length};
  while (page.at < page.end) {
    const char *open = memchr(page.at, '<', (size_t)(page.end - page.at));
    write_text(&page, page.at, open ? open : page.end);
    page.at = open ? open + 1 : page.end;
    if (open) read_markup(&page);
  }
}
