/* Tells a person how the servers' tools differ from the accepted ones. */
#include "base/text.h"
#include "tools/mcp/import.h"
#include "tools/mcp/lock.h"
#include "tools/mcp/mcp.h"
#include "tools/mcp/packages/packages.h"
#include "tools/mcp/presets/presets.h"
#include "tools/mcp/server.h"

#define GLANCE_MS 10000

static void write_indented(bt_buffer *out, const char *label, bt_span text) {
  BT_AUTO_BUFFER bt_buffer shown = {0};
  bt_escape(&shown, text, true);
  bt_buffer_format(out, "      %s", label);
  for (size_t at = 0; at < shown.length; at++) {
    bt_buffer_char(out, shown.bytes[at]);
    if (shown.bytes[at] == '\n') bt_buffer_text(out, "      | ");
  }
  bt_buffer_char(out, '\n');
}

/* Takes `notation`. */
static void write_type(bt_buffer *out, const char *label, json_t *notation) {
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (notation && bt_succeeded(bt_type_parse(notation, &type))) {
    bt_type_write(&text, type, true);
    write_indented(out, label, bt_buffer_span(&text));
  }
  json_decref(notation);
}

/* All of a definition that the planner would read. */
static void write_definition(bt_buffer *out, const json_t *definition, const json_t *keys) {
  const json_t *output = json_object_get(definition, "outputSchema");
  const char *effect = bt_json_get_text(keys, "effect");
  json_t *params = NULL;
  if (json_object_get(definition, "description"))
    write_indented(out, "| ", bt_json_span_at(definition, "description"));
  if (bt_succeeded(bt_mcp_params(definition, &params))) write_type(out, "params: ", params);
  if (output) write_type(out, "returns: ", json_pack("{sO}", "$schema", output));
  if (effect)
    write_indented(out, "effect: ", bt_span_of(effect));
  else if (!json_object_get(definition, "annotations"))
    bt_buffer_text(out, "      effect: undeclared, so every call asks\n");
  else
    bt_buffer_format(out, "      effect: undeclared, so every call asks. The server's hints suggest %s\n",
                     bt_mcp_suggestion(definition));
}

/* A tool that the configuration leaves out is not pinned: nobody was shown it. */
static bt_status pin_wanted(const bt_mcp_server *server, const json_t *tools, json_t **out) {
  json_auto_t *all = NULL, *wanted = json_object();
  BT_TRY(bt_mcp_pin(tools, server->pins, &all));
  for (bt_walk definition = {.object = all}; bt_walk_next(&definition);)
    if (bt_mcp_is_wanted(server, all, definition.key.bytes))
      BT_TRY(bt_json_set(wanted, definition.key.bytes, json_incref(definition.value)));
  return bt_json_made(bt_steal(&wanted), out);
}

static bt_status write_departure(bt_buffer *out, const bt_mcp_server *server, const json_t *definition) {
  const bt_preset *preset = bt_preset_find(bt_json_get_text(server->spec, "preset"));
  BT_AUTO_FREE char *departure = NULL;
  if (preset) BT_TRY(bt_preset_departure(preset, definition, &departure));
  if (departure) write_indented(out, "The preset does not apply: this tool ", bt_span_of(departure));
  return BT_OK;
}

static bt_status write_changes(bt_buffer *out, const bt_mcp_server *server, const json_t *pins) {
  size_t unchanged = 0;
  for (bt_walk definition = {.object = pins}; bt_walk_next(&definition);) {
    const json_t *pinned = json_object_get(server->pins, definition.key.bytes);
    if (json_equal(pinned, definition.value)) {
      unchanged++;
      continue;
    }
    bt_buffer_format(out, "  %s %s.%s\n", pinned ? "changed" : "new", server->prefix, definition.key.bytes);
    json_auto_t *keys = NULL;
    BT_TRY(bt_mcp_policy(server, pins, definition.key.bytes, &keys));
    if (pinned)
      bt_mcp_write_difference(out, pinned, definition.value);
    else
      write_definition(out, definition.value, keys);
    BT_TRY(write_departure(out, server, definition.value));
  }
  for (bt_walk definition = {.object = server->pins}; bt_walk_next(&definition);)
    if (!json_object_get(pins, definition.key.bytes))
      bt_buffer_format(out, "  removed %s.%s\n", server->prefix, definition.key.bytes);
  if (unchanged > 0) bt_buffer_format(out, "  %zu unchanged\n", unchanged);
  return BT_OK;
}

/* Takes `failure`. */
static bt_status note_failure(json_t *sentences, const bt_mcp_server *server, bt_status failure) {
  json_t *sentence = bt_json_format("mcp \"%s\" cannot be reached: %s", server->name, failure.error->message);
  bt_status_free(failure);
  return bt_json_append(sentences, sentence);
}

/* Fetches what the server's command would download, and shows it. If that fails, *problem says why. */
static bt_status fetch_package(const bt_mcp_server *server, bool update, json_t *review, bt_buffer *text,
                               json_t **problem, json_t **out) {
  json_auto_t *notes = json_array();
  bt_status status =
      bt_package_fetch(&server->site, server->spec, update ? NULL : server->package, notes, out);
  if (bt_failed(status)) {
    json_t *sentence =
        bt_json_format("mcp \"%s\" cannot be fetched: %s", server->name, status.error->message);
    bt_status_free(status);
    return bt_json_made(sentence, problem);
  }
  for (bt_walk note = {.of = notes}; bt_walk_next(&note);)
    BT_TRY(bt_json_append(json_object_get(review, "warnings"),
                          bt_json_format("mcp \"%s\": %s", server->name, json_string_value(note.value))));
  bool changed = server->package && !json_equal(server->package, *out);
  bt_buffer_text(text, changed ? "  changed packages: " : "  packages: ");
  bt_escape(text, bt_json_span_at(*out, "summary"), false);
  if (changed) {
    bt_buffer_text(text, ", in place of ");
    bt_escape(text, bt_json_span_at(server->package, "summary"), false);
  }
  bt_buffer_char(text, '\n');
  return BT_OK;
}

