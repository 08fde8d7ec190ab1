/* Labels as words and as JSON. */
#include "taint/label.h"

#define EXPLAINED_ORIGINS 6 /* of each sort; an explanation is for a person to read */

const char *bt_trust_name(bt_trust trust) {
  if (trust == BT_TRUSTED) return "trusted";
  return trust == BT_CHOSEN ? "chosen" : "untrusted";
}

static bt_trust trust_named(bt_span name) {
  if (bt_span_is(name, "trusted")) return BT_TRUSTED;
  return bt_span_is(name, "chosen") ? BT_CHOSEN : BT_UNTRUSTED;
}

static bool named_before(const bt_labels *labels, bt_label label, size_t index) {
  const char *via = bt_label_origin(labels, label, index).via;
  for (size_t i = 0; i < index; i++)
    if (strcmp(bt_label_origin(labels, label, i).via, via) == 0) return true;
  return false;
}

static size_t explain_origins(const bt_labels *labels, bt_label label, bool models, const char *opening,
                              bt_buffer *out) {
  size_t shown = 0;
  for (size_t i = 0; i < bt_label_origin_count(labels, label); i++) {
    bt_origin origin = bt_label_origin(labels, label, i);
    if ((strcmp(origin.source, "llm") == 0) != models || (!models && named_before(labels, label, i)))
      continue;
    bt_buffer_format(out, "%s%s", shown ? " and " : opening,
                     shown == EXPLAINED_ORIGINS ? "others" : origin.via);
    if (shown++ == EXPLAINED_ORIGINS) break;
    if (models && origin.line) bt_buffer_format(out, " on line %d", origin.line);
  }
  return shown;
}

void bt_label_explain(const bt_labels *labels, bt_label label, bt_buffer *out) {
  size_t sources = explain_origins(labels, label, false, "", out);
  size_t models = explain_origins(labels, label, true, sources ? ", through " : "", out);
  if (sources + models == 0) bt_buffer_text(out, "the plan");
}

/* Keeps `list` sorted and without repeats. */
static bt_status insert_name(json_t *list, bt_span name) {
  size_t low = 0, high = json_array_size(list);
  while (low < high) {
    size_t middle = (low + high) / 2;
    int order = bt_span_compare(name, bt_json_span(json_array_get(list, middle)));
    if (order == 0) return BT_OK;
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return json_array_insert_new(list, low, bt_json_string(name)) ? bt_out_of_memory() : BT_OK;
}

bt_status bt_label_to_json(const bt_labels *labels, bt_label label, const char *user, json_t **out) {
  bool public = bt_label_is_public(labels, label);
  json_auto_t *sources = json_pack("[s]", "user"), *readers = public ? json_string("public") : json_array();
  for (size_t i = 0; i < bt_label_origin_count(labels, label); i++)
    BT_TRY(insert_name(sources, bt_span_of(bt_label_origin(labels, label, i).source)));
  for (size_t i = 0; i < bt_label_reader_count(labels, label); i++)
    BT_TRY(insert_name(readers, bt_label_reader(labels, label, i)));
  if (user && !public) BT_TRY(insert_name(readers, bt_span_of(user)));
  return bt_json_made(json_pack("{s:s,s:O,s:O}", "trust", bt_trust_name(bt_label_trust(label)), "sources",
                                sources, "readers", readers),
                      out);
}

bt_label bt_label_for_json(bt_labels *labels, const json_t *readers) {
  if (bt_span_is(bt_json_span(readers), "public")) return BT_LITERAL;
  size_t count = json_array_size(readers);
  BT_AUTO_FREE bt_span *names = calloc(count + 1, sizeof *names);
  if (!names || !json_is_array(readers)) return BT_LABEL_TOP;
  for (size_t i = 0; i < count; i++) {
    if (!json_is_string(json_array_get(readers, i))) return BT_LABEL_TOP;
    names[i] = bt_json_span(json_array_get(readers, i));
  }
  return bt_label_for(labels, names, count);
}

bt_label bt_label_from_json(bt_labels *labels, const json_t *json, const char *via) {
  bt_span trust = bt_json_span(json_object_get(json, "trust"));
  bt_label label = bt_label_for_json(labels, json_object_get(json, "readers"));
  label = bt_label_lowered(label, trust_named(trust));
  const json_t *sources = json_object_get(json, "sources");
  if (!json_is_array(sources)) return BT_LABEL_TOP;
  for (bt_walk each = {.list = sources}; bt_walk_next(&each);) {
    const char *source = json_string_value(each.value);
    if (!source) return BT_LABEL_TOP;
    if (strcmp(source, "user") == 0) continue;
    BT_AUTO_BUFFER bt_buffer route = {0};
    bt_buffer_text(&route, source);
    if (via) bt_buffer_format(&route, " (kept in %s)", via);
    label = bt_label_join(
        labels, label, bt_label_from(labels, BT_TRUSTED, (bt_origin){source, bt_buffer_string(&route), 0}));
  }
  return label;
}
