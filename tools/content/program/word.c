/* The text of a Word document, with its tracked changes accepted, and of slides, which are written alike.
 *
 * The programs that convert these, such as pandoc and LibreOffice, are hundreds of megabytes, and too slow to
 * start for each file. */
#include "tools/content/program/layout.h"
#include "tools/content/program/package.h"
#include "tools/content/program/parser.h"

#define LEVELS 9        /* of a list, as the standard has it */
#define MAX_LISTS 4096  /* that are counted apart */
#define MAX_SPAN 64     /* columns that one cell covers; Word has at most 63 */
#define MAX_ANCESTORS 8 /* styles that are based on each other */
#define LEAST_SHIFT 6   /* half points by which text counts as raised or lowered; less only aligns it */

static layout page;
static package_part current;
static xmlNode *numbering, *styles;
static const xmlNode *paragraph_style; /* of the paragraph that is being read, or NULL */

/* Word cuts text into runs anywhere, so neighbours of one style are marked together. */
static struct {
  layout_style style;
  size_t start;
} stretch;

static void add_node(xmlNode *node);

static void add_children(const xmlNode *node) {
  for (xmlNode *child = node ? node->children : NULL; child; child = child->next) add_node(child);
}

static const char *setting(const xmlNode *properties, const char *name) {
  return xml_attribute(xml_first(properties, name), "val");
}

static xmlNode *find(const xmlNode *parent, const char *name, const char *key, const char *value) {
  if (!value) return NULL;
  XML_EACH(node, parent, name) {
    if (xml_attribute_is(node, key, value)) return node;
  }
  return NULL;
}

/* ---- Lists. Their numbers are not in the text, though contracts refer to them. ---- */

static const xmlNode *level_of(const xmlNode *list, long level) {
  XML_EACH(node, list, "lvl") {
    if (xml_number(node, "ilvl", 0) == level) return node;
  }
  return NULL;
}

static char numeral_kind(const xmlNode *level) {
  static const char *const kinds[][2] = {
      {"lowerLetter", "a"}, {"upperLetter", "A"}, {"lowerRoman", "i"}, {"upperRoman", "I"}};
  for (size_t i = 0; i < BT_COUNT(kinds); i++)
    if (xml_attribute_is(xml_first(level, "numFmt"), "val", kinds[i][0])) return kinds[i][1][0];
  return '1';
}

/* A paragraph's place in a list is its own, or else its style's. */
static const xmlNode *place_in_list(const xmlNode *properties) {
  const xmlNode *place = xml_first(properties, "numPr");
  const xmlNode *style = find(styles, "style", "styleId", setting(properties, "pStyle"));
  for (int i = 0; !place && style && i < MAX_ANCESTORS; i++) {
    place = xml_first(xml_first(style, "pPr"), "numPr");
    style = find(styles, "style", "styleId", setting(style, "basedOn"));
  }
  return place;
}

/* Counts this item, and gives how many items each level of its list has had. A list may be carried on or
 * restarted by another `use` of it. */
static const long *count_item(xmlNode *use, const xmlNode *list, long level) {
  static long counts[MAX_LISTS][LEVELS];
  long *own = counts[(unsigned long)xml_number(list, "abstractNumId", 0) % MAX_LISTS];
  for (xmlNode *change; (change = xml_first(use, "lvlOverride")); xmlUnlinkNode(change)) {
    long changed = xml_number(change, "ilvl", 0);
    if (changed < 0 || changed >= LEVELS || !xml_first(change, "startOverride")) continue;
    own[changed] = xml_number(xml_first(change, "startOverride"), "val", 1) -
                   xml_number(xml_first(level_of(list, changed), "start"), "val", 1);
  }
  own[level]++;
  for (long deeper = level + 1; deeper < LEVELS; deeper++) own[deeper] = 0;
  return own;
}

