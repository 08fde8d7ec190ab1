/* The one codec between records, which are C structs, and the JSON in which they are stored.
 *
 * A shape lists a struct's fields. Every field is always stored, and one that has no value is stored as null.
 * So a field that is missing or of another type is an error, and never a default.
 *
 * A record borrows: its strings and JSON belong to whatever it was decoded from, or was filled in from. */
#ifndef BT_RUNTIME_RECORD_CODEC_H
#define BT_RUNTIME_RECORD_CODEC_H

#include "runtime/record/readers.h"

/* Of a job, an event and a report. Each says which format it is in, so one run may hold several. */
#define BT_RECORD_FORMAT 2

typedef enum {
  BT_FIELD_TEXT,    /* const char *, with no zero byte */
  BT_FIELD_INTEGER, /* int64_t */
  BT_FIELD_FLAG,    /* bool */
  BT_FIELD_CHOICE,  /* an enum, stored as one of `names` */
  BT_FIELD_STRING,  /* const json_t *, like those below; it may hold any text */
  BT_FIELD_LIST,
  BT_FIELD_OBJECT,
  BT_FIELD_VALUE,  /* anything, null included */
  BT_FIELD_LABEL,  /* as reports show it */
  BT_FIELD_LABELS, /* an object of them */
  BT_FIELD_CALLS,  /* a list of calls, as reports show them */
  BT_FIELD_RECORD, /* a struct of `shape`. An optional one starts with `bool present` */
  BT_FIELD_INLINE, /* the same, with its fields stored beside the outer record's */
} bt_field_type;

enum {
  BT_OPTIONAL = 1, /* it may be NULL, or absent; for an integer, 0 */
  BT_QUIET = 2,    /* callers are not shown it when it is absent or false */
  BT_PRIVATE = 4,  /* callers are never shown it */
  BT_SOMETIMES = BT_OPTIONAL | BT_QUIET,
};

typedef struct bt_record_field {
  const char *name; /* NULL ends a shape */
  bt_field_type type;
  size_t offset;
  unsigned flags;
  const struct bt_record_field *shape;
  const char *const *names; /* ends with NULL */
} bt_record_field;

/* A field that is stored under its member's name. Other members of bt_record_field may follow its type. */
#define BT_FIELD(record, member, ...)                                                                        \
  { #member, .offset = offsetof(record, member), .type = __VA_ARGS__ }

/* Both fail with BT_STATE. Encoding adds to `sets` any long list of readers that is not yet there, and
 * decoding puts those lists back into `json`. */
BT_MUST_CHECK bt_status bt_record_encode(const bt_record_field *shape, const void *record,
                                         bt_reader_sets *sets, json_t **out);
BT_MUST_CHECK bt_status bt_record_decode(const bt_record_field *shape, json_t *json,
                                         const bt_reader_sets *sets, void *record);
/* For a record that has no folded list of readers, so that decoding changes nothing. */
BT_MUST_CHECK bt_status bt_record_read(const bt_record_field *shape, const json_t *json, void *record);
/* The record as callers get it. */
BT_MUST_CHECK bt_status bt_record_show(const bt_record_field *shape, const void *record, json_t **out);

/* For an upgrade from format 1, which left out what had no value: gives each such field its null, or false.
 */
BT_MUST_CHECK bt_status bt_record_spell_out(const bt_record_field *shape, json_t *json);
/* The format that a stored record says it is in, which is 1 if it says none. A later one than ours fails. */
BT_MUST_CHECK bt_status bt_record_format(const json_t *json, const char *key, int64_t *out);
#endif