/* A server that cannot be asked keeps its pins. */
static bt_status review_server(bt_mcp_server *server, const bt_mcp_review_options *options, json_t *review,
                               bt_buffer *text) {
  json_auto_t *tools = NULL, *pins = NULL, *package = NULL, *unfetched = NULL;
  json_t *locked = json_object_get(review, "pins");
  bool remote = json_object_get(server->spec, "url");
  bool downloads = !remote && bt_package_is_wanted(&server->site, server->spec);
  size_t before = text->length;
  if (options->glance && (remote || downloads)) return BT_OK;
  bt_buffer_format(text, "MCP server %s:\n", server->prefix);
  if (downloads) BT_TRY(fetch_package(server, options->update, review, text, &unfetched, &package));

  bt_mcp_caller caller = {.user = options->user, .is_operator = true, .package = package};
  /* A command that cannot be pinned may still work as it is, most likely if its sandbox has a network. */
  bool is_long_shot = unfetched && !server->networked;
  if (options->glance || is_long_shot) caller.deadline = bt_deadline_within(caller.deadline, GLANCE_MS);
  bt_status status = bt_mcp_server_tools(server, &caller, &tools);
  if (bt_failed(status)) {
    bt_buffer_truncate(text, before);
    if (!unfetched) return note_failure(json_object_get(review, "failures"), server, status);
    bt_status_free(status);
    return bt_json_append(json_object_get(review, "failures"), bt_steal(&unfetched));
  }
  if (unfetched) BT_TRY(bt_json_append(json_object_get(review, "warnings"), bt_steal(&unfetched)));
  BT_TRY(pin_wanted(server, tools, &pins));
  BT_TRY(write_changes(text, server, pins));
  BT_TRY(bt_json_set(json_object_get(review, "tools"), server->name, json_incref(tools)));
  if (package) BT_TRY(bt_json_set(json_object_get(locked, "packages"), server->name, json_incref(package)));
  if (!downloads) json_object_del(json_object_get(locked, "packages"), server->name);
  return bt_json_set(json_object_get(locked, "servers"), server->name, json_incref(pins));
}

bt_status bt_mcp_review(const bt_registry *registry, const bt_mcp_review_options *options, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  json_auto_t *locked = NULL, *review = json_pack("{s[] s[] s{}}", "failures", "warnings", "tools");
  if (!review) return bt_out_of_memory();
  BT_TRY(bt_mcp_lock_read(registry->site.lock_path, &locked));
  /* Configurations in one folder share the file, so servers that this one does not declare stay in it. */
  BT_TRY(bt_json_set(review, "pins", json_deep_copy(locked)));
  for (bt_mcp_server *server = registry->servers; server; server = server->next)
    BT_TRY(review_server(server, options, review, &text));
  BT_TRY(bt_buffer_check(&text));
  BT_TRY(bt_json_set(review, "text", bt_json_string(bt_buffer_span(&text))));
  BT_TRY(bt_json_set(review, "changed", json_boolean(!json_equal(locked, json_object_get(review, "pins")))));
  return bt_json_made(bt_steal(&review), out);
}

static bt_status warn_of_changes(const bt_mcp_server *server, const json_t *tools, json_t *warnings) {
  json_auto_t *pins = NULL;
  BT_TRY(pin_wanted(server, tools, &pins));
  for (bt_walk definition = {.object = pins}; bt_walk_next(&definition);) {
    const json_t *pinned = json_object_get(server->pins, definition.key.bytes);
    if (json_equal(pinned, definition.value)) continue;
    BT_TRY(bt_json_append(
        warnings, bt_json_format("%s.%s %s, so it is withheld until `bactrian trust` accepts it",
                                 server->prefix, definition.key.bytes, pinned ? "has changed" : "is new")));
  }
  for (bt_walk definition = {.object = server->pins}; bt_walk_next(&definition);)
    if (!json_object_get(tools, bt_json_get_text(definition.value, "name")))
      BT_TRY(bt_json_append(
          warnings, bt_json_format("%s.%s is no longer offered", server->prefix, definition.key.bytes)));
  return BT_OK;
}

bt_status bt_mcp_refresh(const bt_registry *registry, const char *user, const json_t *secrets,
                         bt_deadline deadline, json_t *warnings, json_t *withheld) {
  bt_mcp_caller caller = {.user = user, .secrets = secrets, .deadline = deadline};
  for (bt_mcp_server *server = registry->servers; server; server = server->next) {
    json_auto_t *tools = NULL;
    if (!server->pins) continue;
    bt_status status = bt_mcp_server_tools(server, &caller, &tools);
    BT_TRY(bt_failed(status) ? note_failure(warnings, server, status)
                             : warn_of_changes(server, tools, warnings));
    for (size_t index = 0; tools && index < server->offer_count; index++)
      if (!bt_mcp_is_as_pinned(&server->offers[index], tools))
        BT_TRY(bt_json_append(withheld, json_string(server->offers[index].tool->contract.name)));
    BT_TRY(bt_deadline_check(deadline));
  }
  return BT_OK;
}
