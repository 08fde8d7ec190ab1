/* Finds a few texts, one of which is in every match of a regular expression. Looking for them is much faster.
 *
 * PCRE2 tells only of one first and one last byte that a match must have. */
#ifndef BT_TOOLS_BUILTIN_MATCHING_FIXED_TEXT_H
#define BT_TOOLS_BUILTIN_MATCHING_FIXED_TEXT_H

#include "tools/builtin/matching/tree.h"

#define BT_MAX_FIXED_TEXTS 4  /* Each takes a pass of its own, and more would be slower than the sieve. */
#define BT_MAX_FIXED_BYTES 32 /* of one. A longer one is cut */

typedef struct {
  char bytes[BT_MAX_FIXED_BYTES];
  size_t length;
  bool ignore_case;
} bt_fixed_text;

typedef struct {
  bt_fixed_text each[BT_MAX_FIXED_TEXTS];
  size_t count; /* 0 if there are no such texts */
} bt_fixed_texts;

bt_fixed_texts bt_fixed_texts_of(const bt_regex_tree *pattern);
#endif
