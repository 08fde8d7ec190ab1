#include "runtime/run/history.h"

json_t *bt_usage_to_json(bt_usage usage) {
  return json_pack("{s:I,s:I,s:I,s:I}", "input_tokens", (json_int_t)usage.input, "output_tokens",
                   (json_int_t)usage.output, "cached_tokens", (json_int_t)usage.cached, "requests",
                   (json_int_t)usage.requests);
}

static void add_usage(bt_usage *total, const json_t *body) {
  const json_t *usage = json_object_get(body, "usage");
  bt_usage_add(total, (bt_usage){json_integer_value(json_object_get(usage, "input_tokens")),
                                 json_integer_value(json_object_get(usage, "output_tokens")),
                                 json_integer_value(json_object_get(usage, "cached_tokens")),
                                 json_integer_value(json_object_get(usage, "requests"))});
}

json_t *bt_failure_to_json(bt_status failure) {
  json_t *json = json_pack("{s:s,s:o}", "kind", bt_kind_name(failure.error->kind), "message",
                           bt_json_string(bt_span_of(failure.error->message)));
  bt_status_free(failure);
  return json;
}

bt_status bt_failure_from_json(const json_t *json) {
  return bt_fail(bt_kind_named(bt_json_get_text(json, "kind")), "%s",
                 bt_json_span(json_object_get(json, "message")).bytes);
}

bt_status bt_request_digest(json_t *parts, char out[BT_DIGEST_SIZE]) {
  json_auto_t *held = parts;
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (!held) return bt_out_of_memory();
  bt_json_write(&text, held, 0);
  BT_TRY(bt_buffer_check(&text));
  bt_digest(bt_buffer_span(&text), out);
  return BT_OK;
}

json_t *bt_history_take_ahead(bt_history *history, const char *digest) {
  json_t *queue = json_object_get(history->ahead, digest), *first = json_incref(json_array_get(queue, 0));
  json_array_remove(queue, 0);
  return first;
}

static bt_status keep_ahead(bt_history *history, const char *digest, json_t *body) {
  if (!json_object_get(history->ahead, digest)) BT_TRY(bt_json_set(history->ahead, digest, json_array()));
  return bt_json_append(json_object_get(history->ahead, digest), json_incref(body));
}

static bt_status add_call(bt_history *history, json_t *body) {
  const json_t *index = json_object_get(body, "shown_as");
  json_t *shown =
      index ? json_array_get(json_object_get(history->ask, "calls"), (size_t)json_integer_value(index))
            : NULL;
  if (shown) BT_TRY(bt_json_set(shown, "used", json_true()));
  if (bt_json_get_flag(body, "again")) json_array_remove(history->steps, json_array_size(history->steps) - 1);
  return BT_OK;
}

/* Whether the decision accepts the call that was shown in this place. */
static bool is_accepted(const bt_history *history, size_t index) {
  json_int_t place = json_integer_value(json_object_get(history->ask, "first")) + (json_int_t)index;
  for (bt_walk number = {.of = json_object_get(history->decision, "refuse")}; bt_walk_next(&number);)
    if (json_integer_value(number.value) == place) return false;
  return bt_json_get_flag(history->decision, "approve");
}

static bt_status note_refusals(bt_history *history) {
  for (bt_walk shown = {.of = json_object_get(history->ask, "calls")}; bt_walk_next(&shown);)
    if (!is_accepted(history, shown.index))
      BT_TRY(bt_json_set(history->refused, bt_json_span(json_object_get(shown.value, "digest")).bytes,
                         json_true()));
  return BT_OK;
}

void bt_history_close_approval(bt_history *history) {
  json_decref(bt_steal(&history->ask));
  json_decref(bt_steal(&history->decision));
}

