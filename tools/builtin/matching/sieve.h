/* Sifts out the lines that cannot match a pattern, in one step for each byte. PCRE2, which tries a pattern
 * from every position, then has only the lines that pass.
 *
 * A line always passes if it has a carriage return that does not end it.
 *
 * Hyperscan does this job, but nothing limits the time that it takes to compile a pattern, and a pattern may
 * come from hostile data. */
#ifndef BT_TOOLS_BUILTIN_MATCHING_SIEVE_H
#define BT_TOOLS_BUILTIN_MATCHING_SIEVE_H

#include "tools/builtin/matching/tree.h"

/* Any number of threads may use one. */
typedef struct bt_sieve bt_sieve;

/* Release *out with free. */
BT_MUST_CHECK bt_status bt_sieve_new(const bt_regex_tree *pattern, bt_sieve **out);

/* `line` is valid UTF-8, and has no line feed. No match in it starts before the offset *from. */
bool bt_sieve_passes(const bt_sieve *sieve, bt_span line, size_t *from);

/* The same for a whole text, and several times as fast. It gives the lines that pass, in order, each without
 * its line feed. */
typedef bt_status (*bt_line_passed)(void *context, bt_span line, size_t from);
BT_MUST_CHECK bt_status bt_sieve_sift(const bt_sieve *sieve, bt_span text, bt_line_passed passed,
                                      void *context);
#endif
