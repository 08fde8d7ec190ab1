#include "runtime/record/call.h"

static const char *const concerns[] = {[BT_CONCERN_NONE] = "none",
                                       [BT_CONCERN_IN_DOUBT] = "in doubt",
                                       [BT_CONCERN_REPEATS_DOUBT] = "repeats doubt",
                                       [BT_CONCERN_WAS_REFUSED] = "was refused",
                                       [BT_CONCERN_AFTER_SKIP] = "after skip",
                                       [BT_CONCERN_AFTER_REPAIR] = "after repair",
                                       NULL};
static const char *const outcome_kinds[] = {[BT_OUTCOME_VALUE] = "value",
                                            [BT_OUTCOME_ERROR] = "error",
                                            [BT_OUTCOME_DOUBT] = "doubt",
                                            [BT_OUTCOME_STAND_IN] = "stand-in",
                                            NULL};

static const bt_record_field decision_shape[] = {
    BT_FIELD(bt_call_decision, approve, BT_FIELD_FLAG),
    BT_FIELD(bt_call_decision, by, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_call_decision, person, BT_FIELD_TEXT, .flags = BT_SOMETIMES),
    BT_FIELD(bt_call_decision, accepted_by, BT_FIELD_LIST, .flags = BT_SOMETIMES),
    BT_FIELD(bt_call_decision, reason, BT_FIELD_TEXT, .flags = BT_SOMETIMES),
    BT_FIELD(bt_call_decision, grant, BT_FIELD_FLAG, .flags = BT_QUIET),
    BT_FIELD(bt_call_decision, time, BT_FIELD_INTEGER),
    {0},
};

const bt_record_field bt_call_record_shape[] = {
    BT_FIELD(bt_call_record, tool, BT_FIELD_TEXT),
    BT_FIELD(bt_call_record, args, BT_FIELD_OBJECT),
    BT_FIELD(bt_call_record, verdict, BT_FIELD_CHOICE, .names = bt_verdict_names),
    BT_FIELD(bt_call_record, ran, BT_FIELD_FLAG),
    BT_FIELD(bt_call_record, why, BT_FIELD_STRING, .flags = BT_OPTIONAL),
    BT_FIELD(bt_call_record, grants, BT_FIELD_LIST, .flags = BT_SOMETIMES),
    BT_FIELD(bt_call_record, labels, BT_FIELD_LABELS),
    BT_FIELD(bt_call_record, control, BT_FIELD_LABEL),
    BT_FIELD(bt_call_record, line, BT_FIELD_INTEGER),
    BT_FIELD(bt_call_record, in_doubt, BT_FIELD_FLAG, .flags = BT_QUIET),
    BT_FIELD(bt_call_record, concern, BT_FIELD_CHOICE, .flags = BT_PRIVATE, .names = concerns),
    BT_FIELD(bt_call_record, decision, BT_FIELD_RECORD, .flags = BT_SOMETIMES, .shape = decision_shape),
    BT_FIELD(bt_call_record, corrected, BT_FIELD_OBJECT, .flags = BT_SOMETIMES),
    BT_FIELD(bt_call_record, planned, BT_FIELD_TEXT, .flags = BT_OPTIONAL | BT_PRIVATE),
    {0},
};

const bt_record_field bt_failure_record_shape[] = {
    BT_FIELD(bt_failure_record, kind, BT_FIELD_CHOICE, .names = bt_kind_names),
    BT_FIELD(bt_failure_record, message, BT_FIELD_STRING),
    BT_FIELD(bt_failure_record, code, BT_FIELD_TEXT, .flags = BT_SOMETIMES),
    {0},
};

bt_status bt_failure_of_record(const bt_failure_record *record) {
  if (!record->present) return bt_fail(BT_STATE, "the journal has a failure without its cause");
  return bt_with_code(bt_fail(record->kind, "%s", json_string_value(record->message)), record->code);
}

const bt_record_field bt_outcome_record_shape[] = {
    BT_FIELD(bt_outcome_record, kind, BT_FIELD_CHOICE, .names = outcome_kinds),
    BT_FIELD(bt_outcome_record, value, BT_FIELD_VALUE, .flags = BT_OPTIONAL),
    BT_FIELD(bt_outcome_record, error, BT_FIELD_RECORD, .flags = BT_OPTIONAL,
             .shape = bt_failure_record_shape),
    BT_FIELD(bt_outcome_record, kept, BT_FIELD_LABEL, .flags = BT_OPTIONAL),
    BT_FIELD(bt_outcome_record, memo, BT_FIELD_VALUE, .flags = BT_OPTIONAL),
    BT_FIELD(bt_outcome_record, follow_up, BT_FIELD_OBJECT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_outcome_record, warnings, BT_FIELD_LIST, .flags = BT_OPTIONAL),
    BT_FIELD(bt_outcome_record, isolation, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    {0},
};

bt_call_ending bt_outcome_ending(const bt_outcome_record *outcome) {
  switch (outcome->kind) {
  case BT_OUTCOME_VALUE:
  case BT_OUTCOME_STAND_IN: return BT_ENDED_WELL;
  case BT_OUTCOME_ERROR: return outcome->error.code ? BT_ENDED_UNCHANGED : BT_ENDED_BADLY;
  case BT_OUTCOME_DOUBT: break;
  }
  return BT_ENDED_UNSURE;
}

bt_status bt_call_record_show(const bt_call_record *call, const bt_outcome_record *outcome, json_t **out) {
  json_auto_t *shown = NULL;
  BT_TRY(bt_record_show(bt_call_record_shape, call, &shown));
  if (outcome->isolation) BT_TRY(bt_json_set(shown, "isolation", json_string(outcome->isolation)));
  if (call->ran && outcome->present && outcome->kind == BT_OUTCOME_ERROR)
    BT_TRY(bt_json_set(shown, "failed", json_true()));
  *out = bt_steal(&shown);
  return BT_OK;
}
