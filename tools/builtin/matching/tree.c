#include "tools/builtin/matching/tree.h"

#include "base/list.h"
#include "base/text.h"

#define PLAIN_ESCAPES "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ " /* after a backslash, each stands for itself */
#define SHORT_ESCAPES "adDefhHnrsStvVwW" /* each of these is one character, and takes nothing after it */
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define NAME_CHARACTERS DIGITS SMALL_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* The functions that read return false for what is not understood. */
typedef struct {
  const char *at, *end;
  bool ignore_case;
  bt_status failure;
} reader;

static const bt_regex_tree empty_row = {BT_PIECE_ROW, .least = 1, .most = 1};

void bt_regex_tree_clear(bt_regex_tree *pattern) {
  for (size_t i = 0; i < pattern->part_count; i++) bt_regex_tree_clear(&pattern->parts[i]);
  free(pattern->parts);
  *pattern = empty_row;
}

static bool sees(const reader *self, const char *among) {
  return self->at < self->end && *self->at && strchr(among, *self->at);
}

static bool take(reader *self, const char *among) {
  if (!sees(self, among)) return false;
  self->at++;
  return true;
}

static bool take_character(reader *self) {
  if (self->at == self->end) return false;
  do self->at++;
  while (self->at < self->end && bt_utf8_continues(*self->at));
  return true;
}

/* Adds an empty row to the parts of `whole`. */
static bool add_part(reader *self, bt_regex_tree *whole, bt_regex_tree **out) {
  self->failure = BT_MAKE_ROOM(whole->parts, whole->part_count);
  if (bt_failed(self->failure)) return false;
  *out = &whole->parts[whole->part_count++];
  **out = empty_row;
  return true;
}

/* ---- Characters ---- */

static bool skip_to_closing_brace(reader *self) {
  while (!take(self, "}"))
    if (!take_character(self)) return false;
  return true;
}

/* From just after the backslash. */
static bool skip_escape(reader *self) {
  if (take(self, "pP")) return take(self, "{") ? skip_to_closing_brace(self) : take_character(self);
  if (!take(self, "x")) return take(self, PLAIN_ESCAPES SHORT_ESCAPES);
  if (take(self, "{")) return skip_to_closing_brace(self);
  for (int digits = 0; digits < 2; digits++) take(self, HEX_DIGITS);
  return true;
}

/* Such as [:alpha:], from just after the first colon. */
static bool skip_named_class(reader *self) {
  take(self, "^");
  while (take(self, SMALL_LETTERS)) continue;
  return take(self, ":") && take(self, "]");
}

static bool skip_class_member(reader *self) {
  if (take(self, "\\")) return skip_escape(self);
  if (take(self, "[")) return !take(self, ":") || skip_named_class(self);
  return take_character(self);
}

/* From just inside the opening bracket. A closing one that comes first is a member. */
static bool skip_class(reader *self) {
  take(self, "^");
  do
    if (!skip_class_member(self)) return false;
  while (!take(self, "]"));
  return true;
}

static bool skip_character(reader *self, bt_span *literal) {
  if (take(self, ".")) return true;
  if (take(self, "[")) return skip_class(self);
  bool is_escaped = take(self, "\\");
  if (is_escaped && take(self, "t")) {
    *literal = bt_span_of("\t");
    return true;
  }
  if (is_escaped && !sees(self, PLAIN_ESCAPES)) return skip_escape(self);
  const char *start = self->at;
  if (!take_character(self)) return false;
  *literal = (bt_span){start, (size_t)(self->at - start)};
  return true;
}

static bool read_character(reader *self, bt_regex_tree *out) {
  const char *start = self->at;
  if (!skip_character(self, &out->literal)) return false;
  out->kind = BT_PIECE_CHARACTER;
  out->source = (bt_span){start, (size_t)(self->at - start)};
  out->ignore_case = self->ignore_case;
  return true;
}

/* ---- Repeats ---- */

/* Versions of PCRE2 differ on {,3} and on spaces, so those count as a repeat that is not understood. */
static bool sees_repeat(reader ahead) {
  return take(&ahead, "*+?") || (take(&ahead, "{") && sees(&ahead, DIGITS ", \t"));
}

/* PCRE2 refuses a count over 65,535. One that overflows here is no count to it, and is not understood. */
static bool read_count(reader *self, size_t *out) {
  if (!sees(self, DIGITS)) return false;
  for (*out = 0; *out <= UINT16_MAX && take(self, DIGITS);) *out = 10 * *out + (size_t)(self->at[-1] - '0');
  return true;
}