static void add_list_marker(const xmlNode *properties) {
  const xmlNode *place = place_in_list(properties);
  xmlNode *use = find(numbering, "num", "numId", setting(place, "numId"));
  const xmlNode *list = find(numbering, "abstractNum", "abstractNumId", setting(use, "abstractNumId"));
  long level = xml_number(xml_first(place, "ilvl"), "val", 0);
  if (!list || level < 0 || level >= LEVELS) return;
  const long *counts = count_item(use, list, level);
  const char *pattern = setting(level_of(list, level), "lvlText");
  if (!pattern || xml_attribute_is(xml_first(level_of(list, level), "numFmt"), "val", "bullet"))
    pattern = "-";
  for (; *pattern; pattern++) {
    if (pattern[0] != '%' || pattern[1] < '1' || pattern[1] > '9') {
      bt_buffer_char(&page.lead, *pattern);
      continue;
    }
    long shown = *++pattern - '1', earlier = counts[shown] > 0 ? counts[shown] - 1 : 0;
    const xmlNode *format = level_of(list, shown);
    layout_numeral(&page.lead, xml_number(xml_first(format, "start"), "val", 1) + earlier,
                   numeral_kind(format));
  }
  if (page.lead.length > 0) bt_buffer_char(&page.lead, ' ');
}

/* ---- Paragraphs, runs and tables ---- */

static void use_style(layout_style style) {
  if (style == stretch.style) return;
  layout_mark(&page, stretch.start, stretch.style);
  stretch.style = style;
  stretch.start = page.text.length;
}

static void add_paragraph(xmlNode *node) {
  const xmlNode *properties = xml_first(node, "pPr");
  const char *style = setting(properties, "pStyle");
  use_style(STYLE_PLAIN);
  layout_block(&page, 1);
  if (style && strncmp(style, "Heading", 7) == 0 && style[7] >= '1' && style[7] <= '6') {
    layout_block(&page, 2);
    layout_heading(&page, style[7] - '0');
  }
  add_list_marker(properties);
  const xmlNode *outer = paragraph_style; /* A text box has paragraphs within one. */
  paragraph_style = find(styles, "style", "styleId", style);
  add_children(node);
  paragraph_style = outer;
  use_style(STYLE_PLAIN);
  bt_buffer_truncate(&page.lead, 0);
  layout_block(&page, 1);
}

static const xmlNode *style_property(const xmlNode *style, const char *name) {
  for (int i = 0; style && i < MAX_ANCESTORS; i++) {
    const xmlNode *found = xml_first(xml_first(style, "rPr"), name);
    if (found) return found;
    style = find(styles, "style", "styleId", setting(style, "basedOn"));
  }
  return NULL;
}

/* A run's property is its own, or else its character style's, or else its paragraph style's. */
static const xmlNode *run_property(const xmlNode *properties, const char *name) {
  const xmlNode *found = xml_first(properties, name);
  if (!found) found = style_property(find(styles, "style", "styleId", setting(properties, "rStyle")), name);
  return found ? found : style_property(paragraph_style, name);
}

static layout_style style_of(const xmlNode *properties) {
  const xmlNode *position = run_property(properties, "vertAlign");
  long baseline = xml_number(properties, "baseline", 0);
  if (baseline == 0) baseline = xml_number(run_property(properties, "position"), "val", 0) / LEAST_SHIFT;
  if (baseline > 0 || xml_attribute_is(position, "val", "superscript")) return STYLE_RAISED;
  if (baseline < 0 || xml_attribute_is(position, "val", "subscript")) return STYLE_LOWERED;
  bool struck = xml_is_on(run_property(properties, "strike")) ||
                xml_is_on(run_property(properties, "dstrike")) ||
                xml_attribute_is(properties, "strike", "sngStrike") ||
                xml_attribute_is(properties, "strike", "dblStrike");
  return struck ? STYLE_STRUCK : STYLE_PLAIN;
}

