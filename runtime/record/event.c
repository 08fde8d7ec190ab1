#include "runtime/record/event.h"

#define TOKENS(name, member)                                                                                 \
  { name, BT_FIELD_INTEGER, .offset = offsetof(bt_usage, member) }
const bt_record_field bt_usage_shape[] = {
    TOKENS("input_tokens", input),
    TOKENS("output_tokens", output),
    TOKENS("cached_tokens", cached),
    TOKENS("requests", requests),
    {0},
};

static const bt_record_field plan_shape[] = {
    BT_FIELD(bt_plan_record, source, BT_FIELD_STRING),
    BT_FIELD(bt_plan_record, returns, BT_FIELD_VALUE),
    BT_FIELD(bt_plan_record, conversation, BT_FIELD_LIST, .flags = BT_OPTIONAL),
    BT_FIELD(bt_plan_record, usage, BT_FIELD_RECORD, .shape = bt_usage_shape),
    {0},
};

static const char *const courses[] = {[BT_COURSE_WAIT] = "wait",
                                      [BT_COURSE_RECALL] = "recall",
                                      [BT_COURSE_DENY] = "deny",
                                      [BT_COURSE_REFUSE] = "refuse",
                                      [BT_COURSE_SKIP] = "skip",
                                      [BT_COURSE_TAKE_AS_DONE] = "take as done",
                                      [BT_COURSE_START] = "start",
                                      [BT_COURSE_START_APPROVED] = "start approved",
                                      [BT_COURSE_RETRY] = "retry",
                                      [BT_COURSE_RESEND] = "resend",
                                      NULL};

static const bt_record_field call_shape[] = {
    BT_FIELD(bt_call_event, call, BT_FIELD_INTEGER),
    BT_FIELD(bt_call_event, digest, BT_FIELD_TEXT),
    BT_FIELD(bt_call_event, key, BT_FIELD_TEXT),
    BT_FIELD(bt_call_event, effect, BT_FIELD_FLAG),
    BT_FIELD(bt_call_event, course, BT_FIELD_CHOICE, .names = courses),
    BT_FIELD(bt_call_event, place, BT_FIELD_INTEGER),
    BT_FIELD(bt_call_event, record, BT_FIELD_RECORD, .shape = bt_call_record_shape),
    BT_FIELD(bt_call_event, origins, BT_FIELD_LIST),
    BT_FIELD(bt_call_event, outcome, BT_FIELD_RECORD, .flags = BT_OPTIONAL, .shape = bt_outcome_record_shape),
    {0},
};

static const bt_record_field pending_shape[] = {BT_FIELD(bt_outcome_event, call, BT_FIELD_INTEGER), {0}};

static const bt_record_field outcome_shape[] = {
    BT_FIELD(bt_outcome_event, call, BT_FIELD_INTEGER),
    BT_FIELD(bt_outcome_event, outcome, BT_FIELD_INLINE, .shape = bt_outcome_record_shape),
    {0},
};

static const bt_record_field answer_shape[] = {
    BT_FIELD(bt_answer_record, digest, BT_FIELD_TEXT),
    BT_FIELD(bt_answer_record, via, BT_FIELD_TEXT),
    BT_FIELD(bt_answer_record, line, BT_FIELD_INTEGER),
    BT_FIELD(bt_answer_record, origins, BT_FIELD_LIST),
    BT_FIELD(bt_answer_record, value, BT_FIELD_VALUE, .flags = BT_OPTIONAL),
    BT_FIELD(bt_answer_record, error, BT_FIELD_RECORD, .flags = BT_OPTIONAL,
             .shape = bt_failure_record_shape),
    BT_FIELD(bt_answer_record, usage, BT_FIELD_RECORD, .shape = bt_usage_shape),
    BT_FIELD(bt_answer_record, was_ahead, BT_FIELD_FLAG, .flags = BT_QUIET),
    {0},
};

