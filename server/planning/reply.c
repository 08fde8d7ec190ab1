#include "server/planning/reply.h"
#include "base/type.h"
#include "server/inert.h"

void reply_clear(reply *made) {
  json_decref(made->calls);
  json_decref(made->text);
  json_decref(made->about);
}

/* ---- For a person ---- */

/* A trusted value is no outsider's text, but it could finish a link that one began, so either both of these
 * are trusted or neither is taken to be. */
static bool is_all_trusted(const json_t *report) {
  static const char *const labels[] = {"label", "output_label"};
  for (size_t i = 0; i < BT_COUNT(labels); i++) {
    const char *trust = bt_json_text_at(json_object_get(report, labels[i]), "trust");
    if (strcmp(trust, "trusted") && strcmp(trust, "chosen")) return false;
  }
  return true;
}

static void write_text(const service *server, const json_t *report, bt_span text, bool is_json,
                       bt_buffer *out) {
  if (is_all_trusted(report))
    bt_buffer_add(out, text.bytes, text.length);
  else
    inert_write_linked(out, text, is_json, server->links);
}

static bt_status write_result(const service *server, const json_t *report, bt_buffer *out) {
  write_text(server, report, bt_json_span_at(report, "output"), false, out);
  const json_t *result = json_object_get(report, "result");
  if (json_is_null(result)) {
    if (!out->length) bt_buffer_text(out, "Done.");
    return BT_OK;
  }
  BT_AUTO_FREE char *json = NULL;
  if (!json_is_string(result)) BT_TRY(bt_json_text(result, BT_JSON_PRETTY, &json));
  write_text(server, report, json ? bt_span_of(json) : bt_json_span(result), json != NULL, out);
  return BT_OK;
}

static void write_reasons(const json_t *report, bt_buffer *out) {
  const json_t *calls = json_object_get(report, "calls");
  for (bt_walk call = {.list = calls}; bt_walk_next(&call);) {
    if (!json_object_get(call.value, "parts")) continue; /* only a call that awaits a decision has them */
    bt_buffer_format(out, "\n- %s: ", bt_json_text_at(call.value, "tool"));
    inert_write(out, bt_json_span_at(call.value, "why"), false);
  }
}

static bt_status write_content(const service *server, const json_t *report, bt_buffer *out) {
  const char *run = bt_json_text_at(report, "run");
  if (report_is(report, "done")) return write_result(server, report, out);
  if (bt_json_get_text(report, "approval")) {
    bt_buffer_format(out, NOTICE_START "%s, which needs a person's approval:", run);
    write_reasons(report, out);
    bt_buffer_format(out, "\n\nDecide at %s#%s and then say \"continue\".", server->url, run);
  } else if (report_is(report, "running") || report_is(report, "waiting")) {
    bt_buffer_format(out, NOTICE_START "%s, which has not finished. Say \"continue\" to go on.", run);
  } else {
    bt_buffer_format(
        out, "The request %s: ", report_is(report, "denied") ? "was denied" : "could not be carried out");
    inert_write(out, bt_json_span_at(json_object_get(report, "error"), "message"), false);
  }
  return BT_OK;
}

bt_status reply_text(const service *server, const json_t *report, json_t **out) {
  BT_AUTO_BUFFER bt_buffer content = {0};
  BT_TRY(write_content(server, report, &content));
  BT_TRY(bt_buffer_check(&content));
  return bt_json_made(bt_json_string(bt_buffer_span(&content)), out);
}

/* ---- For a program ---- */

static bt_status inert_text(const service *server, bt_span text, json_t **out) {
  BT_AUTO_BUFFER bt_buffer written = {0};
  inert_write_linked(&written, text, false, server->links);
  BT_TRY(bt_buffer_check(&written));
  return bt_json_made(bt_json_string(bt_buffer_span(&written)), out);
}

/* Makes each free text in a value inert. One that the type asks to be a URL or an option stays as it is.
 * `type` may be NULL. */
static bt_status inert_value(const service *server, const bt_type *type, const json_t *value, json_t **out) {
  while (type && type->kind == BT_TYPE_UNION) type = bt_type_alternative(type, value);
  bool is_exact = type && (type->kind == BT_TYPE_URL || type->kind == BT_TYPE_ONEOF);
  if (json_is_string(value) && !is_exact) return inert_text(server, bt_json_span(value), out);
  if (is_exact || (!json_is_array(value) && !json_is_object(value)))
    return bt_json_made(bt_json_share(value), out);
  json_auto_t *copy = json_is_array(value) ? json_array() : json_object();
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    const bt_type *field =
        type && type->kind == BT_TYPE_RECORD && part.key.bytes ? bt_type_field(type, part.key.bytes) : NULL;
    const bt_type *element = type ? type->element : NULL;
    json_auto_t *key = NULL, *inert = NULL;
    BT_TRY(inert_value(server, field ? field : element, part.value, &inert));
    if (!part.key.bytes) {
      BT_TRY(bt_json_append(copy, bt_steal(&inert)));
      continue;
    }
    BT_TRY(field ? bt_json_made(bt_json_string(part.key), &key) : inert_text(server, part.key, &key));
    if (json_object_setn(copy, json_string_value(key), json_string_length(key), inert))
      return bt_out_of_memory();
  }
  return bt_json_made(bt_steal(&copy), out);
}