static bt_status add_event(bt_history *history, const char *kind, json_t *body) {
  const char *digest = bt_json_span(json_object_get(body, "digest")).bytes;
  json_t *last = json_array_get(history->steps, json_array_size(history->steps) - 1);
  add_usage(strcmp(kind, "plan") == 0 ? &history->planner_usage : &history->reader_usage, body);
  if (strcmp(kind, "outcome") == 0 || strcmp(kind, "pending") == 0)
    return last ? bt_json_set(last, kind, json_incref(body))
                : bt_fail(BT_STATE, "the journal has an outcome without a call");
  if (strcmp(kind, "ahead") == 0) return keep_ahead(history, digest, body);
  if (strcmp(kind, "ask") == 0 || strcmp(kind, "plan") == 0) bt_history_close_approval(history);
  if (strcmp(kind, "ask") == 0 || strcmp(kind, "decision") == 0) {
    json_decref(bt_steal(&history->decision));
    *(kind[0] == 'a' ? &history->ask : &history->decision) = json_incref(body);
    return history->decision ? note_refusals(history) : BT_OK;
  }
  if (strcmp(kind, "call") == 0)
    BT_TRY(add_call(history, body));
  else if (strcmp(kind, "answer") == 0 && bt_json_get_flag(body, "was_ahead"))
    json_decref(bt_history_take_ahead(history, digest));
  else if (strcmp(kind, "answer") != 0 && strcmp(kind, "plan") != 0)
    return BT_OK; /* the rest are for the audit alone */
  BT_TRY(bt_json_set(body, "kind", json_string(kind)));
  return bt_json_append(history->steps, json_incref(body));
}

bt_status bt_history_load(const json_t *events, bt_history *history) {
  BT_TRY(bt_json_made(json_array(), &history->steps));
  BT_TRY(bt_json_made(json_object(), &history->ahead));
  BT_TRY(bt_json_made(json_object(), &history->refused));
  for (bt_walk event = {.of = events}; bt_walk_next(&event);)
    BT_TRY(add_event(history, bt_json_span(json_object_get(event.value, "kind")).bytes,
                     json_object_get(event.value, "body")));
  return BT_OK;
}

void bt_history_clear(bt_history *history) {
  json_t *held[] = {history->steps, history->ahead, history->ask, history->decision, history->refused};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
}

bt_status bt_history_next(bt_history *history, const char *kind, const char *digest, json_t **out) {
  json_t *step = *out = json_array_get(history->steps, history->next);
  if (!step) return BT_OK;
  if (!bt_span_is(bt_json_span(json_object_get(step, "kind")), kind) ||
      (digest && !bt_span_is(bt_json_span(json_object_get(step, "digest")), digest)))
    return bt_history_diverged(history, "it asks for something else");
  history->next++;
  return BT_OK;
}

bt_status bt_history_diverged(const bt_history *history, const char *how) {
  return bt_fail(BT_STATE,
                 "the run no longer replays: at step %zu of the journal, %s. Resume it under the "
                 "configuration that it began with",
                 history->next + 1, how);
}

bt_status bt_history_list_remaining(const bt_history *history, json_t *calls) {
  for (size_t i = history->next; i < json_array_size(history->steps); i++) {
    const json_t *step = json_array_get(history->steps, i);
    json_t *record = json_object_get(step, "record");
    if (!record) continue;
    if (bt_json_get_flag(record, "ran") && !json_object_get(step, "outcome"))
      BT_TRY(bt_json_set(record, "in_doubt", json_true()));
    BT_TRY(bt_json_append(calls, json_incref(record)));
  }
  return BT_OK;
}

bt_consent bt_history_take_consent(bt_history *history, const char *digest, bool in_doubt, int64_t oldest_ms,
                                   size_t *index) {
  if (!history->decision || json_integer_value(json_object_get(history->decision, "time")) < oldest_ms)
    return BT_UNDECIDED;
  for (bt_walk shown = {.of = json_object_get(history->ask, "calls")}; bt_walk_next(&shown);) {
    if (bt_json_get_flag(shown.value, "used") || bt_json_get_flag(shown.value, "in_doubt") != in_doubt ||
        !bt_span_is(bt_json_span(json_object_get(shown.value, "digest")), digest))
      continue;
    if (json_object_set_new(shown.value, "used", json_true())) return BT_UNDECIDED;
    *index = shown.index;
    return is_accepted(history, shown.index) ? BT_ACCEPTED : BT_REFUSED;
  }
  return BT_UNDECIDED;
}
