/* Lays out a page or a document as plain text: blocks become lines, and a table's cells are parted by "|". */
#ifndef BT_TOOLS_CONTENT_PROGRAM_LAYOUT_H
#define BT_TOOLS_CONTENT_PROGRAM_LAYOUT_H

#include "base/buffer.h"

/* Start from {0}. What is owed is written before the next text, and never at the start or end. */
typedef struct {
  bt_buffer text;
  int breaks;        /* line breaks owed */
  bool space;        /* a space is owed */
  bt_buffer lead;    /* owed, as "- " is for a list's item */
  bool after_script; /* the text ends raised or lowered, so a digit must not follow it directly */
  int in_row;        /* above 0 inside a row of data, which must stay on one line */
} layout;

typedef enum { STYLE_PLAIN, STYLE_RAISED, STYLE_LOWERED, STYLE_STRUCK } layout_style;

/* Runs of white space become one space. */
void layout_words(layout *page, const char *text);
void layout_verbatim(layout *page, bt_span text);
/* Ends the block: 1 for a new line, 2 for an empty line too. */
void layout_block(layout *page, int breaks);
void layout_line_break(layout *page);
/* Makes the next text a heading, with `level` signs # before it. */
void layout_heading(layout *page, int level);
/* Comes before each cell of a row but the first. */
void layout_next_cell(layout *page);
/* Adds " (target)" after a link's text. */
void layout_link(layout *page, const char *target);
/* Marks all that was written since the text had the length `start`: 10^6, H_2O, ~~struck out~~. */
void layout_mark(layout *page, size_t start, layout_style style);
/* Appends the `number`th marker of a list of `kind`, which is one of 1, a, A, i and I. */
void layout_numeral(bt_buffer *out, long number, char kind);
#endif
