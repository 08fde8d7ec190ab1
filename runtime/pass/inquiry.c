/* Gets one question its answer: from the journal, from looking ahead, or from the reader. */
#include "policy/briefing.h"
#include "runtime/pass/question.h"
#include "runtime/pass/tracing.h"

static void inquiry_clear(bt_inquiry *inquiry) { json_decref(inquiry->held); }

static void borrow_answer(bt_inquiry *inquiry, const bt_run_event *event) {
  inquiry->answer = event->answer;
  inquiry->held = json_incref(event->held);
}

bool bt_inquiry_use_spare(bt_inquiry *inquiry) {
  BT_AUTO(bt_run_event_clear)
  bt_run_event ahead = bt_history_take_spare(&inquiry->pass->history, BT_EVENT_AHEAD, inquiry->digest);
  if (ahead.kind == BT_EVENT_NONE) return false;
  borrow_answer(inquiry, &ahead);
  inquiry->answer.usage = (bt_usage){0};
  inquiry->answer.was_ahead = true;
  return true;
}

/* Takes `failure`. The reader's own failures are answers, which a plan may catch. */
static bt_status answer_with_failure(bt_inquiry *inquiry, bt_status failure) {
  bt_pass *pass = inquiry->pass;
  bt_kind kind = failure.error->kind;
  if (bt_pass_can_outwait(pass, failure))
    return bt_pass_outwait(pass, failure, (bt_pause_record){.usage = inquiry->answer.usage});
  if (kind != BT_UNKNOWN && kind != BT_MODEL) {
    bt_usage_add(&pass->history.reader_usage, inquiry->answer.usage);
    return failure;
  }
  inquiry->held = bt_json_string(bt_span_of(failure.error->message));
  inquiry->answer.error = (bt_failure_record){.present = true, .kind = kind, .message = inquiry->held};
  bt_status_free(failure);
  return inquiry->held ? BT_OK : bt_out_of_memory();
}

static bt_status ask_reader(bt_inquiry *inquiry, const bt_question *wording) {
  const bt_pass *pass = inquiry->pass;
  bt_traced_question traced = {
      .model = pass->engine->reader, .purpose = inquiry->via, .start_ns = bt_trace_now_ns()};
  bt_usage before = pass->history.reader_usage; /* an llm.ask_each records its own as it goes */
  traced.status = inquiry->ask(pass->engine->quarantine, inquiry, wording, &inquiry->held);
  traced.usage = bt_usage_since(pass->history.reader_usage, before);
  bt_usage_add(&traced.usage, inquiry->answer.usage);
  json_auto_t *asked =
      json_pack("{s:O*,s:O*}", "instruction", inquiry->request->instruction, "data", inquiry->data);
  traced.input = asked;
  traced.output = inquiry->held;
  bt_trace_question(pass, &traced);
  return traced.status;
}

/* A result that has an audience is judged first, so none of it may be told before it is whole. */
static bool is_streamed(const bt_inquiry *inquiry) {
  const bt_pass *pass = inquiry->pass;
  const bt_type *type = inquiry->request->type;
  return inquiry->request->is_result && (!type || type->kind == BT_TYPE_STRING) && pass->driver == &bt_live &&
         pass->holder->watch.callback && !pass->job->audience && !pass->view.returns;
}

bt_status bt_inquiry_put(bt_inquiry *inquiry) {
  bt_pass *pass = inquiry->pass;
  if (!inquiry->ask) {
    inquiry->answer.value = inquiry->held = json_integer(bt_job_clock(pass->job, bt_wall_ms()));
    return inquiry->held ? BT_OK : bt_out_of_memory();
  }
  if (!pass->engine->quarantine)
    return bt_fail(
        BT_MODEL,
        "%s needs a reader: add a line such as quarantine \"local:reader.gguf\" to the configuration",
        inquiry->via);
  bt_question wording = {.instruction = bt_json_span(inquiry->request->instruction),
                         .data = inquiry->data,
                         .deadline = pass->deadline,
                         .usage = &inquiry->answer.usage,
                         .user = bt_job_owner(pass->job),
                         .run = pass->id,
                         .instructions = pass->job->instructions};
  bt_listener listener = bt_watch_listener(&pass->holder->watch);
  if (is_streamed(inquiry)) wording.listener = &listener;
  bt_status status = ask_reader(inquiry, &wording);
  if (bt_failed(status)) return answer_with_failure(inquiry, status);
  inquiry->answer.value = inquiry->held;
  return BT_OK;
}

bt_status bt_inquiry_record(bt_inquiry *inquiry, bt_event_kind kind) {
  json_auto_t *origins = NULL;
  BT_TRY(bt_briefing_origins(inquiry->pass->labels, inquiry->request->label, &origins));
  bt_run_event event = {kind, .answer = inquiry->answer};
  event.answer.digest = inquiry->digest;
  event.answer.via = inquiry->via;
  event.answer.line = inquiry->request->line;
  event.answer.origins = origins;
  return bt_pass_record(inquiry->pass, &event, inquiry->ask ? BT_WRITE_KEPT : BT_WRITE_BUFFERED);
}

static bt_status compute_digest(bt_inquiry *inquiry) {
  const bt_request *request = inquiry->request;
  BT_AUTO_BUFFER bt_buffer type = {0};
  if (request->type) bt_type_write(&type, request->type, true);
  return bt_request_digest(json_pack("[s,O?,O?,O?,s]", inquiry->via, request->instruction, inquiry->data,
                                     inquiry->detail, bt_buffer_string(&type)),
                           inquiry->digest);
}

static bt_status obtain(bt_inquiry *inquiry) {
  bt_pass *pass = inquiry->pass;
  BT_AUTO(bt_step_clear) bt_step step = {0};
  BT_TRY(compute_digest(inquiry));
  BT_TRY(bt_history_next(&pass->history, BT_EVENT_ANSWER, inquiry->digest, &step));
  if (step.event.kind == BT_EVENT_NONE)
    return pass->driver->answer ? pass->driver->answer(inquiry) : bt_pass_halt(pass);
  borrow_answer(inquiry, &step.event);
  return BT_OK;
}

bt_status bt_inquire(bt_inquiry given, bt_response *out) {
  BT_AUTO(inquiry_clear) bt_inquiry inquiry = given;
  bt_pass *pass = inquiry.pass;
  double limit = pass->engine->config.limits.questions;
  pass->questions += inquiry.cost;
  if ((double)pass->questions > limit)
    return bt_fail(BT_LIMIT, "the run reached its limit of %.0f questions (limits.questions)", limit);
  BT_STEP(pass, obtain(&inquiry));
  if (inquiry.answer.error.present)
    out->failure = bt_failure_of_record(&inquiry.answer.error);
  else
    out->value.json = inquiry.answer.value ? bt_json_share(inquiry.answer.value) : json_null();
  return BT_OK;
}
