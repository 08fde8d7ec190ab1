/* Values to and from JSON with a label on every part. */
#include "base/text.h"
#include "interpreter/machine/flow.h"
#include <math.h>

/* ---- In ---- */

static bt_status import_list(bt_vm *vm, const json_t *json, const bt_marks *marks, bt_maker inner,
                             bt_table *table) {
  table->items = bt_table_room(table);
  for (bt_walk part = {.of = json}; bt_walk_next(&part);) {
    bt_marks own = bt_marks_part(marks, part.index);
    bt_value value, *slot;
    BT_TRY(bt_import(vm, part.value, &own, inner, &value));
    if (!(slot = bt_table_push(vm, table))) return bt_vm_out_of_memory(vm);
    bt_value_copy(slot, &value);
    if (value.type == BT_NIL) table->absent = bt_label_join(vm->labels, table->absent, value.label);
  }
  bt_table_trim(table);
  return BT_OK;
}

static bt_status import_record(bt_vm *vm, const json_t *json, const bt_marks *marks, bt_maker inner,
                               bt_table *table) {
  table->flags |= BT_TABLE_RECORD;
  table->fields = bt_table_room(table);
  for (bt_walk part = {.of = json}; bt_walk_next(&part);) {
    bt_marks own = bt_marks_part(marks, part.index);
    bt_value value, *slot;
    bt_string *key;
    BT_TRY(bt_import(vm, part.value, &own, inner, &value));
    if (value.type == BT_NIL) {
      table->absent = bt_label_join(vm->labels, table->absent, value.label);
      continue;
    }
    BT_TRY(bt_string_new(vm, part.key, &key));
    if (!(slot = bt_table_insert(vm, table, bt_string_value(key, marks->shape), true)))
      return bt_vm_out_of_memory(vm);
    bt_value_copy(slot, &value);
  }
  for (size_t i = 0; i < marks->absence_count; i++) {
    bt_string *key;
    BT_TRY(bt_string_new(vm, bt_span_of(marks->absences[i].name), &key));
    bt_value *slot = bt_is_name(bt_string_value(key, BT_LITERAL)) ? bt_table_reserve(vm, table, key) : NULL;
    if (slot) slot->label = marks->absences[i].label;
  }
  return BT_OK;
}

static bt_status import_table(bt_vm *vm, const json_t *json, const bt_marks *marks, bt_maker maker,
                              bt_value *out) {
  size_t size = json_array_size(json) + json_object_size(json), room = size <= BT_TABLE_MOST_ROOM ? size : 0;
  if (marks->parts && marks->count != size)
    return bt_fail(BT_RUNTIME, "a value's labels do not match its parts");
  if (maker.depth++ > BT_JSON_MAX_DEPTH)
    return bt_fail(BT_LIMIT, "a value is nested more than %d deep", BT_JSON_MAX_DEPTH);
  BT_TRY(bt_vm_charge(vm, size));
  bt_table *table = bt_table_make(vm, maker.site, maker.birth, room);
  if (!table) return bt_vm_out_of_memory(vm);
  table->shape = table->absent = marks->shape;
  *out = bt_table_value(table, marks->label);
  if (maker.site < maker.last_site) maker.site++;
  if (json_is_array(json)) {
    table->capacity = (uint32_t)room;
    return import_list(vm, json, marks, maker, table);
  }
  table->field_capacity = (uint8_t)room;
  return import_record(vm, json, marks, maker, table);
}

bt_status bt_import(bt_vm *vm, const json_t *json, const bt_marks *marks, bt_maker maker, bt_value *out) {
  *out = bt_nil(marks->label);
  switch (json ? json_typeof(json) : JSON_NULL) {
  case JSON_NULL: break;
  case JSON_TRUE:
  case JSON_FALSE: *out = bt_boolean(json_is_true(json), marks->label); break;
  case JSON_INTEGER: *out = bt_integer(json_integer_value(json), marks->label); break;
  case JSON_REAL: *out = bt_float(json_real_value(json), marks->label); break;
  case JSON_STRING:
    BT_TRY(bt_string_new(vm, bt_json_span(json), &out->as.string));
    out->type = BT_STRING;
    break;
  default: return import_table(vm, json, marks, maker, out);
  }
  return BT_OK;
}

