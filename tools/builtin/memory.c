/* `memory`: a user's notes, which last between runs. A note bears every label that was ever written to it.
 *
 * Notes are the user's alone unless the configuration says otherwise, because a note also tells of the writes
 * that a private condition prevented, and those leave no label. */
#include "tools/builtin/builtin.h"
#include "tools/builtin/family.h"

#define MAX_NAME 1000       /* bytes */
#define MAX_NOTE (16 << 20) /* bytes of JSON */

/* The name of both the note and its place. */
static bt_status note_of(const bt_tool_input *call, char **out) {
  const char *name;
  BT_TRY(bt_family_text(call, "name", "", &name));
  if (strlen(name) > MAX_NAME) return bt_fail(BT_TOOL, "a note's name is at most %d bytes", MAX_NAME);
  return bt_format(out, "note:%s", name);
}

static bt_status get(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const bt_services *services = &call->services;
  BT_AUTO_FREE char *note = NULL;
  (void)tool;
  BT_TRY(note_of(call, &note));
  BT_TRY(services->note_get(services->run, note, &out->value));
  return services->place_read(services->run, (bt_place){.name = note, .computed = true});
}

static bt_status list(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const bt_services *services = &call->services;
  BT_AUTO_FREE char *prefix = NULL;
  json_auto_t *notes = NULL;
  (void)tool;
  BT_TRY(note_of(call, &prefix));
  BT_TRY(services->note_list(services->run, &notes));
  BT_TRY(services->place_read(services->run, (bt_place){.name = prefix, .prefix = true, .computed = true}));
  BT_TRY(bt_json_made(json_array(), &out->value));
  for (bt_walk note = {.list = notes}; bt_walk_next(&note);)
    if (strncmp(bt_json_span(note.value).bytes, prefix, strlen(prefix)) == 0)
      BT_TRY(bt_json_append(out->value, json_string(json_string_value(note.value) + strlen(prefix))));
  return BT_OK;
}

/* Without a value, it deletes. */
static bt_status set(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const bt_services *services = &call->services;
  const json_t *value = json_object_get(call->args, "value");
  BT_AUTO_FREE char *note = NULL;
  BT_AUTO_BUFFER bt_buffer measured = {.ceiling = MAX_NOTE};
  (void)tool;
  BT_TRY(note_of(call, &note));
  bt_json_write(&measured, value, 0);
  if (!bt_succeeded(bt_buffer_check(&measured)))
    return bt_fail(BT_TOOL, "a note is at most %d MiB", MAX_NOTE >> 20);
  BT_TRY(services->place_write(services->run, (bt_place){.name = note, .computed = true}));
  BT_TRY(services->note_set(services->run, note, value));
  out->value = json_null();
  return BT_OK;
}

static const bt_family_member members[] = {
    {"get",
     "Gives the value of a note that was saved in this run or an earlier one, or nil",
     "{'params': {'name': 'string'}, 'returns': 'any?', 'effect': 'read', 'trusted': true, 'lookup': true}",
     {.invoke = get}},
    {"list",
     "Gives the names of the saved notes",
     "{'returns': ['string'], 'effect': 'read', 'trusted': true}",
     {.invoke = list}},
    {"set",
     "Saves a note, which lasts between runs",
     "{'params': {'name': 'string', 'value': 'any'}, 'effect': 'write', 'free': ['value']}",
     {.invoke = set}},
    {"delete", "Deletes a note", "{'params': {'name': 'string'}, 'effect': 'write'}", {.invoke = set}},
};

bt_status bt_memory_declare(bt_registry *registry, const char *name, const json_t *spec) {
  static const bt_key keys[] = {{"readers", BT_IS_TEXT | BT_IS_TEXTS}, {0}};
  bt_tool *tools[BT_COUNT(members)];
  BT_TRY(bt_json_check_keys(spec, keys, BT_CONFIG));
  json_auto_t *reading = json_pack("{sO*}", "readers", json_object_get(spec, "readers"));
  if (!reading) return bt_out_of_memory();
  BT_TRY(bt_family_add(registry, &(bt_family){name, members, BT_COUNT(members), .reading = reading}, tools));
  for (size_t index = 0; index < BT_COUNT(members); index++) tools[index]->contract.stores = true;
  return BT_OK;
}
