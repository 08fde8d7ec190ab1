/* Lua's patterns. A pattern is compiled once into a row of items, and matched by backtracking.
 *
 * As in Lua, a malformed pattern is an error only when a match gets as far as the fault. Classes such as %a
 * are ASCII whatever the locale. Every byte looked at is paid for.
 *
 * Lua's own matcher cannot be stopped part of the way, and is private to its string library. PCRE2 would need
 * each pattern translated, with %b, %f and Lua's errors, which is as much code as this. */
#ifndef BT_INTERPRETER_PATTERN_PATTERN_H
#define BT_INTERPRETER_PATTERN_PATTERN_H

#include "base/buffer.h"
#include "base/heap.h"
#include <stdint.h>

#define BT_PATTERN_MAX_CAPTURES 32 /* Lua's own limit */
#define BT_PATTERN_MAX_DEPTH 200   /* repeated items that may be open to backtracking at once */
#define BT_PATTERN_CACHE_SIZE 64
#define BT_PATTERN_WORK_PER_STEP 8 /* bytes looked at for the price of one step */

typedef struct {
  uint64_t words[4];
} bt_byte_set;

static inline bool bt_byte_set_has(const bt_byte_set *set, char byte) {
  unsigned bit = (unsigned char)byte;
  return (set->words[bit / 64] >> bit % 64) & 1;
}

typedef enum {
  BT_ITEM_DONE,
  BT_ITEM_ONE,      /* a byte of the set */
  BT_ITEM_TEXT,     /* `length` bytes of the pattern's own text */
  BT_ITEM_OPTIONAL, /* ? */
  BT_ITEM_LONGEST,  /* * and +, with `least` 0 and 1 */
  BT_ITEM_SHORTEST, /* - */
  BT_ITEM_OPEN,
  BT_ITEM_CLOSE,
  BT_ITEM_REPEAT, /* %1 */
  BT_ITEM_BALANCED,
  BT_ITEM_FRONTIER,
  BT_ITEM_END, /* $ */
  BT_ITEM_FAULT,
} bt_item_kind;

typedef struct {
  bt_item_kind kind;
  unsigned char least, capture;
  bool final; /* giving bytes back could not help what follows */
  short stop; /* the one byte that is not in the set; -1 if there are several, 256 if none */
  int ahead;  /* the distance to an item whose set must hold the next byte after this item, or 0 */
  size_t length;
  const char *text; /* TEXT and BALANCED: in the pattern. FAULT: the message */
  bt_byte_set set;  /* of TEXT and BALANCED, the first byte */
} bt_pattern_item;

typedef enum { BT_CAPTURE_TEXT, BT_CAPTURE_POSITION, BT_CAPTURE_UNFINISHED } bt_capture_kind;

typedef struct {
  size_t size; /* of this block */
  bt_span text;
  const bt_byte_set *first; /* holds the first byte of any match, or NULL */
  int capture_count;
  unsigned char capture_kinds[BT_PATTERN_MAX_CAPTURES];
  bt_pattern_item items[];
} bt_pattern;

/* Start from {0}. */
typedef struct {
  bt_pattern *slots[BT_PATTERN_CACHE_SIZE];
} bt_pattern_cache;

/* The compiled form of `text`, in which a leading ^ is an ordinary byte. It is valid until the next call.
 * NULL when out of memory. */
const bt_pattern *bt_pattern_get(bt_pattern_cache *cache, bt_heap *heap, bt_span text);
void bt_pattern_cache_free(bt_pattern_cache *cache, bt_heap *heap);

/* Set the first five members. A long search calls `pay` as it goes; the caller pays for what is left in
 * `work`. */
typedef struct {
  const bt_pattern *pattern;
  bt_span subject;
  bt_status (*pay)(void *payer, uint64_t steps);
  void *payer;
  uint64_t work;
  bt_status failure;
  const char *start, *end; /* of the match; `end` is NULL if there is none */
  struct {
    const char *start, *end;
  } captures[BT_PATTERN_MAX_CAPTURES];
} bt_matcher;

/* Finds the first match that starts at `from` or, unless `anchored`, later. One that ends at `not_ending`
 * (which may be NULL) is passed over. */
BT_MUST_CHECK bt_status bt_pattern_search(bt_matcher *matcher, const char *from, bool anchored,
                                          const char *not_ending);

/* Whether `text` has no byte with a meaning in patterns. */
bool bt_pattern_is_plain(bt_span text);
#endif