bt_status bt_value_from_json(bt_call *call, const json_t *json, bt_label label, bt_value *out) {
  bt_marks marks = bt_marks_uniform(label);
  uint16_t site = (uint16_t)call->instruction->site;
  return bt_import(call->vm, json, &marks,
                   (bt_maker){.site = site, .last_site = site, .birth = call->control}, out);
}

/* ---- Out ---- */

/* About what the JSON and the labels of one part take. A table that is shared is paid for each time. */
#define BYTES_PER_PART 96
#define BYTES_PER_TABLE 256
#define STEPS_PER_PART 8
/* A list may have gaps, which become nulls, while it is no more than this many times as long as it is full.
 */
#define MOST_SPARSE 2
#define ALWAYS_A_LIST 16

typedef struct {
  bt_vm *vm;
  size_t room, depth;
  bool for_tool;
  const bt_table *path[BT_JSON_MAX_DEPTH];
} exporter;

static bt_status export_value(exporter *out, bt_value value, json_t **json, bt_marks *marks);

static bt_status pay(exporter *out, size_t bytes) {
  if (bytes > out->room)
    return bt_fail(BT_LIMIT, "a value is too large for the memory limit when written out as JSON");
  out->room -= bytes;
  return bt_vm_charge(out->vm, STEPS_PER_PART + bytes / (4 * BT_BYTES_PER_STEP));
}

typedef struct {
  size_t count;
  int64_t last; /* the highest key of a list; -1 for a record */
  bool sparse;  /* its keys are numbers that say more than how many there are */
} census;

static bt_status take_census(bt_vm *vm, const bt_table *table, census *out) {
  size_t names = 0, positions = 0;
  int64_t last = 0;
  bt_value key;
  *out = (census){0};
  for (bt_cursor_in_table cursor = {0}; bt_table_next(vm, table, &cursor, &key); out->count++) {
    if (key.type != BT_STRING && key.type != BT_INTEGER)
      return bt_fail(BT_RUNTIME, "a table with a %s key cannot be written as JSON",
                     key.type == BT_FLOAT ? "fractional" : bt_value_type_name(key));
    if (key.type == BT_STRING) names++;
    if (key.type == BT_INTEGER && key.as.integer > 0) positions++;
    if (key.type == BT_INTEGER && key.as.integer > last) last = key.as.integer;
  }
  if (names && names != out->count)
    return bt_fail(BT_RUNTIME,
                   "a table with both named fields and numbered elements cannot be written as JSON");
  out->sparse = !names && (positions != out->count || (uint64_t)last != out->count);
  bool dense =
      positions == out->count && (last <= ALWAYS_A_LIST || (uint64_t)last <= MOST_SPARSE * out->count);
  bool is_list = out->count > 0 ? dense : !(table->flags & BT_TABLE_RECORD);
  out->last = is_list ? last : -1;
  return BT_OK;
}

static bt_status export_list(exporter *out, bt_value table, size_t length, json_t *list, bt_marks *marks) {
  BT_TRY(bt_marks_split(marks, length));
  for (size_t i = 0; i < length; i++) {
    json_auto_t *element = NULL;
    BT_TRY(export_value(out, bt_table_get(out->vm, table, bt_integer((int64_t)i + 1, BT_LITERAL)), &element,
                        &marks->parts[i]));
    BT_TRY(bt_json_append(list, bt_steal((void *)&element)));
  }
  bool spells = false;
  if (out->for_tool && length > 1 && bt_label_trust(marks->shape) != BT_UNTRUSTED)
    BT_TRY(bt_list_spells(out->vm, table.as.table, list, &spells));
  if (spells) marks->shape = bt_label_with_trust(marks->shape, BT_UNTRUSTED);
  return BT_OK;
}

static bt_status export_record(exporter *out, bt_value table, size_t count, json_t *record, bt_marks *marks) {
  BT_TRY(bt_marks_split(marks, count));
  BT_AUTO_BUFFER bt_buffer name = {0};
  bt_cursor_in_table cursor = {0};
  for (size_t i = 0; i < count; i++) {
    bt_value key, value = *bt_table_next(out->vm, table.as.table, &cursor, &key);
    char number[BT_NUMBER_TEXT_SIZE];
    bt_span text = key.type == BT_STRING ? bt_string_span(key.as.string)
                                         : (bt_span){number, bt_number_text(key, number)};
    if (!bt_json_key_fits(text)) return bt_fail(BT_RUNTIME, BT_JSON_KEY_REFUSAL);
    BT_TRY(pay(out, text.length));
    bt_buffer_truncate(&name, 0);
    bt_utf8_mend(&name, text);
    BT_TRY(bt_buffer_check(&name));
    json_auto_t *field = NULL;
    value.label = bt_table_label(out->vm, table.as.table, value.label, table.label);
    BT_TRY(export_value(out, value, &field, &marks->parts[i]));
    if (json_object_setn_nocheck(record, bt_buffer_string(&name), name.length, field))
      return bt_out_of_memory();
    if (json_object_size(record) != i + 1)
      return bt_fail(BT_RUNTIME, "two keys of a table are the same once their invalid UTF-8 is replaced");
  }
  return BT_OK;
}

