#include "tools/content/pdf_strikes.h"

#include "base/json.h"
#include "base/text.h"
#include <math.h>

/* These are parts of a word's height. */
#define LOWEST 0.3     /* above its bottom, of a rule that strikes it; an underline is near 0.1 */
#define HIGHEST 0.68   /* likewise */
#define THICKEST 0.25  /* of such a rule; a highlight is thicker */
#define COMMA 0.33     /* by which a rule may fall short of its end, or stray into it */
#define TAB 4          /* by which a rule may pass its words, and be thought to strike them */
#define SAME_LINE 0.42 /* between the baselines of one line of Poppler's text */

typedef enum { UNTOUCHED, STRUCK, IN_DOUBT } verdict;

typedef struct {
  bt_pdf_box box;
  bt_span text;
  double struck_from, struck_to;
  verdict verdict;
  bool is_placed; /* its line was matched */
  size_t line;
} word;

typedef struct {
  word *items;
  size_t count;
} word_list;

/* ---- Which words are struck ---- */

/* How far above the word's bottom the rule runs. */
static double level_in(bt_pdf_box box, bt_pdf_box rule) {
  return (box.bottom - (rule.top + rule.bottom) / 2) / bt_pdf_height(box);
}

static bool crosses(bt_pdf_box rule, bt_pdf_box box) {
  if (rule.top > box.bottom || rule.bottom < box.top) return false;
  double shared = fmin(rule.right, box.right) - fmax(rule.left, box.left), height = bt_pdf_height(box);
  return shared > fmin(COMMA * height, (box.right - box.left) / 2) && level_in(box, rule) > LOWEST &&
         level_in(box, rule) < HIGHEST && bt_pdf_height(rule) < THICKEST * height;
}

static bool underlines(bt_pdf_box rule, bt_pdf_box box) {
  return rule.top < box.bottom && rule.left < box.left + 1 && rule.right > box.right - 1 &&
         level_in(box, rule) <= LOWEST;
}

/* A rule that strikes words out ends where they do. A divider or a chart's grid runs far past its label. */
static verdict judge(bt_pdf_box rule, word_list words) {
  double left = INFINITY, right = -INFINITY, height = 0, crossed = 0, underlined = 0;
  for (size_t i = 0; i < words.count; i++) {
    bt_pdf_box box = words.items[i].box;
    if (underlines(rule, box)) underlined += box.right - box.left;
    if (!crosses(rule, box)) continue;
    crossed += box.right - box.left;
    left = fmin(left, box.left);
    right = fmax(right, box.right);
    height = fmax(height, bt_pdf_height(box));
  }
  if (crossed <= underlined) return UNTOUCHED; /* An underline crosses what is lowered, as in H2O. */
  if (rule.left > left - height && rule.right < right + height) return STRUCK;
  return rule.right - rule.left < 2 * (right - left) + TAB * height ? IN_DOUBT : UNTOUCHED;
}

/* Several rules may share a word. */
static void strike(word *struck, bt_pdf_box rule) {
  struck->struck_from = fmin(struck->struck_from, rule.left);
  struck->struck_to = fmax(struck->struck_to, rule.right);
  double spare = COMMA * bt_pdf_height(struck->box);
  bool is_whole =
      struck->struck_from < struck->box.left + spare && struck->struck_to > struck->box.right - spare;
  struck->verdict = is_whole ? STRUCK : IN_DOUBT;
}

/* Says whether the rule touched any word. */
static bool apply_rule(bt_pdf_box rule, word_list words) {
  verdict found = judge(rule, words);
  if (found == UNTOUCHED) return false;
  for (word *each = words.items; each < words.items + words.count; each++) {
    if (!crosses(rule, each->box)) continue;
    if (found == STRUCK) strike(each, rule);
    if (each->verdict == UNTOUCHED) each->verdict = IN_DOUBT;
  }
  return true;
}

/* ---- Where they are in the text ---- */

static int compare_baselines(const void *one, const void *other) {
  double a = bt_pdf_baseline(((const word *)one)->box), b = bt_pdf_baseline(((const word *)other)->box);
  return (a > b) - (a < b);
}

static int compare_places(const void *one, const void *other) {
  const word *a = one, *b = other;
  if (a->line != b->line) return a->line > b->line ? 1 : -1;
  return (a->box.left > b->box.left) - (a->box.left < b->box.left);
}

static void put_in_lines(word_list words) {
  qsort(words.items, words.count, sizeof(word), compare_baselines);
  for (size_t i = 0, first = 0; i < words.count; i++) {
    bt_pdf_box box = words.items[i].box, start = words.items[first].box;
    double height = fmax(bt_pdf_height(box), bt_pdf_height(start));
    if (bt_pdf_baseline(box) - bt_pdf_baseline(start) > SAME_LINE * height) first = i;
    words.items[i].line = first; /* which stays the index of the line's first word */
  }
  qsort(words.items, words.count, sizeof(word), compare_places);
}

/* Takes one byte of a word's text, as it was before it was escaped. */
static char take_byte(bt_span *text) {
  static const char *const escapes[] = {"&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;"};
  for (size_t i = 0; i < BT_COUNT(escapes); i++) {
    if (!bt_span_starts_with(*text, escapes[i] + 1)) continue;
    bt_span_skip(text, strlen(escapes[i] + 1));
    return escapes[i][0];
  }
  bt_span_skip(text, 1);
  return text->bytes[-1];
}

