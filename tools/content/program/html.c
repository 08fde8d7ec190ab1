/* The text of an HTML page, as a browser without scripts or style sheets shows it. Gumbo parses it. */
#include "tools/content/program/layout.h"
#include "tools/content/program/parser.h"
#include <ctype.h>
#include <gumbo.h>
#include <strings.h>

#define MAX_DEPTH 10000 /* elements within elements; pages that never close a tag reach thousands */
#define MAX_SPAN 1000   /* columns that one cell covers, as in the HTML standard */
#define MAX_NAME 16

/* What an element inherits. */
typedef struct {
  int depth;
  bool verbatim, invisible;
  bool marked; /* it will be marked as raised, lowered or struck out */
  bool boxes;  /* its parent lays out its children as boxes, as `display: flex` does */
} inherited;

typedef struct {
  const GumboNode *node;
  char name[MAX_NAME];
} element;

static layout page;
static bool at_styled_edge; /* no text has come since an element with a class or a style began or ended */
static bool joined_digits;  /* digits met at such an edge */

static void add_node(const GumboNode *node, inherited outer);

static const char *attribute(const GumboNode *node, const char *name) {
  const GumboAttribute *found = gumbo_get_attribute(&node->v.element.attributes, name);
  return found ? found->value : NULL;
}

static long number_in(const GumboNode *node, const char *name, long fallback) {
  const char *text = attribute(node, name);
  char *end;
  long number = strtol(text ? text : "", &end, 10);
  return text && end != text && labs(number / 2) < INT32_MAX ? number : fallback;
}

/* `words` has a space on each side of each word. */
static bool is_among(const char *name, const char *words) {
  for (const char *at = words; *name && (at = strcasestr(at + 1, name));)
    if (at[-1] == ' ' && at[strlen(name)] == ' ') return true;
  return false;
}

static bool is_tag(const GumboNode *node, GumboTag tag) {
  return node->type == GUMBO_NODE_ELEMENT && node->v.element.tag == tag;
}

static const GumboNode *child(const GumboNode *node, unsigned index) {
  return index < node->v.element.children.length ? node->v.element.children.data[index] : NULL;
}

/* Gumbo has no number for the newer tags, so the name is taken from the source. */
static element element_of(const GumboNode *node) {
  element made = {node, ""};
  GumboStringPiece name = node->v.element.original_tag;
  if (node->v.element.tag == GUMBO_TAG_UNKNOWN) {
    gumbo_tag_from_original_text(&name);
  } else {
    name.data = gumbo_normalized_tagname(node->v.element.tag);
    name.length = strlen(name.data);
  }
  for (size_t i = 0; name.length < MAX_NAME && i < name.length; i++)
    made.name[i] = (char)tolower(name.data[i]);
  return made;
}

/* What the element's own `style` has from the value of `property` on, or "". The last declaration counts. */
static const char *style_value(const GumboNode *node, const char *property) {
  const char *found = "";
  for (const char *at = attribute(node, "style"); at && *at; at += strcspn(at, ";")) {
    at += strspn(at, "; \t\r\n");
    if (strncasecmp(at, property, strlen(property)) != 0) continue;
    const char *rest = at + strlen(property) + strspn(at + strlen(property), " \t\r\n");
    if (*rest == ':') found = rest + strspn(rest, ": \t\r\n");
  }
  return found;
}

/* Whether a word of that value is among `values`. */
static bool has_style(const GumboNode *node, const char *property, const char *values) {
  for (const char *at = style_value(node, property); *at && !strchr(";!", *at); at += strspn(at, " \t\r\n")) {
    char word[MAX_NAME] = "";
    size_t length = strcspn(at, "; \t\r\n!");
    if (length < MAX_NAME) memcpy(word, at, length);
    if (is_among(word, values)) return true;
    at += length;
  }
  return false;
}

static bool is_hidden(const element *self) {
  if (is_among(self->name,
               " script style template iframe datalist noembed noframes rp annotation video audio "))
    return true;
  if (self->node->v.element.tag_namespace == GUMBO_NAMESPACE_SVG && is_among(self->name, " title desc defs "))
    return true;
  if (strcmp(self->name, "dialog") == 0 && !attribute(self->node, "open")) return true;
  return attribute(self->node, "hidden") || has_style(self->node, "display", " none ");
}

static layout_style style_of(const element *self) {
  if (strcmp(self->name, "sup") == 0 || has_style(self->node, "vertical-align", " super "))
    return STYLE_RAISED;
  if (strcmp(self->name, "sub") == 0 || has_style(self->node, "vertical-align", " sub "))
    return STYLE_LOWERED;
  bool struck = is_among(self->name, " s del strike ") ||
                has_style(self->node, "text-decoration", " line-through ") ||
                has_style(self->node, "text-decoration-line", " line-through ");
  return struck ? STYLE_STRUCK : STYLE_PLAIN;
}

