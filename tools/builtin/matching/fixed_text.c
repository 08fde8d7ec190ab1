#include "tools/builtin/matching/fixed_text.h"

/* Text of this length is in few lines, so being longer counts for less than being alone. */
#define RARE_BYTES 4

static size_t worth(const bt_fixed_texts *texts) {
  size_t shortest = texts->count ? BT_MAX_FIXED_BYTES : 0;
  for (size_t i = 0; i < texts->count; i++)
    if (texts->each[i].length < shortest) shortest = texts->each[i].length;
  return texts->count > 1 && shortest > RARE_BYTES ? RARE_BYTES : shortest;
}

static void keep_better(bt_fixed_texts *best, bt_fixed_texts other) {
  size_t own = worth(best), its = worth(&other);
  if (its > own || (its == own && other.count < best->count)) *best = other;
}

/* The plain characters from part number *at, which it moves past them. */
static bt_fixed_texts read_run(const bt_regex_tree *row, size_t *at) {
  bt_fixed_text run = {0};
  for (bool is_once = true; is_once && *at < row->part_count; ++*at) {
    const bt_regex_tree *part = &row->parts[*at];
    if (!part->literal.length || !part->least || part->literal.length > sizeof run.bytes - run.length) break;
    memcpy(run.bytes + run.length, part->literal.bytes, part->literal.length);
    run.length += part->literal.length;
    run.ignore_case |= part->ignore_case;
    is_once = part->most == 1;
  }
  return (bt_fixed_texts){{run}, run.length ? 1 : 0};
}

static bt_fixed_texts texts_of_row(const bt_regex_tree *row) {
  bt_fixed_texts best = {0};
  for (size_t at = 0; at < row->part_count;) {
    bt_fixed_texts run = read_run(row, &at);
    keep_better(&best, run.count ? run : bt_fixed_texts_of(&row->parts[at++]));
  }
  return best;
}

static bt_fixed_texts texts_of_choice(const bt_regex_tree *choice) {
  bt_fixed_texts all = {0};
  for (size_t i = 0; i < choice->part_count; i++) {
    bt_fixed_texts more = bt_fixed_texts_of(&choice->parts[i]);
    if (more.count == 0 || all.count + more.count > BT_MAX_FIXED_TEXTS) return (bt_fixed_texts){0};
    for (size_t j = 0; j < more.count; j++) all.each[all.count++] = more.each[j];
  }
  return all;
}

bt_fixed_texts bt_fixed_texts_of(const bt_regex_tree *pattern) {
  if (pattern->least == 0) return (bt_fixed_texts){0};
  return pattern->kind == BT_PIECE_CHOICE ? texts_of_choice(pattern) : texts_of_row(pattern);
}