static void add_run(xmlNode *node) {
  const xmlNode *properties = xml_first(node, "rPr");
  if (xml_is_on(run_property(properties, "vanish"))) return;
  bool is_note_name = xml_first(node, "footnoteReference") || xml_first(node, "endnoteReference");
  use_style(is_note_name ? STYLE_PLAIN : style_of(properties));
  add_children(node);
}

static void add_row(xmlNode *node) {
  long owed = xml_number(xml_first(xml_first(node, "trPr"), "gridBefore"), "val", 0);
  if (owed > MAX_SPAN) owed = 0;
  if (xml_first(xml_first(node, "trPr"), "del")) return;
  layout_block(&page, 1);
  page.in_row++;
  for (xmlNode *cell = node->children; cell; cell = cell->next) {
    if (!xml_is(cell, "tc") && !xml_is(cell, "sdt")) continue;
    for (; owed > 0; owed--) layout_next_cell(&page);
    add_children(cell);
    owed = xml_number(xml_first(xml_first(cell, "tcPr"), "gridSpan"), "val", 1);
    if (owed < 1 || owed > MAX_SPAN) owed = 1;
  }
  page.in_row--;
  layout_block(&page, 1);
}

static void add_table(xmlNode *node) {
  layout_block(&page, 2);
  add_children(node);
  layout_block(&page, 2);
}

static void add_link(xmlNode *node) {
  const char *target = package_target_by_id(current, xml_attribute(node, "id"));
  add_children(node);
  use_style(STYLE_PLAIN);
  if (target) layout_link(&page, target);
}

/* A note, or the reference to one: [footnote 2] */
static void add_note_name(xmlNode *node) {
  BT_AUTO_BUFFER bt_buffer name = {0};
  const char *tag = (const char *)node->name;
  bt_buffer_format(&name, "[%.*s %ld]", (int)strcspn(tag, "R"), tag, xml_number(node, "id", 0));
  layout_words(&page, bt_buffer_string(&name));
}

static void add_note(xmlNode *node) {
  if (xml_attribute(node, "type")) return; /* the line above the notes */
  layout_block(&page, 1);
  add_note_name(node);
  page.in_row++;
  add_children(node);
  page.in_row--;
}

static void add_text(xmlNode *node) { layout_words(&page, xml_text(node)); }

static void add_script(xmlNode *node) {
  use_style(STYLE_PLAIN);
  size_t start = page.text.length;
  add_children(node);
  use_style(STYLE_PLAIN);
  layout_mark(&page, start, xml_is(node, "sup") ? STYLE_RAISED : STYLE_LOWERED);
}

static void add_character(xmlNode *node) {
  if (xml_is(node, "br") || xml_is(node, "cr"))
    layout_line_break(&page);
  else if (xml_is(node, "tab") || xml_is(node, "ptab"))
    layout_verbatim(&page, bt_span_of("\t"));
  else
    layout_words(&page, "-");
}

/* A character of a pictorial font, by its place in that font. Those that change a figure or an answer are
 * known. */
static void add_symbol(xmlNode *node) {
  static const struct {
    const char *font;
    unsigned long code;
    const char *text;
  } known[] = {{"Symbol", 0x2d, "-"},      {"Symbol", 0x57, "Ω"},      {"Symbol", 0x6d, "µ"},
               {"Symbol", 0xa3, "≤"},      {"Symbol", 0xb0, "°"},      {"Symbol", 0xb1, "±"},
               {"Symbol", 0xb3, "≥"},      {"Symbol", 0xb4, "×"},      {"Symbol", 0xb9, "≠"},
               {"Wingdings", 0x6f, "[ ]"}, {"Wingdings", 0xa8, "[ ]"}, {"Wingdings", 0xfd, "[x]"},
               {"Wingdings", 0xfe, "[x]"}};
  const char *digits = xml_attribute(node, "char"), *text = "[symbol]";
  unsigned long code = strtoul(digits ? digits : "", NULL, 16) & ~0xf000UL;
  for (size_t i = 0; i < BT_COUNT(known); i++)
    if (code == known[i].code && xml_attribute_is(node, "font", known[i].font)) text = known[i].text;
  layout_words(&page, text);
}

