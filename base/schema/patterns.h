/* A schema's patterns, while one value is checked. All the value's parts share one limit on work, and each
 * pattern's compiled form. */
#ifndef BT_BASE_SCHEMA_PATTERNS_H
#define BT_BASE_SCHEMA_PATTERNS_H

#include "base/regex.h"

#define BT_SCHEMA_MAX_PATTERN_STEPS 100000000 /* of all the matches in one value; see base/regex.h */
#define BT_KEPT_PATTERNS 64

/* Start from {0}. */
typedef struct {
  uint64_t work;
  size_t count; /* that have been compiled. The latest are kept */
  struct {
    const char *text;
    bt_regex *regex; /* NULL if it is not valid */
  } kept[BT_KEPT_PATTERNS];
  bt_regex_scratch scratch;
} bt_patterns;
void bt_patterns_free(bt_patterns *patterns);

/* `pattern` must live as long as `patterns`. One that is not valid leaves *matches as it is. Fails with
 * BT_USAGE past a limit. */
BT_MUST_CHECK bt_status bt_patterns_match(bt_patterns *patterns, bt_span pattern, bt_span text,
                                          bool *matches);
/* Fails with BT_USAGE if they have needed too much work. */
BT_MUST_CHECK bt_status bt_patterns_check_work(const bt_patterns *patterns);
#endif
