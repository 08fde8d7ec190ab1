/* The search is the greedy one of Myers, "An O(ND) Difference Algorithm and Its Variations" (1986). */
#include "sandbox/overlay/lines.h"

/* The search keeps a table of this many squared entries. Past it, all that differs is shown as replaced. */
#define MAX_EDITS 1000
#define CONTEXT 3

typedef struct {
  bt_span *lines; /* each with its line feed */
  bool *changed;
  int count;
} text;

static void text_free(text *self) {
  free(self->lines);
  free(self->changed);
}

static bool split(bt_span bytes, text *out) {
  size_t most = 1;
  for (size_t i = 0; i < bytes.length; i++) most += bytes.bytes[i] == '\n';
  out->lines = calloc(most, sizeof *out->lines);
  out->changed = calloc(most + 1, sizeof *out->changed);
  if (!out->lines || !out->changed) return false;
  for (size_t at = 0; at < bytes.length;) {
    const char *feed = memchr(bytes.bytes + at, '\n', bytes.length - at);
    size_t length = feed ? (size_t)(feed - bytes.bytes) + 1 - at : bytes.length - at;
    out->lines[out->count++] = (bt_span){bytes.bytes + at, length};
    at += length;
  }
  return true;
}

static bool same(bt_span left, bt_span right) {
  return left.length == right.length && memcmp(left.bytes, right.bytes, left.length) == 0;
}

/* The furthest old line reached with `edits` edits, on the diagonal where old - new is `diagonal`. */
static int *reach(int *table, int edits, int diagonal) {
  return table + edits * (edits + 1) / 2 + (diagonal + edits) / 2;
}

static bool came_by_adding(int *table, int edits, int diagonal) {
  return diagonal == -edits || (diagonal != edits && *reach(table, edits - 1, diagonal - 1) <
                                                         *reach(table, edits - 1, diagonal + 1));
}

static void mark_path(int *table, int edits, int diagonal, text *old, text *new) {
  for (; edits > 0; edits--) {
    bool added = came_by_adding(table, edits, diagonal);
    diagonal += added ? 1 : -1;
    int at = *reach(table, edits - 1, diagonal);
    if (added)
      new->changed[at - diagonal] = true;
    else
      old->changed[at] = true;
  }
}

/* The old line that the last of `edits` edits leads to. */
static int after_edit(int *table, int edits, int diagonal) {
  if (edits == 0) return 0;
  if (came_by_adding(table, edits, diagonal)) return *reach(table, edits - 1, diagonal + 1);
  return *reach(table, edits - 1, diagonal - 1) + 1;
}

static bool mark_shortest(int *table, text *old, text *new) {
  for (int edits = 0; edits <= MAX_EDITS; edits++) {
    for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
      int at = after_edit(table, edits, diagonal);
      while (at < old->count && at - diagonal < new->count &&same(old->lines[at], new->lines[at - diagonal]))
        at++;
      *reach(table, edits, diagonal) = at;
      if (at != old->count || at - diagonal != new->count) continue;
      mark_path(table, edits, diagonal, old, new);
      return true;
    }
  }
  return false;
}

static bool mark_changes(text old, text new) {
  while (old.count && new.count && same(*old.lines, *new.lines)) {
    old = (text){old.lines + 1, old.changed + 1, old.count - 1};
    new = (text){new.lines + 1, new.changed + 1, new.count - 1};
  }
  while (old.count && new.count && same(old.lines[old.count - 1], new.lines[new.count - 1])) {
    old.count--;
    new.count--;
  }
  if (old.count && new.count) {
    BT_AUTO_FREE int *table = malloc((MAX_EDITS + 1) * (MAX_EDITS + 2) / 2 * sizeof *table);
    if (!table) return false;
    if (mark_shortest(table, &old, &new)) return true;
  }
  memset(old.changed, true, (size_t)old.count);
  memset(new.changed, true, (size_t) new.count);
  return true;
}

typedef struct {
  int old, new;
} position;

static void write_line(bt_buffer *out, char sign, bt_span line) {
  bt_buffer_char(out, sign);
  bt_buffer_add(out, line.bytes, line.length);
  if (line.bytes[line.length - 1] != '\n') bt_buffer_text(out, "\n\\ No newline at end of file\n");
}

static void write_hunk(bt_buffer *out, const text *old, const text *new, position at, position end) {
  bt_buffer_format(out, "@@ -%d,%d +%d,%d @@\n", at.old + (end.old > at.old), end.old - at.old,
                   at.new + (end.new > at.new), end.new - at.new);
  while (at.old < end.old || at.new < end.new) {
    if (old->changed[at.old]) {
      write_line(out, '-', old->lines[at.old++]);
    } else if (new->changed[at.new]) {
      write_line(out, '+', new->lines[at.new ++]);
    } else {
      write_line(out, ' ', old->lines[at.old++]);
      at.new ++;
    }
  }
}

/* Moves past the changes at `at`, and gives the number of unchanged lines that follow. */
static int skip_changes(const text *old, const text *new, position *at) {
  while (old->changed[at->old]) at->old++;
  while (new->changed[at->new]) at->new ++;
  int kept = 0;
  while (at->old + kept < old->count && !old->changed[at->old + kept] && !new->changed[at->new + kept])
    kept++;
  return kept;
}

static position moved(position at, int lines) { return (position){at.old + lines, at.new + lines}; }

static bool is_end(const text *old, const text *new, position at) {
  return at.old == old->count && at.new == new->count;
}

bt_status bt_lines_diff(bt_buffer *out, bt_span before, bt_span after) {
  BT_AUTO(text_free) text old = {0}, new = {0};
  if (!split(before, &old) || !split(after, &new) || !mark_changes(old, new)) return bt_out_of_memory();
  position at = {0, 0};
  int kept = old.changed[0] || new.changed[0] ? 0 : skip_changes(&old, &new, &at);
  while (!is_end(&old, &new, moved(at, kept))) {
    position start = moved(at, kept > CONTEXT ? kept - CONTEXT : 0);
    do {
      at = moved(at, kept);
      kept = skip_changes(&old, &new, &at);
    } while (kept <= 2 * CONTEXT && !is_end(&old, &new, moved(at, kept)));
    write_hunk(out, &old, &new, start, moved(at, kept > CONTEXT ? CONTEXT : kept));
  }
  return BT_OK;
}
