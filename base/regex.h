/* Regular expressions over UTF-8, by PCRE2, which is opened on first use. A match has a limit on its work. */
#ifndef BT_BASE_REGEX_H
#define BT_BASE_REGEX_H

#include "base/system.h"

#define BT_REGEX_MAX_LENGTH 10000    /* bytes of a pattern */
#define BT_REGEX_MAX_STEPS 10000000  /* of backtracking from one place in a text */
#define BT_REGEX_MAX_WIDE_RANGES 100 /* that end outside ASCII, in a pattern that ignores case */

/* Any number of threads may use one, each with its own bt_regex_scratch. */
typedef struct bt_regex bt_regex;

enum {
  BT_REGEX_LITERAL = 1, /* exact text */
  BT_REGEX_CASELESS = 2,
  BT_REGEX_LINES = 4,      /* ^ and $ match at each line, and \w and \b know every alphabet */
  BT_REGEX_JAVASCRIPT = 8, /* ECMA-262's escapes, and its $ */
  BT_REGEX_FAST = 16,      /* compiled to machine code, which pays for long texts */
  BT_REGEX_STOPPABLE = 32, /* a match looks at the deadline in its scratch as it goes, and is slower */
  BT_REGEX_COUNTED = 64,   /* for bt_regex_find_counted; likewise slower */
};

/* Fails with BT_USAGE for a pattern that is not valid. So does one that is too large, unless it is
 * BT_REGEX_COUNTED: then the kind is BT_LIMIT. */
BT_MUST_CHECK bt_status bt_regex_new(bt_span pattern, unsigned flags, bt_regex **out);
void bt_regex_free(bt_regex *regex); /* Accepts NULL. */
static inline void bt_regex_free_at(bt_regex **slot) { bt_regex_free(*slot); }

/* Start from {0}. */
typedef struct {
  void *data, *limits;
  bt_deadline deadline;
} bt_regex_scratch;
void bt_regex_scratch_free(bt_regex_scratch *scratch);

/* Gives the first match in `text` that starts at the offset `from` or later. Its bytes are NULL if there is
 * none. `text` must be valid UTF-8, and `from` must not be inside a character. Fails with BT_USAGE if it
 * needs too much work, and as bt_deadline_check does if it is stopped. */
BT_MUST_CHECK bt_status bt_regex_find_from(const bt_regex *regex, bt_regex_scratch *scratch, bt_span text,
                                           size_t from, bt_span *out);
static inline BT_MUST_CHECK bt_status bt_regex_find(const bt_regex *regex, bt_regex_scratch *scratch,
                                                    bt_span text, bt_span *out) {
  return bt_regex_find_from(regex, scratch, text, 0, out);
}

/* As bt_regex_find_from, but gives up if the match could take more than about a second. Then *was_quick is
 * false, and the answer needs a stoppable form of the pattern. */
BT_MUST_CHECK bt_status bt_regex_find_if_quick(const bt_regex *regex, bt_regex_scratch *scratch, bt_span text,
                                               size_t from, bt_span *out, bool *was_quick);

/* Work is counted in bytes that a match goes over. Trying one item of a pattern at one place counts as this
 * many. */
#define BT_REGEX_WORK_PER_STEP 8
/* What compiling a pattern takes, even if that fails. */
uint64_t bt_regex_work_to_read(bt_span pattern);
/* What it took besides to write a BT_REGEX_COUNTED pattern's code, in which each repeat of a group is a copy.
 */
uint64_t bt_regex_work_to_compile(const bt_regex *regex);
/* As bt_regex_find, for a BT_REGEX_COUNTED pattern. Adds its work from all places to *work, and fails with
 * BT_USAGE once that is over `most`. No clock is read, so the same match always ends the same way. */
BT_MUST_CHECK bt_status bt_regex_find_counted(const bt_regex *regex, bt_regex_scratch *scratch, bt_span text,
                                              uint64_t most, uint64_t *work, bt_span *out);
#endif
