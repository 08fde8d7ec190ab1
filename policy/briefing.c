#include "policy/briefing.h"
#include "base/text.h"

bt_status bt_briefing_origins(const bt_labels *labels, bt_label label, json_t **out) {
  json_auto_t *origins = json_array();
  for (size_t i = 0; i < bt_label_origin_count(labels, label); i++) {
    bt_origin origin = bt_label_origin(labels, label, i);
    BT_TRY(bt_json_append(origins, json_pack("{s:s,s:i}", "via", origin.via, "line", origin.line)));
  }
  return bt_json_made(bt_steal(&origins), out);
}

/* `above` is what selected this value: the references and shapes of the tables round it. */
static bt_status add_parts(bt_labels *labels, const json_t *value, bt_marks marks, bt_label above,
                           bt_buffer *path, json_t *parts) {
  if (json_array_size(value) + json_object_size(value) == 0) {
    BT_AUTO_FREE char *text = NULL;
    BT_TRY(bt_json_text(value, BT_JSON_ESCAPED, &text));
    bt_label label = bt_label_select(labels, bt_marks_whole(labels, &marks), above);
    return bt_json_append(parts, json_pack("{s:s,s:s,s:s}", "path", bt_buffer_string(path), "text", text,
                                           "trust", bt_trust_name(bt_label_trust(label))));
  }
  size_t length = path->length;
  above = bt_label_join(labels, above, bt_label_join(labels, marks.label, marks.shape));
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    json_auto_t *key = part.key.bytes ? bt_json_string(part.key) : json_integer((json_int_t)part.index + 1);
    bool plain = part.key.length &&
                 part.key.length == strspn(part.key.bytes,
                                           "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (plain) {
      bt_buffer_format(path, "%s%s", length ? "." : "", part.key.bytes);
    } else {
      bt_buffer_char(path, '[');
      bt_json_write(path, key, BT_JSON_ESCAPED);
      bt_buffer_char(path, ']');
    }
    BT_TRY(bt_buffer_check(path));
    /* Which parameters are given says nothing of who chose each one's value. */
    BT_TRY(add_parts(labels, part.value, bt_marks_part(&marks, part.index), length ? above : marks.label,
                     path, parts));
    bt_buffer_truncate(path, length);
  }
  return BT_OK;
}

static bt_status add_path(const bt_gate_call *call, const bt_walk *argument, json_t *paths) {
  bt_label label = bt_gate_argument_label(call, argument);
  if (bt_label_origin_count(call->labels, label) == 0) return BT_OK;
  json_t *steps = json_array();
  BT_TRY(bt_json_set(paths, argument->key.bytes, steps));
  for (size_t i = 0; i < bt_label_origin_count(call->labels, label); i++) {
    bt_origin origin = bt_label_origin(call->labels, label, i);
    const char *model = strcmp(origin.source, "llm") == 0 ? " (the quarantined model)" : "";
    BT_TRY(bt_json_append(steps, origin.line
                                     ? bt_json_format("%s%s on line %d", origin.via, model, origin.line)
                                     : json_string(origin.via)));
  }
  return BT_OK;
}

typedef struct {
  const bt_gate_call *call;
  json_t *by_name;
  const char *what;
  bt_label label;
  bool failed;
} exposures;

static void add_once(exposures *found, json_t *list, const char *text) {
  if (!bt_json_has_text(list, text)) found->failed |= json_array_append_new(list, json_string(text)) != 0;
}

static void note_exposure(void *context, bt_span name) {
  exposures *found = context;
  if (!name.bytes) name = bt_span_of("the public");
  json_t *entry = json_object_getn(found->by_name, name.bytes, name.length);
  if (!entry) {
    entry = json_pack("{s:o,s:[],s:[]}", "who", bt_json_string(name), "what", "from");
    found->failed |= json_object_setn_new_nocheck(found->by_name, name.bytes, name.length, entry) != 0;
  }
  if (found->failed) return;
  add_once(found, json_object_get(entry, "what"), found->what);
  for (size_t i = 0; i < bt_label_origin_count(found->call->labels, found->label); i++) {
    bt_origin origin = bt_label_origin(found->call->labels, found->label, i);
    if (strcmp(origin.source, "llm") != 0) add_once(found, json_object_get(entry, "from"), origin.via);
  }
}

static void note_exposures(exposures *found, const char *what, bt_label label) {
  found->what = what;
  found->label = label;
  bt_gate_strangers(found->call, label, note_exposure, found);
}

static bt_status add_exposure(const bt_gate_call *call, json_t *list) {
  json_auto_t *by_name = json_object();
  exposures found = {.call = call, .by_name = by_name};
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    note_exposures(&found, argument.key.bytes, bt_gate_argument_label(call, &argument));
  note_exposures(&found, "that this call is made", call->control);
  if (json_object_size(by_name) == 0)
    note_exposures(&found, "which arguments are given",
                   bt_label_join(call->labels, call->args->marks.label, call->args->marks.shape));
  for (bt_walk entry = {.of = by_name}; bt_walk_next(&entry);)
    BT_TRY(bt_json_append(list, json_incref(entry.value)));
  return found.failed ? bt_out_of_memory() : BT_OK;
}

static bt_status add_warnings(const bt_gate_call *call, const json_t *known, json_t *warnings) {
  json_auto_t *used = json_object();
  BT_TRY(bt_addresses_collect(call->args->json, used)); /* the user too may have pasted an imitation */
  return bt_addresses_compare(used, known, warnings);
}

bt_status bt_briefing_add(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                          const json_t *known, json_t *record) {
  json_auto_t *parts = json_array(), *paths = json_object(), *exposure = json_array(),
              *warnings = json_array();
  BT_AUTO_BUFFER bt_buffer path = {0};
  BT_AUTO_BUFFER bt_buffer rule = {0};
  if (json_object_size(call->args->json))
    BT_TRY(add_parts(call->labels, call->args->json, call->args->marks, BT_LITERAL, &path, parts));
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    BT_TRY(add_path(call, &argument, paths));
  BT_TRY(add_exposure(call, exposure));
  BT_TRY(add_warnings(call, known, warnings));
  if (!rulings->ask && !verdict.owner_failed) bt_briefing_write_rule(call, rulings, verdict, &rule);
  BT_TRY(bt_buffer_check(&rule));
  json_t *briefing = json_pack("{s:O,s:O,s:O,s:O,s:s?}", "parts", parts, "path", paths, "exposure", exposure,
                               "warnings", warnings, "rule", rule.bytes);
  return json_object_update_new(record, briefing) ? bt_out_of_memory() : BT_OK;
}
