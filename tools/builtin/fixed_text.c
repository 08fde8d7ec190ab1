/* Only plain characters outside every group count. Any syntax that could change their meaning gives up. */
#include "tools/builtin/fixed_text.h"

#define PLAIN_ESCAPES "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ " /* after a backslash, each stands for itself */
#define SHORT_ESCAPES "AbBdDhHsStwWzZ"                      /* and these take nothing after them */
#define DIGITS "0123456789"
#define MOST_DIGITS 1000 /* in a count that is understood */

typedef struct {
  const char *at, *end;
  int depth; /* of groups */
  bt_buffer run, *longest;
  size_t digits;
} reader;

static void reader_free(reader *self) { bt_buffer_free(&self->run); }

static bool take(reader *self, const char *among) {
  if (self->at == self->end || !*self->at || !strchr(among, *self->at)) return false;
  self->at++;
  return true;
}

static void end_run(reader *self) {
  if (self->run.length > self->longest->length) {
    bt_buffer_truncate(self->longest, 0);
    bt_buffer_add(self->longest, self->run.bytes, self->run.length);
  }
  bt_buffer_truncate(&self->run, 0);
}

static void drop_last_character(bt_buffer *run) {
  size_t length = run->length;
  while (length > 0 && (run->bytes[--length] & 0xc0) == 0x80) continue;
  bt_buffer_truncate(run, length);
}

/* From just inside the opening bracket. */
static bool skip_class(reader *self) {
  take(self, "^");
  take(self, "]");
  while (!take(self, "]")) {
    if (self->at == self->end || take(self, "[")) return false;
    if (!take(self, "\\"))
      self->at++;
    else if (!take(self, PLAIN_ESCAPES SHORT_ESCAPES))
      return false;
  }
  return true;
}

/* From just inside the opening parenthesis. Options, comments and verbs are not understood. */
static bool open_group(reader *self) {
  self->depth++;
  if (take(self, "*")) return false;
  return !take(self, "?") || take(self, ":=!<>");
}

/* Looks ahead, from just after a \d, for a count such as {9} or {3,5} that is not itself repeated. */
static void note_digits(reader *self) {
  reader ahead = {.at = self->at, .end = self->end};
  size_t least = 0;
  if (self->depth > 0 || !take(&ahead, "{")) return;
  while (least < MOST_DIGITS && take(&ahead, DIGITS)) least = 10 * least + (size_t)(ahead.at[-1] - '0');
  if (take(&ahead, ","))
    while (take(&ahead, DIGITS)) continue;
  if (take(&ahead, "}") && !take(&ahead, "*+?{") && least > self->digits) self->digits = least;
}

/* Reads one character or sign. False if it is not understood, or makes the whole pattern a choice. */
static bool read_item(reader *self) {
  if (take(self, "*+?{")) {
    drop_last_character(&self->run);
    end_run(self);
    bool counts = self->at[-1] == '{';
    while (counts && take(self, "0123456789, \t")) continue;
    return true;
  }
  if (take(self, "\\")) {
    if (!take(self, PLAIN_ESCAPES)) {
      end_run(self);
      if (!take(self, SHORT_ESCAPES)) return false;
      if (self->at[-1] == 'd') note_digits(self);
      return true;
    }
  } else if (take(self, ".^$}[()|\r\n")) {
    end_run(self);
    switch (self->at[-1]) {
    case '[': return skip_class(self);
    case '(': return open_group(self);
    case ')': return self->depth-- > 0;
    case '|': return self->depth > 0;
    default: return true;
    }
  } else {
    self->at++;
  }
  if (self->depth == 0) bt_buffer_char(&self->run, self->at[-1]);
  return true;
}

bt_status bt_fixed_text_of(bt_span pattern, bt_buffer *out, size_t *digits) {
  BT_AUTO(reader_free) reader self = {pattern.bytes, pattern.bytes + pattern.length, .longest = out};
  bool understood = true;
  while (understood && self.at < self.end) understood = read_item(&self);
  end_run(&self);
  if (!understood) bt_buffer_truncate(out, 0);
  *digits = understood ? self.digits : 0;
  BT_TRY(bt_buffer_check(&self.run));
  return bt_buffer_check(out);
}