/* A form's box, and its list of choices, keep their answers outside the text. */
static void add_check_box(xmlNode *node) {
  const xmlNode *answer = xml_first(node, "checked");
  layout_words(&page, xml_is_on(answer ? answer : xml_first(node, "default")) ? " [x] " : " [ ] ");
}

static void add_choice(xmlNode *node) {
  long chosen =
      xml_number(xml_first(node, "result"), "val", xml_number(xml_first(node, "default"), "val", 0));
  long index = 0;
  XML_EACH(entry, node, "listEntry") {
    if (index++ == chosen && xml_attribute(entry, "val")) layout_words(&page, xml_attribute(entry, "val"));
  }
}

static void add_denominator(xmlNode *node) {
  layout_words(&page, "/");
  add_children(node);
}

/* An element without a function is left out, and one that is not listed stands for its children. */
static const struct {
  const char *name;
  void (*add)(xmlNode *node);
} elements[] = {
    {"t", add_text},
    {"r", add_run},
    {"p", add_paragraph},
    {"tbl", add_table},
    {"tr", add_row},
    {"hyperlink", add_link},
    {"br", add_character},
    {"cr", add_character},
    {"tab", add_character},
    {"ptab", add_character},
    {"noBreakHyphen", add_character},
    {"sym", add_symbol},
    {"checkBox", add_check_box},
    {"ddList", add_choice},
    {"sup", add_script},
    {"sub", add_script},
    {"den", add_denominator},
    {"footnoteReference", add_note_name},
    {"endnoteReference", add_note_name},
    {"commentReference", add_note_name},
    {"footnote", add_note},
    {"endnote", add_note},
    {"comment", add_note},
    {"pPr", NULL},
    {"rPr", NULL},
    {"lstStyle", NULL},
    {"del", NULL},
    {"moveFrom", NULL},
    {"Fallback", NULL}, /* a second copy of a text box, for older programs */
};

static void add_node(xmlNode *node) {
  if (node->type != XML_ELEMENT_NODE) return;
  if (xml_is(node, "altChunk")) return layout_words(&page, " [An embedded document, which was not read.] ");
  for (size_t i = 0; i < BT_COUNT(elements); i++) {
    if (!xml_is(node, elements[i].name)) continue;
    if (elements[i].add) elements[i].add(node);
    return;
  }
  add_children(node);
}

static void add_related(package_part owner, const char *type) {
  XML_EACH(relation, owner.relations, "Relationship") {
    const char *path = package_relation_is(relation, type) ? package_target(owner, relation) : NULL;
    if (!path) continue;
    current = package_part_at(path);
    layout_block(&page, 2);
    add_children(package_read(path));
  }
  layout_block(&page, 2);
}

void word_print(package_part document, xmlNode *root) {
  static const char *const after_body[] = {"footnotes", "endnotes", "comments", "footer"};
  numbering = package_read(package_target_by_type(document, "numbering"));
  styles = package_read(package_target_by_type(document, "styles"));
  add_related(document, "header");
  current = document;
  add_node(root);
  for (size_t i = 0; i < BT_COUNT(after_body); i++) add_related(document, after_body[i]);
  if (page.text.length == 0 && package_target_by_type(document, "image"))
    parser_fail("it holds only pictures, not text");
  parser_print(&page.text);
}

void slides_print(package_part presentation, xmlNode *root) {
  int number = 0;
  XML_EACH(entry, xml_first(root, "sldIdLst"), "sldId") {
    const char *path = package_target_by_id(presentation, xml_attribute(entry, "id"));
    if (!package_has(path)) parser_fail("one of its slides is missing");
    current = package_part_at(path);
    bt_buffer_format(&page.lead, "# Slide %d", ++number);
    layout_words(&page, ":");
    add_children(package_read(path));
    add_related(current, "notesSlide");
  }
  parser_print(&page.text);
}