/* `schema` may be NULL. */
static bt_status typed_answer(const service *server, const json_t *report, const json_t *value,
                              const json_t *schema, json_t **out) {
  if (is_all_trusted(report)) return bt_json_made(bt_json_share(value), out);
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  if (schema) BT_TRY(bt_type_from_schema(schema, &type));
  return inert_value(server, type, value, out);
}

static bt_status answer_in_json(const service *server, const conversation *talk, const json_t *report,
                                reply *out) {
  json_auto_t *value = NULL;
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(typed_answer(server, report, json_object_get(report, "result"), talk->schema, &value));
  BT_TRY(bt_json_text(value, 0, &text));
  return bt_json_made(json_string(text), &out->text);
}

/* With several answer tools, the result is a record of one field, named for the tool. */
static bt_status answer_by_tool(const service *server, const conversation *talk, const json_t *report,
                                reply *out) {
  const json_t *result = json_object_get(report, "result");
  for (bt_walk tool = {.of = talk->answer_tools}; bt_walk_next(&tool);) {
    const char *name = bt_json_text_at(tool.value, "name");
    const json_t *value = json_array_size(talk->answer_tools) > 1 ? json_object_get(result, name) : result;
    if (!json_is_object(value)) continue;
    char id[ID_SIZE];
    json_t *args;
    answer_call_id_write(out->id.run, id);
    BT_TRY(typed_answer(server, report, value, json_object_get(tool.value, "parameters"), &args));
    return bt_json_append(out->calls, json_pack("{ssssso}", "id", id, "name", name, "args", args));
  }
  out->is_refusal = true; /* the result fits none of them */
  return reply_text(server, report, &out->text);
}

/* ---- Either ---- */

static bt_status add_call(const json_t *report, const json_t *call, json_t *calls) {
  char id[ID_SIZE];
  call_id_write(report, call, id);
  return bt_json_append(calls, json_pack("{sssssO}", "id", id, "name", bt_json_text_at(call, "tool"), "args",
                                         json_object_get(call, "args")));
}

static bt_status hand_out_calls(const conversation *talk, const json_t *report, reply *out) {
  const json_t *pending = json_object_get(report, "pending");
  out->id = reply_id_new(bt_json_text_at(report, "run"), REPLY_CALLS, bt_json_span_at(pending, "key"));
  BT_TRY(add_call(report, pending, out->calls));
  if (talk->one_call_at_a_time) return BT_OK;
  for (bt_walk other = {.of = json_object_get(pending, "others")}; bt_walk_next(&other);)
    BT_TRY(add_call(report, other.value, out->calls));
  return BT_OK;
}

bt_status reply_make(const service *server, const conversation *talk, const json_t *report, reply *out) {
  const char *run = bt_json_text_at(report, "run");
  BT_TRY(bt_json_made(json_array(), &out->calls));
  BT_TRY(bt_json_made(json_pack("{ss ss ss?}", "run", run, "status", bt_json_text_at(report, "status"),
                                "approval", bt_json_get_text(report, "approval")),
                      &out->about));
  /* Tokens are counted once, with a run's last reply. */
  const json_t *used = report_is(report, "waiting") ? NULL : json_object_get(report, "usage");
  out->input_tokens = json_integer_value(json_object_get(used, "input_tokens"));
  out->output_tokens = json_integer_value(json_object_get(used, "output_tokens"));
  if (json_is_object(json_object_get(report, "pending"))) return hand_out_calls(talk, report, out);

  out->id = reply_id_new(run, REPLY_ANSWER, bt_span_of(run));
  if (report_is(report, "done") && json_array_size(talk->answer_tools))
    return answer_by_tool(server, talk, report, out);
  if (report_is(report, "done") && conversation_is_structured(talk))
    return answer_in_json(server, talk, report, out);
  BT_TRY(reply_text(server, report, &out->text));
  out->is_refusal = conversation_is_structured(talk);
  if (report_is(report, "waiting") || report_is_running(report))
    out->id = reply_id_new(run, REPLY_NOTICE, bt_json_span(out->text));
  return BT_OK;
}