static void add_unescaped(bt_buffer *out, bt_span text) {
  while (text.length > 0) bt_buffer_char(out, take_byte(&text));
}

/* `lines` leads from a line's letters to the first word of each line that has them, from the top down. */
static bt_status index_lines(word_list words, json_t *lines) {
  BT_AUTO_BUFFER bt_buffer letters = {0};
  for (size_t i = 0; i < words.count; i++) {
    add_unescaped(&letters, words.items[i].text);
    if (i + 1 < words.count && words.items[i + 1].line == words.items[i].line) continue;
    BT_TRY(bt_buffer_check(&letters));
    if (!json_object_get(lines, letters.bytes) &&
        json_object_set_new_nocheck(lines, letters.bytes, json_array()) != 0)
      return bt_out_of_memory();
    BT_TRY(
        bt_json_append(json_object_get(lines, letters.bytes), json_integer((json_int_t)words.items[i].line)));
    bt_buffer_truncate(&letters, 0);
  }
  return BT_OK;
}

static void copy_spaces(bt_span *line, bt_buffer *out) {
  for (; line->length > 0 && line->bytes[0] == ' '; bt_span_skip(line, 1)) bt_buffer_char(out, ' ');
}

/* Whether a mark goes on from one word to the next. It ends with a table's cell. */
static bool runs_on(const word *before, const word *after) {
  return before->line == after->line && before->verdict == STRUCK && after->verdict == STRUCK &&
         after->box.left - before->box.right < bt_pdf_height(before->box);
}

/* Copies as much of `line` as has the letters of the line that starts with the word `first`. */
static void mark_line(bt_span *line, word_list words, size_t first, bt_buffer *out) {
  for (size_t i = first; i < words.count && words.items[i].line == first; i++) {
    word *each = &words.items[i];
    bool is_struck = each->verdict == STRUCK;
    copy_spaces(line, out);
    if (is_struck && (i == first || !runs_on(each - 1, each))) bt_buffer_text(out, "~~");
    for (bt_span rest = each->text; rest.length > 0 && line->length > 0;) {
      take_byte(&rest);
      bt_buffer_char(out, line->bytes[0]);
      bt_span_skip(line, 1);
      if (rest.length > 0) copy_spaces(line, out);
    }
    if (is_struck && (i + 1 == words.count || !runs_on(each, each + 1))) bt_buffer_text(out, "~~");
    each->is_placed = true;
  }
}

static bt_status mark_lines(bt_span text, word_list words, bt_buffer *out) {
  BT_AUTO_BUFFER bt_buffer letters = {0};
  json_auto_t *lines = NULL;
  BT_TRY(bt_json_made(json_object(), &lines));
  BT_TRY(index_lines(words, lines));
  while (text.length > 0) {
    bt_span line = bt_take_until(&text, "\n");
    bt_buffer_truncate(&letters, 0);
    for (size_t at = 0; at < line.length; at++)
      if (line.bytes[at] != ' ') bt_buffer_char(&letters, line.bytes[at]);
    json_t *alike = json_object_get(lines, bt_buffer_string(&letters));
    if (json_array_size(alike) > 0) {
      mark_line(&line, words, (size_t)json_integer_value(json_array_get(alike, 0)), out);
      json_array_remove(alike, 0);
    }
    bt_buffer_add(out, line.bytes, line.length);
    if (text.bytes[-1] == '\n') bt_buffer_char(out, '\n');
  }
  return bt_buffer_check(&letters);
}

static void note_the_rest(word_list words, bt_buffer *out, bool *is_unsure) {
  const word *last = NULL;
  for (const word *each = words.items; each < words.items + words.count; each++) {
    bool is_marked = each->verdict == STRUCK && each->is_placed;
    if (is_marked || each->verdict == UNTOUCHED) continue;
    if (!last) bt_buffer_text(out, "\n[On this page, a line runs through all or part of: ");
    if (last) bt_buffer_text(out, last + 1 == each ? " " : " ... ");
    add_unescaped(out, each->text);
    last = each;
  }
  if (last) bt_buffer_char(out, ']');
  if (last) *is_unsure = true;
}

bt_status bt_pdf_mark_strikes(bt_span text, bt_pdf_words words, bt_pdf_rules rules, bt_buffer *out,
                              bool *is_unsure) {
  BT_AUTO_FREE word *items = calloc(words.count + 1, sizeof *items);
  if (!items) return bt_out_of_memory();
  word_list list = {items, words.count};
  for (size_t i = 0; i < words.count; i++)
    items[i] = (word){.box = words.items[i].box,
                      .text = words.items[i].text,
                      .struck_from = INFINITY,
                      .struck_to = -INFINITY};
  bool has_any = false;
  for (size_t i = 0; i < rules.count; i++) has_any |= apply_rule(rules.items[i], list);
  if (has_any) {
    put_in_lines(list);
    BT_TRY(mark_lines(text, list, out));
    note_the_rest(list, out, is_unsure);
  } else {
    bt_buffer_add(out, text.bytes, text.length);
  }
  return bt_buffer_check(out);
}
