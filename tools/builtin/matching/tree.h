/* A regular expression as a tree, from which it is worked out which lines cannot match.
 *
 * Invariant: the tree matches wherever PCRE2 does, in a line that has no carriage return. It may match more,
 * since it leaves out some conditions, such as lookarounds. PCRE2 does not give out a tree of its own. */
#ifndef BT_TOOLS_BUILTIN_MATCHING_TREE_H
#define BT_TOOLS_BUILTIN_MATCHING_TREE_H

#include "base/buffer.h"

#define BT_PIECE_UNBOUNDED SIZE_MAX

typedef enum {
  BT_PIECE_ROW,    /* each of its parts in turn; there may be none */
  BT_PIECE_CHOICE, /* one of its parts */
  BT_PIECE_CHARACTER,
  BT_PIECE_LINE_START,
  BT_PIECE_LINE_END,
  BT_PIECE_WORD_EDGE,
} bt_regex_piece;

typedef struct bt_regex_tree {
  bt_regex_piece kind;
  size_t least, most; /* times in a row */
  struct bt_regex_tree *parts;
  size_t part_count;
  /* Of a character: */
  bt_span source;  /* a pattern for it alone, such as \d or [a-f] */
  bt_span literal; /* the character, if the source names just one; otherwise empty */
  bool ignore_case;
} bt_regex_tree;

/* `text` is valid PCRE, and the tree borrows it. Syntax that is not understood gives an empty row, which
 * matches anywhere. Clear `out` either way. */
BT_MUST_CHECK bt_status bt_regex_tree_read(bt_span text, bool ignore_case, bt_regex_tree *out);
void bt_regex_tree_clear(bt_regex_tree *pattern);

/* Of an ASCII character, when case is ignored. The Kelvin sign is a K, and the long s is an S. */
static inline bool bt_has_form_outside_ascii(char character) {
  return character && strchr("kKsS", character);
}
#endif
