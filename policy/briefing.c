#include "policy/briefing.h"
#include "base/text.h"
#include "taint/name.h"

#define DESCRIPTION_BYTES 200

bt_status bt_briefing_origins(const bt_labels *labels, bt_label label, json_t **out) {
  json_auto_t *origins = json_array();
  for (size_t i = 0; i < bt_label_origin_count(labels, label); i++) {
    bt_origin origin = bt_label_origin(labels, label, i);
    BT_TRY(bt_json_append(origins, json_pack("{s:s,s:i}", "via", origin.via, "line", origin.line)));
  }
  return bt_json_made(bt_steal(&origins), out);
}

static bt_status add_leaf(const bt_labels *labels, const json_t *value, bt_label label, const char *parameter,
                          const char *path, json_t *parts) {
  BT_AUTO_FREE char *text = NULL;
  BT_AUTO_BUFFER bt_buffer names = {0};
  json_auto_t *origins = NULL;
  BT_TRY(bt_json_text(value, BT_JSON_ESCAPED, &text));
  BT_TRY(bt_briefing_origins(labels, label, &origins));
  bt_briefing_name_origins(labels, label, &names);
  BT_TRY(bt_buffer_check(&names));
  json_t *origin = names.length ? bt_json_format("It depends on %s.", names.bytes) : json_null();
  return bt_json_append(parts, json_pack("{s:s,s:s,s:s,s:s,s:O,s:o}", "path", path, "parameter", parameter,
                                         "text", text, "trust", bt_trust_name(bt_label_trust(label)),
                                         "origins", origins, "origin", origin));
}

/* `above` is what selected this value: the references and shapes of the tables round it. `parameter` is NULL
 * for the table of arguments itself. */
static bt_status add_parts(bt_labels *labels, const json_t *value, bt_marks marks, bt_label above,
                           const char *parameter, bt_buffer *path, json_t *parts) {
  if (json_array_size(value) + json_object_size(value) == 0)
    return add_leaf(labels, value, bt_label_select(labels, bt_marks_whole(labels, &marks), above), parameter,
                    bt_buffer_string(path), parts);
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
                     parameter ? parameter : part.key.bytes, path, parts));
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

bt_status bt_recipient_name(const json_t *value, json_t **out) {
  bt_name_space space;
  BT_AUTO_BUFFER bt_buffer digits = {0};
  if (json_is_string(value))
    return bt_json_made(bt_json_string(bt_name_folded(bt_json_span(value), &space)), out);
  bt_json_write(&digits, value, 0);
  return bt_json_made(bt_json_string(bt_buffer_span(&digits)), out);
}

static void note_recipient(void *context, bt_span name) {
  json_t **names = context;
  bt_name_space space;
  json_t *folded = name.bytes ? bt_json_string(bt_name_folded(name, &space)) : json_null();
  if (json_array_append_new(*names, folded)) json_decref(bt_steal(names));
}

bt_status bt_briefing_recipients(const bt_gate_call *call, json_t **out) {
  json_t *names = json_array();
  bt_gate_strangers(call, BT_LABEL_TOP, note_recipient, &names);
  return bt_json_made(names, out);
}

static json_t *first_sentence(const char *description) {
  size_t length = strcspn(description, "\n");
  const char *stop = memmem(description, length, ". ", 2);
  if (stop) length = (size_t)(stop - description) + 1;
  return length && length <= DESCRIPTION_BYTES ? bt_json_string((bt_span){description, length}) : json_null();
}

static bt_status add_warnings(const bt_gate_call *call, const json_t *known, json_t *warnings) {
  json_auto_t *used = json_object();
  BT_TRY(bt_addresses_collect(call->args->json, used)); /* the user too may have pasted an imitation */
  return bt_addresses_compare(used, known, warnings);
}

bt_status bt_briefing_add(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                          const json_t *known, json_t *record) {
  json_auto_t *parts = json_array(), *paths = json_object(), *exposure = json_array(),
              *warnings = json_array(), *reasons = json_array();
  BT_AUTO_BUFFER bt_buffer path = {0};
  BT_AUTO_BUFFER bt_buffer rule = {0};
  if (json_object_size(call->args->json))
    BT_TRY(add_parts(call->labels, call->args->json, call->args->marks, BT_LITERAL, NULL, &path, parts));
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    BT_TRY(add_path(call, &argument, paths));
  BT_TRY(bt_briefing_reasons(call, rulings, verdict, reasons));
  BT_TRY(add_exposure(call, exposure));
  BT_TRY(add_warnings(call, known, warnings));
  if (!rulings->ask && !verdict.owner_failed) bt_briefing_write_rule(call, rulings, verdict, &rule);
  BT_TRY(bt_buffer_check(&rule));
  json_t *briefing = json_pack(
      "{s:o,s:O,s:O,s:O,s:O,s:O,s:s?}", "does", first_sentence(call->contract->description), "reasons",
      reasons, "parts", parts, "path", paths, "exposure", exposure, "warnings", warnings, "rule", rule.bytes);
  return json_object_update_new(record, briefing) ? bt_out_of_memory() : BT_OK;
}