static int breaks_round(const element *self) {
  if (has_style(self->node, "display", " inline ")) return 0;
  if (is_among(self->name, " p pre blockquote table title hr h1 h2 h3 h4 h5 h6 xmp listing plaintext "))
    return 2;
  return is_among(self->name,
                  " div li ul ol dl dt dd tr section article aside header footer nav main form "
                  "figure figcaption caption address details summary option fieldset legend center "
                  "dialog hgroup menu dir search textarea ") ||
         has_style(self->node, "display", " block flex grid list-item table table-row ");
}

static void add_children(const GumboNode *node, inherited outer) {
  for (unsigned i = 0; child(node, i); i++) add_node(child(node, i), outer);
}

static void add_list(const element *self, inherited inner) {
  const char *kind = attribute(self->node, "type");
  long step = attribute(self->node, "reversed") ? -1 : 1, items = 0;
  for (unsigned i = 0; child(self->node, i); i++) items += is_tag(child(self->node, i), GUMBO_TAG_LI);
  long number = number_in(self->node, "start", step < 0 ? items : 1);
  for (unsigned i = 0; child(self->node, i); i++) {
    const GumboNode *item = child(self->node, i);
    if (is_tag(item, GUMBO_TAG_LI) && !is_hidden(&(element){item, "li"})) {
      number = number_in(item, "value", number);
      bt_buffer_truncate(&page.lead, 0);
      layout_numeral(&page.lead, number, kind ? kind[0] : '1');
      bt_buffer_text(&page.lead, ". ");
      number += step;
    }
    add_node(item, inner);
  }
}

static bool is_cell(const GumboNode *node) {
  return (is_tag(node, GUMBO_TAG_TD) || is_tag(node, GUMBO_TAG_TH)) && !is_hidden(&(element){node, "td"});
}

/* Whether it holds what a cell of data would not, as the cells of a table that lays out a page do. */
static bool holds_layout(const GumboNode *node, int levels) {
  for (unsigned i = 0; node->type == GUMBO_NODE_ELEMENT && levels > 0 && child(node, i); i++) {
    const GumboNode *inner = child(node, i);
    if (is_tag(inner, GUMBO_TAG_TABLE) || is_tag(inner, GUMBO_TAG_PRE) || holds_layout(inner, levels - 1))
      return true;
  }
  return false;
}

/* A cell that spans columns or rows leaves empty cells, so that the others keep their columns. `covered` has,
 * for each column, the rows that a cell above still takes. */
static void add_row(const GumboNode *row, inherited inner, long covered[MAX_SPAN]) {
  int cells = 0, column = 0;
  for (unsigned i = 0; child(row, i); i++) cells += is_cell(child(row, i));
  bool data = cells > 1 && !holds_layout(row, 5);
  layout_block(&page, 1);
  page.in_row += data;
  for (unsigned i = 0, parted = 0; child(row, i); i++) {
    const GumboNode *cell = child(row, i);
    if (!is_cell(cell)) continue;
    while (column < MAX_SPAN && covered[column] > 0) column++;
    for (; (int)parted < column; parted++) layout_next_cell(&page);
    if (column >= MAX_SPAN) layout_next_cell(&page);
    add_node(cell, inner);
    long span = number_in(cell, "colspan", 1), rows = number_in(cell, "rowspan", 1);
    for (long n = 0; (n == 0 || n < span) && column < MAX_SPAN; n++) covered[column++] = rows;
  }
  for (int i = 0; i < MAX_SPAN; i++) covered[i] -= covered[i] > 0;
  page.in_row -= data;
  layout_block(&page, 1);
}

static void add_rows(const GumboNode *group, inherited inner) {
  BT_AUTO_FREE long *covered = parser_need(calloc(MAX_SPAN, sizeof *covered));
  for (unsigned i = 0; child(group, i); i++)
    if (is_tag(child(group, i), GUMBO_TAG_TR) && !is_hidden(&(element){child(group, i), "tr"}))
      add_row(child(group, i), inner, covered);
}

static void add_field(const GumboNode *node) {
  const char *type = attribute(node, "type"), *value = attribute(node, "value");
  if (type && is_among(type, " checkbox radio ")) {
    layout_words(&page, attribute(node, "checked") ? " [x] " : " [ ] ");
  } else if (value && *value && !(type && is_among(type, " hidden password "))) {
    layout_words(&page, " [");
    layout_words(&page, value);
    layout_words(&page, "] ");
  }
}

static void add_link(const GumboNode *node) {
  const char *target = attribute(node, "href");
  if (target) target += strspn(target, " \t\r\n");
  if (target && *target && *target != '#' && strncasecmp(target, "javascript:", 11) != 0)
    layout_link(&page, target);
}

/* MathML sets the parts of a fraction or a power by their order, with no sign between them. */
static bool add_formula(const element *self, inherited inner) {
  static const char *const signs[][3] = {
      {"mfrac", "/", ""}, {"msup", "^", ""}, {"msub", "_", ""}, {"msubsup", "_", "^"}};
  for (size_t kind = 0; kind < BT_COUNT(signs); kind++) {
    if (strcmp(self->name, signs[kind][0]) != 0) continue;
    for (unsigned i = 0, parts = 0; child(self->node, i); i++) {
      element part = {child(self->node, i), ""};
      if (part.node->type != GUMBO_NODE_ELEMENT) continue;
      part = element_of(part.node);
      bool grouped = !is_among(part.name, " mi mn mo ");
      if (parts == 1 || parts == 2) layout_words(&page, signs[kind][parts]);
      if (grouped) layout_words(&page, "(");
      add_node(part.node, inner);
      if (grouped) layout_words(&page, ")");
      parts++;
    }
    return true;
  }
  return false;
}