/* The shape stands for all that is absent, too, and is untrusted if any such nil is. */
bt_label bt_table_shape_with_absent(const bt_vm *vm, bt_value table) {
  const bt_table *from = table.as.table;
  bt_label shape = bt_label_join(vm->labels, bt_table_shape(vm, table), from->absent);
  for (uint32_t i = 0; i < from->layout->count; i++)
    if (from->fields[i].type == BT_NIL) shape = bt_label_join(vm->labels, shape, from->fields[i].label);
  return BT_RULE(EXPORT_SHAPE, shape);
}

static bt_status export_table(exporter *out, bt_value table, json_t **json, bt_marks *marks) {
  for (size_t i = 0; i < out->depth; i++)
    if (out->path[i] == table.as.table)
      return bt_fail(BT_RUNTIME, "a table that contains itself cannot be written as JSON");
  if (out->depth == BT_JSON_MAX_DEPTH)
    return bt_fail(BT_LIMIT, "a table nested more than %d deep cannot be written as JSON", BT_JSON_MAX_DEPTH);
  census keys;
  bt_table_catch_up(out->vm, table.as.table);
  BT_TRY(pay(out, BYTES_PER_TABLE));
  BT_TRY(take_census(out->vm, table.as.table, &keys));
  BT_TRY(bt_json_made(keys.last < 0 ? json_object() : json_array(), json));
  marks->shape = bt_table_shape_with_absent(out->vm, table);
  if (keys.sparse) marks->shape = bt_label_compute(out->vm->labels, marks->shape, BT_LITERAL);
  out->path[out->depth++] = table.as.table;
  BT_TRY(keys.last < 0 ? export_record(out, table, keys.count, *json, marks)
                       : export_list(out, table, (size_t)keys.last, *json, marks));
  out->depth--;
  return BT_OK;
}

static bt_status export_value(exporter *out, bt_value value, json_t **json, bt_marks *marks) {
  *marks = bt_marks_uniform(value.label);
  BT_TRY(pay(out, BYTES_PER_PART + (value.type == BT_STRING ? value.as.string->length : 0)));
  switch (bt_is_null(value) ? BT_NIL : value.type) {
  case BT_NIL: return bt_json_made(json_null(), json);
  case BT_FALSE:
  case BT_TRUE: return bt_json_made(json_boolean(value.type == BT_TRUE), json);
  case BT_INTEGER: return bt_json_made(json_integer(value.as.integer), json);
  case BT_FLOAT:
    if (!isfinite(value.as.number))
      return bt_fail(BT_RUNTIME, "%s cannot be written as JSON", isnan(value.as.number) ? "NaN" : "infinity");
    return bt_json_made(json_real(value.as.number), json);
  case BT_STRING: return bt_json_made(bt_json_string(bt_string_span(value.as.string)), json);
  case BT_TABLE: return export_table(out, value, json, marks);
  default: return bt_fail(BT_RUNTIME, "a function cannot be written as JSON");
  }
}

static bt_status export(bt_vm *vm, bt_value value, bool for_tool, size_t *room, bt_labelled *out) {
  exporter writer;
  writer.vm = vm;
  writer.room = *room;
  writer.depth = 0;
  writer.for_tool = for_tool;
  *out = (bt_labelled){0};
  bt_status status = export_value(&writer, value, &out->json, &out->marks);
  if (bt_failed(status)) bt_labelled_free(out);
  *room = writer.room;
  return status;
}

bt_status bt_export_arguments(bt_vm *vm, bt_value value, size_t *room, bt_labelled *out) {
  return export(vm, value, true, room, out);
}

bt_status bt_value_to_json(bt_vm *vm, bt_value value, bt_labelled *out) {
  size_t room = bt_vm_memory_left(vm);
  return export(vm, value, false, &room, out);
}
