#include "server/guard/request.h"
#include "base/json_split.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/guard/bookmark.h"
#include "server/guard/wording.h"

#define MAX_FIELDS 256
#define MAX_MESSAGES 100000
#define WANTED_CLUES 4       /* to a conversation's session. The first nearly always leads there */
#define SEARCHED_MESSAGES 16 /* for those, from the end */

void guard_request_clear(guard_request *request) {
  bt_status_free(guard_request_await_showing(request));
  json_decref(request->showing.arguments);
  bt_buffer_free(&request->text);
  json_decref(request->altered);
  json_decref(request->fields);
  json_decref(request->session);
}

bt_status guard_request_ask(service *server, const guard_request *request, const char *operation,
                            json_t *arguments, json_t **out) {
  json_auto_t *taken = arguments;
  if (!taken || json_object_update(taken, request->session)) return bt_out_of_memory();
  return service_ask(server, operation, bt_steal(&taken), out);
}

bt_status guard_request_alter(guard_request *request, json_t **out) {
  if (!request->altered) BT_TRY(bt_json_parse(bt_buffer_span(&request->text), &request->altered));
  *out = request->altered;
  return BT_OK;
}

bt_status guard_request_definitions(const guard_request *request, json_t **out) {
  json_auto_t *tools = NULL;
  BT_TRY(bt_json_made(json_array(), out));
  if (request->tools.length) BT_TRY(bt_json_parse(request->tools, &tools));
  for (bt_walk tool = {.of = tools}; bt_walk_next(&tool);)
    BT_TRY(request->wire->define_tool(tool.value, *out));
  return BT_OK;
}

/* ---- Its parts ---- */

static bt_status read_field(guard_request *request, const bt_json_part *part) {
  json_auto_t *key = NULL;
  json_t *value = json_null();
  BT_TRY(bt_json_parse(part->key, &key));
  const char *name = json_string_value(key), *system = request->wire->system;
  if (!name || strlen(name) != json_string_length(key) || json_object_get(request->fields, name))
    return bt_fail(BT_USAGE, "it has a key twice, or one that is no name");
  if (strcmp(name, request->wire->history) == 0)
    request->history = part->value;
  else if (system && strcmp(name, system) == 0)
    request->system = part->value;
  else if (strcmp(name, "tools") == 0)
    request->tools = part->value;
  else
    BT_TRY(bt_within(bt_json_parse(part->value, &value), "`%.80s`", name));
  return bt_json_set(request->fields, name, value);
}

/* A token that is bound to a user acts for them, whatever the request tells the provider. Claude Code's
 * user_id names a device and a session, and is no user. */
static const char *user_of(const exchange *call, const json_t *fields) {
  const char *named[] = {call->who.user, bt_json_get_text(fields, "safety_identifier"),
                         bt_json_get_text(fields, "user")};
  for (size_t i = 0; i < BT_COUNT(named); i++)
    if (named[i]) return named[i];
  const char *id = bt_json_get_text(json_object_get(fields, "metadata"), "user_id");
  return id && !strstr(id, "session") ? id : NULL;
}

bt_status guard_request_read(exchange *call, guard_request *request) {
  BT_AUTO(bt_json_parts_clear) bt_json_parts fields = {0};
  request->text = http_take_body(call->request);
  size_t mark_length = request->text.length - bt_without_bom(bt_buffer_span(&request->text)).length;
  if (mark_length) bt_buffer_drop_front(&request->text, mark_length);
  BT_TRY(bt_json_made(json_object(), &request->fields));
  BT_TRY(bt_within(bt_json_split(bt_buffer_span(&request->text), '{', MAX_FIELDS, &fields), "the body"));
  for (size_t i = 0; i < fields.count; i++)
    BT_TRY(bt_within(read_field(request, &fields.parts[i]), "the body"));
  const char *name = http_header(call->request, "X-Bactrian-Session");
  if (!name) name = http_header(call->request, "X-Claude-Code-Session-Id");
  return bt_json_made(json_pack("{ss ss* so*}", "token", call->who.name, "user",
                                user_of(call, request->fields), "session",
                                name ? bt_json_string(bt_span_of(name)) : NULL),
                      &request->session);
}

