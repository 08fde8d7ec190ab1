/* The labels that a tool's contract gives its result. */
#include "taint/contract.h"

typedef struct {
  const bt_contract *contract;
  bt_labels *labels;
  const bt_result_functions *functions;
  bool trusted;        /* all of the value or element being labelled */
  const json_t *paths; /* otherwise these */
  bt_buffer path;      /* of the value being labelled: field names joined by dots */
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

bool bt_contract_guards(const bt_contract *contract, bt_audience audience, const char *parameter) {
  return !bt_is_private_read(contract->effect, audience) && !bt_json_has_text(contract->free, parameter);
}

bt_label bt_contract_label_unknown(const bt_contract *contract, bt_labels *labels, int line) {
  bt_label origin = bt_label_from(labels, BT_UNTRUSTED, (bt_origin){contract->name, contract->name, line});
  return bt_label_join(labels, origin, fixed_readers(contract, labels));
}

/* Whether it is private only for the sources that the redactor may release. A model keeps nothing private. */
static bool is_releasable(const bt_contract *contract, const bt_labels *labels, bt_label label) {
  bool any = false;
  for (size_t i = 0; i < bt_label_origin_count(labels, label); i++) {
    const char *source = bt_label_origin(labels, label, i).source;
    if (bt_json_has_text(contract->releases_from, source))
      any = true;
    else if (strcmp(source, "llm") != 0 && !bt_json_has_text(contract->public_sources, source))
      return false;
  }
  return any;
}

bt_label bt_contract_label_arguments(const bt_contract *contract, bt_labels *labels,
                                     const bt_marks *arguments) {
  bt_label whole = bt_marks_whole(labels, arguments);
  if (!is_releasable(contract, labels, whole)) return whole;
  return bt_label_release(labels, whole, bt_label_for_json(labels, contract->releases_to));
}

bt_label bt_contract_label_place(const bt_contract *contract, bt_labels *labels, const bt_labelled *arguments,
                                 bt_label control) {
  bt_label label = bt_label_join(labels, control, arguments->marks.label);
  for (bt_walk argument = {.of = arguments->json}; bt_walk_next(&argument);) {
    bt_marks marks = bt_marks_part(&arguments->marks, argument.index);
    if (!bt_json_has_text(contract->free, argument.key.bytes))
      label = bt_label_join(labels, label, bt_marks_whole(labels, &marks));
  }
  return bt_label_select(labels, BT_LITERAL, label);
}

static reach reach_of(const marker *at) {
  if (at->trusted) return ON_PATH;
  reach found = OFF_PATH;
  bt_span here = bt_buffer_span(&at->path);
  for (bt_walk each = {.list = at->paths}; bt_walk_next(&each);) {
    bt_span path = bt_json_span(each.value);
    if (path.length < here.length || memcmp(path.bytes, here.bytes, here.length) != 0) continue;
    if (path.length == here.length) return ON_PATH;
    if (here.length == 0 || path.bytes[here.length] == '.') found = ON_THE_WAY;
  }
  return found;
}

static bool could_pass_for_a_path(bt_span key) {
  return key.length == 0 || memchr(key.bytes, '.', key.length);
}

static bt_status descend(marker *at, bt_span key) {
  if (key.bytes && at->path.length) bt_buffer_char(&at->path, '.');
  bt_buffer_add(&at->path, key.bytes, key.length);
  return bt_buffer_check(&at->path);
}

/* A trusted field is as trusted when it is not there. */
static bt_status mark_absences(marker *at, const bt_type *type, const json_t *record, bt_label base,
                               bt_marks *out) {
  size_t length = at->path.length;
  for (size_t i = 0; type && type->kind == BT_TYPE_RECORD && i < type->field_count; i++) {
    const char *name = type->fields[i].name;
    const json_t *value = json_object_get(record, name);
    if ((value && !json_is_null(value)) || could_pass_for_a_path(bt_span_of(name))) continue;
    BT_TRY(descend(at, bt_span_of(name)));
    if (reach_of(at) == ON_PATH) BT_TRY(bt_marks_add_absence(out, name, base));
    bt_buffer_truncate(&at->path, length);
  }
  return BT_OK;
}

static const bt_type *type_of_part(const bt_type *type, bt_span key) {
  if (!type) return NULL;
  return key.bytes && type->kind == BT_TYPE_RECORD ? bt_type_field(type, key.bytes) : type->element;
}

/* `base` has the origin and readers, and the trust of a trusted value in this place: chosen inside a list. */
static bt_status mark(marker *at, const bt_type *type, const json_t *value, bt_label base, bt_marks *out) {
  reach here = reach_of(at);
  *out = bt_marks_uniform(here == ON_PATH ? base : bt_label_lowered(base, BT_UNTRUSTED));
  if (here != ON_THE_WAY || !(json_is_array(value) || json_is_object(value))) return BT_OK;
  out->label = base;
  BT_TRY(bt_marks_split(out, json_array_size(value) + json_object_size(value)));
  size_t length = at->path.length;
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    if (part.key.bytes && could_pass_for_a_path(part.key)) {
      out->parts[part.index] = bt_marks_uniform(bt_label_lowered(base, BT_UNTRUSTED));
      continue;
    }
    BT_TRY(descend(at, part.key));
    BT_TRY(mark(at, type_of_part(type, part.key), part.value,
                part.key.bytes ? base : bt_label_lowered(base, BT_CHOSEN), &out->parts[part.index]));
    bt_buffer_truncate(&at->path, length);
  }
  return json_is_object(value) ? mark_absences(at, type, value, base, out) : BT_OK;
}