static const bt_record_field pause_shape[] = {
    BT_FIELD(bt_pause_record, planner, BT_FIELD_FLAG),
    BT_FIELD(bt_pause_record, why, BT_FIELD_STRING),
    BT_FIELD(bt_pause_record, until, BT_FIELD_INTEGER),
    BT_FIELD(bt_pause_record, usage, BT_FIELD_RECORD, .shape = bt_usage_shape),
    {0},
};

static const bt_record_field partial_shape[] = {
    BT_FIELD(bt_partial_record, digest, BT_FIELD_TEXT),
    BT_FIELD(bt_partial_record, answers, BT_FIELD_LIST),
    BT_FIELD(bt_partial_record, usage, BT_FIELD_RECORD, .shape = bt_usage_shape),
    {0},
};

static const bt_record_field readers_shape[] = {{"readers", BT_FIELD_LIST, .offset = 0}, {0}};
static const bt_record_field empty_shape[] = {{0}};

static const struct {
  const char *name;
  const bt_record_field *shape;
} kinds[] = {
    [BT_EVENT_NONE] = {"", empty_shape},
    [BT_EVENT_PLAN] = {"plan", plan_shape},
    [BT_EVENT_CALL] = {"call", call_shape},
    [BT_EVENT_PENDING] = {"pending", pending_shape},
    [BT_EVENT_OUTCOME] = {"outcome", outcome_shape},
    [BT_EVENT_TAKEOVER] = {"takeover", empty_shape},
    [BT_EVENT_PEEK] = {"peek", bt_call_record_shape},
    [BT_EVENT_ANSWER] = {"answer", answer_shape},
    [BT_EVENT_AHEAD] = {"ahead", answer_shape},
    [BT_EVENT_PARTIAL] = {"partial", partial_shape},
    [BT_EVENT_PAUSE] = {"pause", pause_shape},
    [BT_EVENT_ASK] = {"ask", bt_ask_record_shape},
    [BT_EVENT_DECISION] = {"decision", bt_decision_record_shape},
    [BT_EVENT_READERS] = {"readers", readers_shape},
    [BT_EVENT_TERMS] = {"terms", bt_terms_shape},
};

const char *bt_event_name(bt_event_kind kind) { return kinds[kind].name; }
const bt_record_field *bt_event_shape(bt_event_kind kind) { return kinds[kind].shape; }

bt_event_kind bt_event_named(const char *name) {
  for (size_t kind = 0; kind < BT_COUNT(kinds); kind++)
    if (strcmp(kinds[kind].name, name) == 0) return (bt_event_kind)kind;
  return BT_EVENT_NONE;
}

void bt_run_event_clear(bt_run_event *event) { json_decref(bt_run_event_take(event).held); }

bt_run_event bt_run_event_take(bt_run_event *event) {
  bt_run_event taken = *event;
  memset(event, 0, sizeof *event);
  return taken;
}

/* Every member of the union starts at the same place. */
#define BODY_OFFSET offsetof(bt_run_event, plan)

bt_status bt_event_encode(const bt_run_event *event, bt_reader_sets *sets, json_t **out) {
  json_auto_t *body = NULL;
  BT_TRY(bt_within(bt_record_encode(kinds[event->kind].shape, (const char *)event + BODY_OFFSET, sets, &body),
                   "cannot record the event '%s'", kinds[event->kind].name));
  BT_TRY(bt_json_set(body, "format", json_integer(BT_RECORD_FORMAT)));
  *out = bt_steal(&body);
  return BT_OK;
}

bt_status bt_event_decode(bt_event_kind kind, json_t *body, const bt_reader_sets *sets, bt_run_event *out) {
  memset(out, 0, sizeof *out);
  out->kind = kind;
  out->held = json_incref(body);
  BT_TRY(bt_record_decode(kinds[kind].shape, body, sets, (char *)out + BODY_OFFSET));
  if (kind == BT_EVENT_OUTCOME) out->outcome.outcome.present = true;
  return BT_OK;
}
