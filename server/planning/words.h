/* Text as a row of words, in which a quote reads the same however it was escaped, spaced or punctuated. */
#ifndef SERVER_PLANNING_WORDS_H
#define SERVER_PLANNING_WORDS_H

#include "base/json.h"

/* An address, a path or a number is one short word, however long it is: a person may well repeat one. */
typedef struct {
  uint64_t hash;
  unsigned letters;
} word;

typedef struct {
  word *words;
  size_t count;
} word_row;
void word_row_clear(word_row *row);

/* Clear `out` whether or not this succeeds. */
BT_MUST_CHECK bt_status words_read(bt_span text, uint64_t seed, word_row *out);
/* The hash of a row that has one more word or letter. */
uint64_t words_extend(uint64_t hash, uint64_t next);
#endif