/* One whole result, or one element of a list: what the tool's functions are called for. */
static bt_status mark_item(marker *at, const bt_type *type, const json_t *item, bt_label base,
                           bt_marks *out) {
  const bt_result_functions *functions = at->functions;
  json_auto_t *vouched = NULL;
  bt_label readers = fixed_readers(at->contract, at->labels);
  if (at->contract->readers == BT_READERS_COMPUTED)
    BT_TRY(functions->readers(functions->context, item, &readers));
  if (at->contract->trusted_computed) {
    BT_TRY(functions->trusted(functions->context, item, &vouched));
    at->trusted = json_is_true(vouched);
    at->paths = vouched;
    base = bt_label_lowered(base, BT_CHOSEN); /* an outsider has a say in what the function is shown */
  }
  return mark(at, type, item, bt_label_join(at->labels, base, readers), out);
}

static bool is_always_a_list(const bt_type *type) {
  return type && type->kind == BT_TYPE_LIST && !type->optional;
}

static bt_status mark_each(marker *at, const json_t *list, bt_label origin, bt_marks *out) {
  const bt_contract *contract = at->contract;
  bt_label whole = bt_label_join(at->labels, origin, fixed_readers(contract, at->labels));
  *out =
      (bt_marks){.label = whole, .shape = contract->trusted ? whole : bt_label_lowered(whole, BT_UNTRUSTED)};
  if (contract->readers == BT_READERS_COMPUTED && is_always_a_list(contract->returns)) out->label = origin;
  if (contract->trusted_computed) out->label = bt_label_lowered(out->label, BT_CHOSEN);
  BT_TRY(bt_marks_split(out, json_array_size(list)));
  for (bt_walk part = {.of = list}; bt_walk_next(&part);)
    BT_TRY(mark_item(at, type_of_part(contract->returns, part.key), part.value,
                     contract->trusted ? origin : bt_label_lowered(origin, BT_CHOSEN),
                     &out->parts[part.index]));
  return BT_OK;
}

bt_status bt_contract_mark(const bt_contract *contract, bt_labels *labels, const json_t *result, int line,
                           const bt_result_functions *functions, bt_marks *out) {
  marker at = {contract, labels, functions, contract->trusted, contract->trusted_paths, {0}};
  *out = (bt_marks){0};
  bt_label origin = bt_label_from(labels, BT_TRUSTED, (bt_origin){contract->name, contract->name, line});
  bool readers_differ = contract->readers == BT_READERS_COMPUTED && !contract->same_readers;
  bool by_element = json_is_array(result) && (readers_differ || contract->trusted_computed);
  bt_status status = by_element ? mark_each(&at, result, origin, out)
                                : mark_item(&at, contract->returns, result, origin, out);
  bt_buffer_free(&at.path);
  if (!bt_failed(status)) status = bt_labels_check(labels);
  if (bt_failed(status)) bt_marks_free(out);
  return status;
}

static bt_status nothing_trusted(void *context, const json_t *value, json_t **out) {
  (void)context, (void)value;
  return bt_json_made(json_array(), out);
}

bt_status bt_contract_label(const bt_contract *contract, bt_labels *labels, const json_t *result, int line,
                            bt_readers_function readers, void *context, bt_marks *out) {
  return bt_contract_mark(contract, labels, result, line,
                          &(bt_result_functions){readers, nothing_trusted, context}, out);
}