static void add_content(const element *self, inherited inner) {
  const GumboNode *node = self->node;
  if (add_formula(self, inner)) return;
  switch (node->v.element.tag) {
  case GUMBO_TAG_BR: return layout_line_break(&page);
  case GUMBO_TAG_OL: return add_list(self, inner);
  case GUMBO_TAG_THEAD:
  case GUMBO_TAG_TBODY:
  case GUMBO_TAG_TFOOT: return add_rows(node, inner);
  case GUMBO_TAG_INPUT: return add_field(node);
  case GUMBO_TAG_IMG:
    if (!attribute(node, "alt") || inner.invisible) return;
    page.space = true;
    layout_words(&page, attribute(node, "alt"));
    page.space = true;
    return;
  case GUMBO_TAG_BASE:
    if (!attribute(node, "href")) return;
    layout_words(&page, "Links are relative to");
    add_link(node);
    return layout_block(&page, 2);
  case GUMBO_TAG_A:
    add_children(node, inner);
    if (!inner.invisible) add_link(node);
    return;
  case GUMBO_TAG_OPTION:
    add_children(node, inner);
    if (attribute(node, "selected")) layout_words(&page, " (selected)");
    return;
  case GUMBO_TAG_Q:
  case GUMBO_TAG_RT:
    layout_words(&page, is_tag(node, GUMBO_TAG_Q) ? "\"" : "(");
    add_children(node, inner);
    return layout_words(&page, is_tag(node, GUMBO_TAG_Q) ? "\"" : ")");
  default: return add_children(node, inner);
  }
}

static void add_element(const GumboNode *node, inherited inner) {
  element self = element_of(node);
  if (++inner.depth > MAX_DEPTH) parser_fail("its elements are nested more than %d deep", MAX_DEPTH);
  if (is_hidden(&self)) return;
  inner.verbatim |= is_among(self.name, " pre textarea xmp listing plaintext ") ||
                    has_style(node, "white-space", " pre pre-wrap pre-line ");
  inner.invisible |= has_style(node, "visibility", " hidden collapse ");
  inner.invisible &= !has_style(node, "visibility", " visible ");
  int breaks = breaks_round(&self);
  bool boxed = inner.boxes || is_among(self.name, " button select text mi mn mo ") ||
               has_style(node, "display", " inline-block inline-flex inline-grid inline-table table-cell ") ||
               has_style(node, "float", " left right ");
  bool styled = attribute(node, "class") || attribute(node, "style") || is_tag(node, GUMBO_TAG_SMALL);
  inner.boxes = has_style(node, "display", " flex grid inline-flex inline-grid ");
  bool heading = is_among(self.name, " h1 h2 h3 h4 h5 h6 "), item = is_tag(node, GUMBO_TAG_LI);
  layout_style style = style_of(&self);
  inner.marked |= style != STYLE_PLAIN;
  size_t start = page.text.length;

  if (breaks) layout_block(&page, breaks);
  page.space |= boxed;
  if (heading) layout_heading(&page, self.name[1] - '0');
  if (item && page.lead.length == 0) bt_buffer_text(&page.lead, "- ");
  at_styled_edge |= styled;
  add_content(&self, inner);
  at_styled_edge |= styled;
  if (heading || item) bt_buffer_truncate(&page.lead, 0);
  layout_mark(&page, start, style);
  page.space |= boxed;
  if (breaks) layout_block(&page, breaks);
}

/* Whether `text` would carry on a number with which the page so far ends. */
static bool continues_number(const char *text) {
  bool parted = page.space || page.breaks > 0 || page.after_script || page.text.length == 0;
  return !parted && isdigit((unsigned char)*text) &&
         isdigit((unsigned char)page.text.bytes[page.text.length - 1]);
}

static void add_node(const GumboNode *node, inherited outer) {
  if (node->type == GUMBO_NODE_ELEMENT) return add_element(node, outer);
  bool text =
      node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE || node->type == GUMBO_NODE_CDATA;
  if (!text) return;
  joined_digits |= at_styled_edge && !outer.invisible && !outer.marked && continues_number(node->v.text.text);
  at_styled_edge = false;
  if (outer.invisible)
    page.space = true;
  else if (outer.verbatim)
    layout_verbatim(&page, bt_span_of(node->v.text.text));
  else
    layout_words(&page, node->v.text.text);
}

int main(void) {
  bt_span html = parser_input();
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  const GumboOutput *parsed = parser_need(gumbo_parse_with_options(&options, html.bytes, html.length));
  add_node(parsed->root, (inherited){0});
  parser_print(&page.text);
  if (joined_digits)
    parser_warn(
        "has a number whose digits are styled apart. They were joined, so 19 with a small 99 reads as "
        "1999");
  return EXIT_SUCCESS;
}