/* From just inside the opening brace. */
static bool read_counts(reader *self, bt_regex_tree *item) {
  if (!read_count(self, &item->least)) return false;
  item->most = item->least;
  if (take(self, ",") && !read_count(self, &item->most)) item->most = BT_PIECE_UNBOUNDED;
  return take(self, "}");
}

static bool read_repeat(reader *self, bt_regex_tree *item) {
  if (!sees_repeat(*self)) return true;
  char sign = *self->at++;
  item->least = sign == '+' ? 1 : 0;
  item->most = sign == '?' ? 1 : BT_PIECE_UNBOUNDED;
  if (sign == '{' && !read_counts(self, item)) return false;
  take(self, "?+"); /* a lazy or a possessive repeat matches no more than a plain one */
  return true;
}

/* ---- Groups ---- */

static bool read_choice(reader *self, bt_regex_tree *out);

/* Up to its closing parenthesis, where the options go back to `ignore_case`. */
static bool read_inside(reader *self, bool ignore_case, bt_regex_tree *out) {
  if (!read_choice(self, out)) return false;
  self->ignore_case = ignore_case;
  return take(self, ")");
}

static bool leave_out_lookaround(reader *self) {
  BT_AUTO(bt_regex_tree_clear) bt_regex_tree unused = empty_row;
  return read_inside(self, self->ignore_case, &unused);
}

/* Options m and s are about line ends, which a line does not have. */
static void read_options(reader *self) {
  bool turns_on = true;
  while (take(self, "ims-")) {
    if (self->at[-1] == '-') turns_on = false;
    if (self->at[-1] == 'i') self->ignore_case = turns_on;
  }
}

/* Of a group that starts (?<name> or (?P<name>, from just after the question mark. */
static bool take_name(reader *self) {
  reader ahead = *self;
  take(&ahead, "P");
  if (!take(&ahead, "<")) return false;
  while (take(&ahead, NAME_CHARACTERS)) continue;
  if (!take(&ahead, ">")) return false;
  self->at = ahead.at;
  return true;
}

/* From just inside the opening parenthesis. */
static bool read_group(reader *self, bt_regex_tree *out) {
  bool ignore_case = self->ignore_case;
  if (!take(self, "?") || take(self, ">") || take_name(self)) return read_inside(self, ignore_case, out);
  if (take(self, "<")) return take(self, "=!") && leave_out_lookaround(self);
  if (take(self, "=!")) return leave_out_lookaround(self);
  read_options(self);
  return take(self, ")") || (take(self, ":") && read_inside(self, ignore_case, out));
}

/* ---- The whole ---- */

/* Whether there is one. \B is left out, as an empty row. */
static bool take_anchor(reader *self, bt_regex_tree *out) {
  reader ahead = *self;
  if (!(take(&ahead, "\\") ? take(&ahead, "AzZbB") : take(&ahead, "^$"))) return false;
  self->at = ahead.at;
  if (strchr("^A", self->at[-1])) out->kind = BT_PIECE_LINE_START;
  if (strchr("$zZ", self->at[-1])) out->kind = BT_PIECE_LINE_END;
  if (self->at[-1] == 'b') out->kind = BT_PIECE_WORD_EDGE;
  return true;
}

static bool read_item(reader *self, bt_regex_tree *out) {
  if (sees_repeat(*self)) return false; /* of a repeat, or it starts a verb such as (*ANY) */
  if (take(self, "(")) return read_group(self, out);
  return take_anchor(self, out) || read_character(self, out);
}

static bool read_row(reader *self, bt_regex_tree *row) {
  for (bt_regex_tree *item; self->at < self->end && !sees(self, "|)");)
    if (!add_part(self, row, &item) || !read_item(self, item) || !read_repeat(self, item)) return false;
  return true;
}

/* PCRE2 has checked that groups nest at most 250 deep. */
static bool read_choice(reader *self, bt_regex_tree *out) {
  bt_regex_tree *row;
  out->kind = BT_PIECE_CHOICE;
  do
    if (!add_part(self, out, &row) || !read_row(self, row)) return false;
  while (take(self, "|"));
  return true;
}

bt_status bt_regex_tree_read(bt_span text, bool ignore_case, bt_regex_tree *out) {
  reader self = {text.bytes, text.bytes + text.length, ignore_case, BT_OK};
  *out = empty_row;
  if (!read_choice(&self, out) || self.at < self.end) bt_regex_tree_clear(out);
  return self.failure;
}
