/* The labels that a tool's contract gives its result. */
#include "taint/contract.h"

typedef struct {
  const bt_contract *contract;
  bt_buffer path; /* of the value being labelled: field names joined by dots */
} marker;

typedef enum { OFF_PATH, ON_THE_WAY, ON_PATH } reach;

const char *bt_effect_name(bt_effect effect) {
  static const char *const names[] = {NULL, "read", "write", "irreversible"};
  return names[effect];
}

/* Where readers are computed from a value, and there is none, they are the user alone. */
static bt_label fixed_readers(const bt_contract *contract, bt_labels *labels) {
  if (contract->readers == BT_READERS_PUBLIC) return BT_LITERAL;
  if (contract->readers == BT_READERS_LISTED) return bt_label_for_json(labels, contract->reader_names);
  return bt_label_private(labels, BT_LITERAL);
}

bt_label bt_contract_label_unknown(const bt_contract *contract, bt_labels *labels, int line) {
  bt_label origin = bt_label_from(labels, BT_UNTRUSTED, (bt_origin){contract->name, contract->name, line});
  return bt_label_join(labels, origin, fixed_readers(contract, labels));
}

static reach reach_of(const marker *at) {
  if (at->contract->trusted) return ON_PATH;
  reach found = OFF_PATH;
  bt_span here = bt_buffer_span(&at->path);
  for (size_t i = 0; i < json_array_size(at->contract->trusted_paths); i++) {
    bt_span path = bt_json_span(json_array_get(at->contract->trusted_paths, i));
    if (path.length < here.length || memcmp(path.bytes, here.bytes, here.length) != 0) continue;
    if (path.length == here.length) return ON_PATH;
    if (here.length == 0 || path.bytes[here.length] == '.') found = ON_THE_WAY;
  }
  return found;
}

/* `base` has the origin and readers, and the trust of a trusted value in this place: chosen inside a list. */
static bt_status mark(marker *at, const json_t *value, bt_label base, bt_marks *out) {
  reach here = reach_of(at);
  *out = bt_marks_uniform(here == ON_PATH ? base : base | BT_UNTRUSTED);
  if (here != ON_THE_WAY || !(json_is_array(value) || json_is_object(value))) return BT_OK;
  out->label = base;
  BT_TRY(bt_marks_split(out, json_array_size(value) + json_object_size(value)));
  size_t length = at->path.length;
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    /* A key that is empty or holds a dot could pass for another path. */
    if (part.key.bytes && (part.key.length == 0 || memchr(part.key.bytes, '.', part.key.length))) {
      out->parts[part.index] = bt_marks_uniform(base | BT_UNTRUSTED);
      continue;
    }
    if (part.key.bytes && length) bt_buffer_char(&at->path, '.');
    bt_buffer_add(&at->path, part.key.bytes, part.key.length);
    BT_TRY(bt_buffer_check(&at->path));
    BT_TRY(mark(at, part.value, part.key.bytes ? base : base | BT_CHOSEN, &out->parts[part.index]));
    bt_buffer_truncate(&at->path, length);
  }
  return BT_OK;
}

static bt_status mark_each(marker *at, bt_labels *labels, const json_t *list, bt_label origin,
                           bt_readers_function readers, void *context, bt_marks *out) {
  bool trusted = at->contract->trusted;
  *out = (bt_marks){.label = origin,
                    .shape = bt_label_private(labels, trusted ? origin : origin | BT_UNTRUSTED)};
  BT_TRY(bt_marks_split(out, json_array_size(list)));
  for (bt_walk part = {.of = list}; bt_walk_next(&part);) {
    bt_label own;
    BT_TRY(readers(context, part.value, &own));
    BT_TRY(mark(at, part.value, bt_label_join(labels, trusted ? origin : origin | BT_CHOSEN, own),
                &out->parts[part.index]));
  }
  return BT_OK;
}

static bt_status mark_result(marker *at, bt_labels *labels, const json_t *result, bt_label origin,
                             bt_readers_function readers, void *context, bt_marks *out) {
  bt_label own = fixed_readers(at->contract, labels);
  if (at->contract->readers == BT_READERS_COMPUTED) {
    if (json_is_array(result)) return mark_each(at, labels, result, origin, readers, context, out);
    BT_TRY(readers(context, result, &own));
  }
  return mark(at, result, bt_label_join(labels, origin, own), out);
}

bt_status bt_contract_label(const bt_contract *contract, bt_labels *labels, const json_t *result, int line,
                            bt_readers_function readers, void *context, bt_marks *out) {
  marker at = {.contract = contract};
  *out = (bt_marks){0};
  bt_label origin = bt_label_from(labels, BT_TRUSTED, (bt_origin){contract->name, contract->name, line});
  bt_status status = mark_result(&at, labels, result, origin, readers, context, out);
  bt_buffer_free(&at.path);
  if (!bt_failed(status)) status = bt_labels_check(labels);
  if (bt_failed(status)) bt_marks_free(out);
  return status;
}
