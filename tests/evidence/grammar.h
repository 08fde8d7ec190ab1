/* Writes random plans from the grammars in tests/evidence/grammars.
 *
 * A line `[name]` starts or continues a rule, and each later line is one choice: a weight, then its text. A
 * dot after the weight marks a choice that may still be made when the plan is as deep or as long as it may
 * get. An indented line continues the choice on a new line. Lines that start with # are comments. In the
 * text:
 *
 *   $name        any choice of that rule           $use:kind    a variable of that kind that is in scope
 *   $new:kind    a fresh variable                  $1 to $9     this choice's variables again, in order
 *   ${ and $}    a scope. Fresh variables come into scope at the next ${, or else when the choice ends
 *   $mark:kind   like $new, but at once and unseen $need:kind   like $use, but unseen
 *   $hide:kind   hides that kind until the $}      $$           a dollar sign;  $; is nothing
 *
 * A choice is made only if every $use and $need before its first ${ can be met. */
#ifndef BT_EVIDENCE_GRAMMAR_H
#define BT_EVIDENCE_GRAMMAR_H

#include "base/buffer.h"
#include <stdint.h>

typedef struct grammar grammar;

/* `names` ends with NULL. A fault in a grammar ends the program. */
grammar *grammar_load(const char *folder, const char *const *names);
void grammar_free(grammar *rules);
/* Replaces `out` with a choice of the rule [plan]. The same seed gives the same plan. */
void grammar_write(const grammar *rules, uint64_t seed, bt_buffer *out);

/* A number below `bound`, which advances *state. */
uint32_t random_below(uint64_t *state, uint32_t bound);
#endif