static bt_status split_history(const guard_request *request, bt_json_parts *out) {
  bt_span history = request->history;
  if (history.length && history.bytes[0] == '[')
    return bt_within(bt_json_split(history, '[', MAX_MESSAGES, out), "`%s`", request->wire->history);
  if (!history.length || bt_span_is(history, "null")) return BT_OK;
  out->parts = calloc(1, sizeof *out->parts);
  if (!out->parts) return bt_out_of_memory();
  out->parts[out->count++].value = history;
  return BT_OK;
}

static bt_status read_part(bt_span text, bt_status (*read)(const json_t *, json_t *), json_t *events) {
  json_auto_t *part = NULL;
  BT_TRY(bt_json_parse(text, &part));
  return read(part, events);
}

static bt_status read_message(const guard_request *request, const bt_json_parts *history, size_t index,
                              json_t *events) {
  return bt_within(read_part(history->parts[index].value, request->wire->read_message, events),
                   "`%s`, number %zu", request->wire->history, index + 1);
}

/* ---- Its session ---- */

static bt_status add_clue(const json_t *event, json_t *clues, json_t *weak) {
  json_t *id = json_object_get(event, wire_is(event, "kind", "result") ? "call" : "id"),
         *text = json_object_get(event, "text");
  if (id) return bt_json_append(clues, json_pack("{sO}", "id", id));
  if (wire_is(event, "kind", "user")) return bt_json_append(weak, json_pack("{sO}", "user", text));
  bool is_said = wire_is(event, "kind", "said") && json_string_length(text);
  return is_said && json_array_insert_new(weak, 0, json_pack("{sO}", "said", text)) ? bt_out_of_memory()
                                                                                    : BT_OK;
}

/* Ids come first, since two conversations may well hold the same words. */
static bt_status find_clues(const guard_request *request, const bt_json_parts *history, json_t *clues) {
  json_auto_t *weak = json_array();
  for (size_t back = 1;
       back <= history->count && back <= SEARCHED_MESSAGES && json_array_size(clues) < WANTED_CLUES; back++) {
    json_auto_t *events = json_array();
    BT_TRY(read_message(request, history, history->count - back, events));
    for (bt_walk event = {.of = events}; bt_walk_next(&event) && event.index < SEARCHED_MESSAGES;)
      BT_TRY(add_clue(event.value, clues, weak));
  }
  return json_array_extend(clues, weak) ? bt_out_of_memory() : BT_OK;
}

static bt_status find_session(service *server, guard_request *request, const bt_json_parts *history,
                              const char *continued, json_t **out) {
  json_auto_t *clues = continued ? json_pack("[{ss}]", "id", continued) : json_array();
  if (!continued && !json_object_get(request->session, "session"))
    BT_TRY(find_clues(request, history, clues));
  BT_TRY(guard_request_ask(server, request, "guard_find", json_pack("{sO}", "clues", clues), out));
  return bt_json_set(request->session, "session", json_incref(json_object_get(*out, "session")));
}

static bt_status read_continuation(guard_request *request, const char *continued, const json_t *note,
                                   json_t *events) {
  json_t *whole;
  if (!json_is_object(note) && !request->to->takes_unseen_history)
    return bt_fail(BT_USAGE,
                   "the guard has not seen %.80s, which this request continues. To take what it "
                   "holds as untrusted, give the upstream unseen_history = true",
                   continued);
  BT_TRY(bt_json_append(events, json_pack("{ss ss}", "kind", "reference", "id", continued)));
  if (json_object_size(note) == 0) return BT_OK;
  BT_TRY(guard_request_alter(request, &whole));
  return request->wire->take_note(whole, note);
}

