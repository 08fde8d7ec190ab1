/* JSON text to and from jansson's values. Use these in place of json_loads and json_dumps.
 *
 * Reading keeps a document that has one odd value. An integer past 64 bits, or a number past the range
 * of a double, becomes a string of its exact text. \u0000 is kept. Half a surrogate pair or an invalid
 * byte becomes U+FFFD. A byte-order mark is skipped. A duplicate key is an error. */
#ifndef BT_BASE_JSON_H
#define BT_BASE_JSON_H

#include "base/buffer.h"
#include "base/json_compat.h"
#include "base/json_keys.h"

/* Levels of nesting in a document. It bounds every recursion over JSON. */
#define BT_JSON_MAX_DEPTH 200
/* Further levels that our own records and reports may put round a document. */
#define BT_JSON_ENVELOPE_DEPTH 16

/* Fails with BT_USAGE. The message gives the line and column, and may quote a key. Fails with BT_LIMIT past
 * what bt_json_allow allows. */
BT_MUST_CHECK bt_status bt_json_parse(bt_span text, json_t **out);
/* The same for text that we wrote, which may be deeper by its envelope, and may have any number of values. */
BT_MUST_CHECK bt_status bt_json_parse_stored(bt_span text, json_t **out);
/* Of the objects at this depth only some fields are read, and the others are not checked. The document itself
 * is at depth 1, so {0} filters nothing. */
typedef struct {
  int depth;
  bool (*is_wanted)(bt_span key);
} bt_json_filter;
typedef struct bt_json_memo bt_json_memo; /* base/json_memo.h */
/* As bt_json_parse_stored, for one of many documents that are alike. `memo` may be NULL. */
BT_MUST_CHECK bt_status bt_json_parse_in_series(bt_span text, bt_json_filter filter, bt_json_memo *memo,
                                                json_t **out);
/* Small values take up to 80 times the size of their text, so the size of a text bounds too little. This
 * bounds the memory for the values of one document, not counting the bytes of strings. It holds for the whole
 * process, so that no reader can be overlooked, and the most that was ever given counts. Before that there is
 * no bound. */
void bt_json_allow(size_t bytes);

enum {
  BT_JSON_PRETTY = 1,
  BT_JSON_SORTED = 2,
  BT_JSON_ESCAPED = 4, /* nothing that bt_escape would escape */
  BT_JSON_WHOLE = 8,   /* 2.0 as 2 */
};
/* Appends `value`; NULL is written as null. Check the buffer afterwards. */
void bt_json_write(bt_buffer *out, const json_t *value, unsigned flags);
BT_MUST_CHECK bt_status bt_json_text(const json_t *value, unsigned flags, char **out);

/* The JSON text of `value`, as a string. NULL when out of memory. */
json_t *bt_json_written(const json_t *value);

/* A string of any bytes, invalid ones replaced by U+FFFD. NULL when out of memory. */
json_t *bt_json_string(bt_span text);
json_t *bt_json_format(const char *format, ...) BT_PRINTF(1, 2);
static inline bt_span bt_json_span(const json_t *string) {
  return (bt_span){json_is_string(string) ? json_string_value(string) : "", json_string_length(string)};
}
/* The string at `key`, or NULL when it is absent, not a string, or holds a NUL. */
const char *bt_json_get_text(const json_t *object, const char *key);
/* The string at `key`, or an empty one. */
static inline bt_span bt_json_span_at(const json_t *object, const char *key) {
  return bt_json_span(json_object_get(object, key));
}
static inline const char *bt_json_text_at(const json_t *object, const char *key) {
  return bt_json_span_at(object, key).bytes;
}
/* Absent, null, or an empty list, which is how Lua writes any empty table. */
static inline bool bt_json_is_blank(const json_t *value) {
  return !value || json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0);
}
static inline bool bt_json_get_flag(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}
/* Roughly the bytes that `value` takes up. */
size_t bt_json_weight_up_to(const json_t *value, size_t most); /* It stops counting once it is past `most`. */
static inline size_t bt_json_weight(const json_t *value) { return bt_json_weight_up_to(value, SIZE_MAX); }
bool bt_json_has_text(const json_t *list, const char *text);

/* Visits the elements of a list or the fields of an object, in order. Set one of the first three members.
 *   for (bt_walk tool = {.list = tools}; bt_walk_next(&tool);) ... tool.value ... */
typedef struct {
  const json_t *list;   /* its elements; nothing if it is not a list */
  const json_t *object; /* its fields; nothing if it is not an object */
  const json_t *of;     /* either; nothing if it is neither */
  json_t *value;
  bt_span key; /* followed by a NUL; its bytes are NULL in a list */
  size_t index;
  void *place;
} bt_walk;
bool bt_walk_next(bt_walk *walk);

/* These take `value`, even on failure, and treat NULL as a failed allocation. */
BT_MUST_CHECK bt_status bt_json_set(json_t *object, const char *key, json_t *value);
BT_MUST_CHECK bt_status bt_json_append(json_t *list, json_t *value);
BT_MUST_CHECK bt_status bt_json_made(json_t *value, json_t **out);

/* One key that a settings object may have. */
enum {
  BT_IS_TEXT = 1,
  BT_IS_NUMBER = 2,
  BT_IS_FLAG = 4,
  BT_IS_LIST = 8,
  BT_IS_TEXTS = 16,    /* a list of strings */
  BT_IS_OBJECT = 32,   /* an empty list counts, since Lua writes both as {} */
  BT_IS_FUNCTION = 64, /* {"$function": N}: a function in the configuration */
  BT_IS_ANYTHING = 127,
  BT_IS_REQUIRED = 128,
};
typedef struct {
  const char *name;
  unsigned accepts;
} bt_key;

/* Checks `object` against `keys`, which ends with {0}. An unknown key is reported with the nearest known one.
 * A null counts as absent. */
BT_MUST_CHECK bt_status bt_json_check_keys(const json_t *object, const bt_key *keys, bt_kind kind);
static inline bool bt_json_is_function(const json_t *value) { return json_object_get(value, "$function"); }
#endif
