#include "runtime/record/approval.h"

const bt_record_field bt_shown_call_shape[] = {
    BT_FIELD(bt_shown_call, record, BT_FIELD_INLINE, .shape = bt_call_record_shape),
    BT_FIELD(bt_shown_call, digest, BT_FIELD_TEXT, .flags = BT_PRIVATE),
    BT_FIELD(bt_shown_call, origins, BT_FIELD_LIST, .flags = BT_PRIVATE),
    BT_FIELD(bt_shown_call, needs_result, BT_FIELD_FLAG, .flags = BT_QUIET),
    BT_FIELD(bt_shown_call, audience, BT_FIELD_LIST, .flags = BT_OPTIONAL | BT_PRIVATE),
    BT_FIELD(bt_shown_call, approvers, BT_FIELD_LIST, .flags = BT_SOMETIMES),
    BT_FIELD(bt_shown_call, accepted_by, BT_FIELD_LIST, .flags = BT_SOMETIMES),
    {0},
};

static const bt_record_field call_outline_shape[] = {
    BT_FIELD(bt_call_record, tool, BT_FIELD_TEXT),
    BT_FIELD(bt_call_record, args, BT_FIELD_OBJECT),
    BT_FIELD(bt_call_record, in_doubt, BT_FIELD_FLAG),
    BT_FIELD(bt_call_record, corrected, BT_FIELD_OBJECT, .flags = BT_OPTIONAL),
    {0},
};

static const bt_record_field shown_outline_shape[] = {
    BT_FIELD(bt_shown_call, record, BT_FIELD_INLINE, .shape = call_outline_shape),
    BT_FIELD(bt_shown_call, digest, BT_FIELD_TEXT),
    BT_FIELD(bt_shown_call, approvers, BT_FIELD_LIST, .flags = BT_OPTIONAL),
    BT_FIELD(bt_shown_call, accepted_by, BT_FIELD_LIST, .flags = BT_OPTIONAL),
    {0},
};

const bt_record_field bt_ask_record_shape[] = {
    BT_FIELD(bt_ask_record, approval, BT_FIELD_TEXT),
    BT_FIELD(bt_ask_record, expires, BT_FIELD_INTEGER),
    BT_FIELD(bt_ask_record, first, BT_FIELD_INTEGER),
    BT_FIELD(bt_ask_record, calls, BT_FIELD_CALLS),
    {0},
};

const bt_record_field bt_decision_record_shape[] = {
    BT_FIELD(bt_decision_record, approval, BT_FIELD_TEXT),
    BT_FIELD(bt_decision_record, approve, BT_FIELD_FLAG),
    BT_FIELD(bt_decision_record, refuse, BT_FIELD_LIST, .flags = BT_OPTIONAL),
    BT_FIELD(bt_decision_record, done, BT_FIELD_FLAG, .flags = BT_QUIET),
    BT_FIELD(bt_decision_record, result, BT_FIELD_VALUE, .flags = BT_OPTIONAL),
    BT_FIELD(bt_decision_record, grant, BT_FIELD_FLAG, .flags = BT_QUIET),
    BT_FIELD(bt_decision_record, set, BT_FIELD_LIST, .flags = BT_OPTIONAL),
    BT_FIELD(bt_decision_record, by, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_decision_record, person, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_decision_record, reason, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_decision_record, time, BT_FIELD_INTEGER),
    {0},
};

bt_status bt_correction_decode(const json_t *json, bt_correction *out) {
  static const bt_record_field shape[] = {
      BT_FIELD(bt_correction, call, BT_FIELD_INTEGER),
      BT_FIELD(bt_correction, parameter, BT_FIELD_TEXT),
      BT_FIELD(bt_correction, value, BT_FIELD_VALUE),
      {0},
  };
  return bt_record_read(shape, json, out);
}

static bool is_field_of(const bt_record_field *shape, bt_span name) {
  for (const bt_record_field *field = shape; field->name; field++)
    if (field->type == BT_FIELD_INLINE ? is_field_of(field->shape, name) : bt_span_is(name, field->name))
      return true;
  return false;
}

static bool is_in_outline(bt_span key) { return is_field_of(shown_outline_shape, key); }

/* Each call is in a list, in the ask. */
const bt_json_filter bt_ask_outline = {.depth = 3, .is_wanted = is_in_outline};

bt_status bt_ask_call(const bt_ask_record *ask, size_t place, bt_shown_call *out) {
  *out = (bt_shown_call){0};
  return bt_record_read(ask->is_outline ? shown_outline_shape : bt_shown_call_shape,
                        json_array_get(ask->calls, place), out);
}

bt_status bt_shown_call_encode(const bt_shown_call *call, json_t **out) {
  BT_AUTO(bt_reader_sets_clear) bt_reader_sets unused = {0};
  json_auto_t *stored = NULL;
  BT_TRY(bt_record_encode(bt_shown_call_shape, call, &unused, &stored));
  BT_TRY(bt_json_set(stored, "labels", bt_json_share(call->record.labels)));
  BT_TRY(bt_json_set(stored, "control", bt_json_share(call->record.control)));
  *out = bt_steal(&stored);
  return BT_OK;
}

bt_status bt_shown_call_for_report(const json_t *stored, json_t **out) {
  bt_shown_call call = {0};
  json_auto_t *shown = NULL;
  BT_TRY(bt_record_read(bt_shown_call_shape, stored, &call));
  BT_TRY(bt_record_show(bt_shown_call_shape, &call, &shown));
  for (bt_walk briefing = {.of = stored}; bt_walk_next(&briefing);)
    if (!is_field_of(bt_shown_call_shape, briefing.key))
      BT_TRY(bt_json_set(shown, briefing.key.bytes, json_incref(briefing.value)));
  *out = bt_steal(&shown);
  return BT_OK;
}

bt_consent bt_decision_consent(const bt_decision_record *decision, int64_t index, bool in_doubt) {
  if (!decision->approve) return BT_REFUSED;
  for (bt_walk refused = {.of = decision->refuse}; bt_walk_next(&refused);)
    if (json_integer_value(refused.value) == index) return BT_REFUSED;
  return decision->done && in_doubt ? BT_SAID_DONE : BT_ACCEPTED;
}