static bt_status read_unmarked(const guard_request *request, const bt_json_parts *history, bookmark *place,
                               json_t *events) {
  json_auto_t *tools = NULL;
  if (request->system.length && bookmark_add(place, request->system))
    BT_TRY(bt_within(read_part(request->system, request->wire->read_system, events), "`%s`",
                     request->wire->system));
  for (size_t i = 0; i < history->count; i++)
    if (bookmark_add(place, history->parts[i].value)) BT_TRY(read_message(request, history, i, events));
  if (request->tools.length && bookmark_add(place, request->tools))
    BT_TRY(bt_within(bt_json_parse(request->tools, &tools), "`tools`"));
  for (bt_walk tool = {.of = tools}; bt_walk_next(&tool);)
    BT_TRY(bt_within(request->wire->read_tool(tool.value, events), "a tool"));
  return request->wire->read_fields(request->fields, request->to, events);
}

static bt_status tell_of_approvals(guard_request *request, const json_t *approved) {
  json_t *whole;
  if (json_array_size(approved) == 0 || !request->tools.length) return BT_OK;
  json_auto_t *text = wording_approved(approved);
  BT_TRY(guard_request_alter(request, &whole));
  return text ? request->wire->add_message(whole, text) : bt_out_of_memory();
}

/* ---- Showing it to its session ---- */

/* Whether the session might refuse the request, or have something to add to it. */
static bool must_hear_session(const json_t *found, const json_t *events) {
  for (bt_walk event = {.of = events}; bt_walk_next(&event);)
    if (wire_is(event.value, "kind", "provided")) return true;
  return bt_json_get_flag(found, "holds_calls");
}

static void *sync_ahead(void *context) {
  service *server = context;
  json_auto_t *nothing = NULL;
  bt_status_free(service_ask(server, "sync_ahead", json_object(), &nothing));
  server->is_syncing_ahead = false;
  return NULL;
}

/* A reply with an effect waits for a sync of the whole journal. Doing most of that while the provider is at
 * work makes that wait short. No reply waits for this one. */
static void begin_sync_ahead(service *server) {
  if (atomic_exchange(&server->is_syncing_ahead, true)) return;
  if (!bt_succeeded(bt_thread_start_in_background(sync_ahead, server))) server->is_syncing_ahead = false;
}

static void *show_on_thread(void *context) {
  guard_showing *showing = context;
  json_auto_t *shown = NULL;
  showing->failure = service_ask(showing->server, "guard_show", json_incref(showing->arguments), &shown);
  begin_sync_ahead(showing->server);
  return NULL;
}

static bt_status start_showing(service *server, guard_request *request, json_t *arguments) {
  guard_showing *showing = &request->showing;
  if (json_object_update(arguments, request->session)) return bt_out_of_memory();
  showing->server = server;
  showing->arguments = json_incref(arguments);
  BT_TRY(bt_thread_start(&showing->thread, show_on_thread, showing));
  showing->is_under_way = true;
  return BT_OK;
}

bt_status guard_request_await_showing(guard_request *request) {
  guard_showing *showing = &request->showing;
  if (!showing->is_under_way) return BT_OK;
  pthread_join(showing->thread, NULL);
  showing->is_under_way = false;
  return showing->failure;
}

bt_status guard_request_show(exchange *call, guard_request *request) {
  BT_AUTO(bt_json_parts_clear) bt_json_parts history = {0};
  BT_AUTO(bookmark_clear) bookmark place = {0};
  json_auto_t *found = NULL, *events = json_array(), *arguments = NULL, *shown = NULL;
  const char *continued = request->wire->continues ? request->wire->continues(request->fields) : NULL, *marks;
  BT_TRY(split_history(request, &history));
  BT_TRY(find_session(call->server, request, &history, continued, &found));
  if (continued) BT_TRY(read_continuation(request, continued, json_object_get(found, "note"), events));
  BT_TRY(bookmark_open(bt_json_get_text(found, "bookmark"), &place));
  BT_TRY(read_unmarked(request, &history, &place, events));
  BT_TRY(bookmark_text(&place, &marks));
  BT_TRY(bt_json_made(json_pack("{sO ss*}", "events", events, "bookmark", marks), &arguments));
  if (!must_hear_session(found, events)) return start_showing(call->server, request, arguments);
  BT_TRY(guard_request_ask(call->server, request, "guard_show", bt_steal(&arguments), &shown));
  return tell_of_approvals(request, json_object_get(shown, "approved"));
}
