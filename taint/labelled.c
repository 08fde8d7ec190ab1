#include "taint/labelled.h"

bt_status bt_marks_split(bt_marks *marks, size_t count) {
  marks->parts = calloc(count + 1, sizeof *marks->parts);
  marks->count = marks->parts ? count : 0;
  return marks->parts ? BT_OK : bt_out_of_memory();
}

bt_status bt_marks_add_absence(bt_marks *marks, const char *name, bt_label label) {
  bt_absence *absences = reallocarray(marks->absences, marks->absence_count + 1, sizeof *absences);
  if (!absences) return bt_out_of_memory();
  absences[marks->absence_count++] = (bt_absence){name, label};
  marks->absences = absences;
  return BT_OK;
}

bt_label bt_marks_absent(const bt_marks *marks, const char *name) {
  for (size_t i = 0; i < marks->absence_count; i++)
    if (strcmp(marks->absences[i].name, name) == 0) return marks->absences[i].label;
  return marks->shape;
}

bt_label bt_marks_whole(bt_labels *labels, const bt_marks *marks) {
  bt_label whole = bt_label_join(labels, marks->label, marks->shape);
  for (size_t i = 0; i < marks->count; i++)
    whole = bt_label_join(labels, whole, bt_marks_whole(labels, &marks->parts[i]));
  return whole;
}

void bt_marks_join(bt_labels *labels, bt_marks *marks, bt_label label) {
  marks->label = bt_label_join(labels, marks->label, label);
  marks->shape = bt_label_join(labels, marks->shape, label);
  for (size_t i = 0; i < marks->count; i++) bt_marks_join(labels, &marks->parts[i], label);
  for (size_t i = 0; i < marks->absence_count; i++)
    marks->absences[i].label = bt_label_join(labels, marks->absences[i].label, label);
}

bt_status bt_marks_copy_absences(const bt_marks *marks, bt_marks *to) {
  for (size_t i = 0; i < marks->absence_count; i++)
    BT_TRY(bt_marks_add_absence(to, marks->absences[i].name, marks->absences[i].label));
  return BT_OK;
}

bt_status bt_marks_copy(const bt_marks *marks, bt_marks *out) {
  *out = (bt_marks){.label = marks->label, .shape = marks->shape, .steady = marks->steady};
  if (marks->parts) BT_TRY(bt_marks_split(out, marks->count));
  for (size_t i = 0; i < out->count; i++) BT_TRY(bt_marks_copy(&marks->parts[i], &out->parts[i]));
  return bt_marks_copy_absences(marks, out);
}

void bt_marks_free(bt_marks *marks) {
  for (size_t i = 0; i < marks->count; i++) bt_marks_free(&marks->parts[i]);
  free(marks->parts);
  free(marks->absences);
  *marks = (bt_marks){.label = marks->label, .shape = marks->shape};
}

void bt_labelled_free(bt_labelled *value) {
  json_decref(value->json);
  bt_marks_free(&value->marks);
  *value = (bt_labelled){0};
}

/* The stored form is {"labels": [label, ...], "tree": node}. A node is an index in `labels`, for a value that
 * is labelled alike throughout, or else [label's index, shape's index, node, ...] with a node for each part.
 */
typedef struct {
  const bt_labels *labels;
  json_t *list, *indexes;
} writer;

static json_t *index_of(writer *out, bt_label label) {
  json_t *index = json_object_getn(out->indexes, (const char *)&label, sizeof label), *json;
  if (index) return json_incref(index);
  if (!bt_succeeded(bt_label_to_json(out->labels, label, NULL, &json)) ||
      json_array_append_new(out->list, json))
    return NULL;
  index = json_integer((json_int_t)json_array_size(out->list) - 1);
  return json_object_setn_new_nocheck(out->indexes, (const char *)&label, sizeof label, index)
             ? NULL
             : json_incref(index);
}

static json_t *write_node(writer *out, const bt_marks *marks) {
  if (marks->count == 0 && marks->label == marks->shape) return index_of(out, marks->label);
  json_auto_t *node = json_pack("[o]", index_of(out, marks->label));
  if (json_array_append_new(node, index_of(out, marks->shape))) return NULL;
  for (size_t i = 0; i < marks->count; i++)
    if (json_array_append_new(node, write_node(out, &marks->parts[i]))) return NULL;
  return bt_steal(&node);
}

bt_status bt_marks_to_json(const bt_labels *labels, const bt_marks *marks, json_t **out) {
  json_auto_t *list = json_array(), *indexes = json_object();
  json_t *tree = write_node(&(writer){labels, list, indexes}, marks);
  return bt_json_made(json_pack("{s:O,s:o}", "labels", list, "tree", tree), out);
}

typedef struct {
  const bt_label *labels;
  size_t count;
} reader;

static bt_label label_at(const reader *in, const json_t *index) {
  json_int_t number = json_integer_value(index);
  return json_is_integer(index) && number >= 0 && (size_t)number < in->count ? in->labels[number]
                                                                             : BT_LABEL_TOP;
}

static bt_status read_node(const reader *in, const json_t *node, const json_t *value, bt_marks *out) {
  size_t count = json_array_size(value) + json_object_size(value), stored = json_array_size(node);
  *out = bt_marks_uniform(label_at(in, node));
  if (stored != 2 && stored != 2 + count) return BT_OK;
  *out = (bt_marks){.label = label_at(in, json_array_get(node, 0)),
                    .shape = label_at(in, json_array_get(node, 1))};
  if (stored == 2) return BT_OK;
  BT_TRY(bt_marks_split(out, count));
  for (bt_walk part = {.of = value}; bt_walk_next(&part);)
    BT_TRY(read_node(in, json_array_get(node, 2 + part.index), part.value, &out->parts[part.index]));
  return BT_OK;
}

bt_status bt_marks_from_json(bt_labels *labels, const json_t *json, const json_t *value, const char *via,
                             bt_marks *out) {
  const json_t *list = json_object_get(json, "labels");
  BT_AUTO_FREE bt_label *table = calloc(json_array_size(list) + 1, sizeof *table);
  if (!table) return bt_out_of_memory();
  for (bt_walk each = {.list = list}; bt_walk_next(&each);)
    table[each.index] = bt_label_from_json(labels, each.value, via);
  bt_status status =
      read_node(&(reader){table, json_array_size(list)}, json_object_get(json, "tree"), value, out);
  if (bt_failed(status)) bt_marks_free(out);
  return status;
}
