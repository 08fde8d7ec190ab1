/* The driver that takes over when a read has been handed to a client, to find the reads that can go with it.
 *
 * It goes on with a stand-in for each result that it lacks, and takes the reads that depend on none of those
 * and that the gate allows. It stops at the first effect. The ledger hears of none of them: each is judged
 * again in its turn, and only then does the plan get its result. */
#include "runtime/dialogue/turn.h"
#include "runtime/pass/dispatch.h"

#define MAX_READS_TOGETHER 64
#define GATHER_MS 1000 /* a plan may loop for ever on a stand-in */

static bool may_go_with_others(const bt_tool_call *call) {
  return !bt_call_has_effect(call) && !json_object_get(call->request->tool->spec, "once");
}

/* The plan might stop before this read, and a store or the screen might hold it back. That matters where
 * someone else would learn of it, so such a read goes only with others of its loop. */
static bool may_go_early(const bt_tool_call *call) {
  const bt_pass *pass = call->pass;
  const bt_contract *contract = call->gate.contract;
  if (contract->audience == BT_AUDIENCE_USER) return true;
  const bt_made_call *first = &pass->calls[pass->batch.real_calls - 1];
  return strcmp(first->tool, contract->name) == 0 && !contract->stores &&
         pass->engine->config.screen != BT_SCREEN_ASKS;
}

/* The same read twice is meant to see what changed in between. */
static bool is_gathered(const bt_tool_call *call) {
  const bt_pass *pass = call->pass;
  for (size_t i = pass->batch.real_calls - 1; i < pass->call_count; i++)
    if (strcmp(pass->calls[i].tool, call->gate.contract->name) == 0 &&
        json_equal(pass->calls[i].args, call->args))
      return true;
  return false;
}

static void go_past(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  bt_label unknown = bt_contract_label_unknown(call->gate.contract, pass->labels, call->request->line);
  pass->seen = bt_label_join(pass->labels, pass->seen, unknown);
  call->foreseen = true;
  bt_call_end_unrun(call);
}

static bt_status gather_call(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  const char *name = bt_client_tool_name(call->request->tool);
  json_t *others = json_object_get(pass->pending, "others");
  if (!name || !may_go_with_others(call) || !may_go_early(call) || is_gathered(call) ||
      json_array_size(others) + 1 == MAX_READS_TOGETHER)
    return bt_pass_halt(pass);
  BT_TRY(bt_call_judge(call));
  bt_proposal proposal = bt_call_proposal(call);
  bt_decision decision = bt_ledger_decide(&pass->history.ledger, &proposal);
  if (decision.course != BT_COURSE_START) return bt_pass_halt(pass);
  BT_TRY(bt_call_describe(call, BT_CONCERN_NONE));
  BT_AUTO(bt_invocation_clear) bt_invocation invocation = {0};
  BT_TRY(bt_invocation_open(call, NULL, &invocation));
  if (bt_failed(invocation.reply.failure)) return bt_pass_halt(pass);

  char key[BT_LEDGER_TEXT_SIZE];
  bt_call_new_key(call, decision.twins, key);
  call->record.ran = true;
  BT_TRY(bt_pass_record(pass, &(bt_run_event){BT_EVENT_PEEK, .peek = call->record}, BT_WRITE_BUFFERED));
  go_past(call);
  return bt_json_append(others, json_pack("{s:s,s:O,s:s}", "tool", name, "args", call->args, "key", key));
}

static bt_status blank_answer(const bt_pass *pass, const bt_request *request, json_t **out) {
  if (request->kind == BT_REQUEST_PICK) return bt_json_made(json_integer(1), out);
  if (request->kind == BT_REQUEST_NOW) return bt_json_made(json_integer(pass->job->time / 1000), out);
  json_auto_t *blank = NULL;
  BT_TRY(request->type ? bt_type_blank(request->type, &blank) : bt_json_made(json_string(""), &blank));
  if (request->kind == BT_REQUEST_ASK) return bt_json_made(bt_steal(&blank), out);
  BT_TRY(bt_json_made(json_array(), out));
  for (size_t i = 0; i < json_array_size(request->value.json); i++)
    BT_TRY(bt_json_append(*out, json_incref(blank)));
  return BT_OK;
}

/* No model is asked: the real pass will do that. */
static bt_status pass_over_question(bt_pass *pass, const bt_request *request, bt_response *out) {
  if (request->kind == BT_REQUEST_AGENT || request->kind == BT_REQUEST_DELEGATE) return bt_pass_halt(pass);
  bt_origin origin = {BT_STAND_IN, "llm", request->line};
  out->value.marks = bt_marks_uniform(bt_label_from(pass->labels, BT_TRUSTED, origin));
  if (request->kind != BT_REQUEST_NOW)
    pass->seen = bt_label_join(pass->labels, pass->seen, bt_label_lowered(request->label, BT_UNTRUSTED));
  return blank_answer(pass, request, &out->value.json);
}

static bool passes_over(bt_pass *pass, const bt_contract *contract) {
  bt_label unknown = bt_contract_label_unknown(contract, pass->labels, 0);
  pass->seen = bt_label_join(pass->labels, pass->seen, unknown);
  return contract->effect == BT_EFFECT_READ &&
         (double)++pass->batch.unforeseen <= pass->engine->config.limits.calls;
}

/* An earlier result has the fields that the plan will look for. "0" can at least be joined and added. */
static bt_status stand_in(bt_pass *pass, const bt_contract *contract, json_t **out) {
  const json_t *sample = bt_turn_sample(pass, contract);
  if (sample) return bt_json_made(bt_json_share(sample), out);
  return contract->returns ? bt_type_blank(contract->returns, out) : bt_json_made(json_string("0"), out);
}

static const bt_pass_driver gather_reads = {.call = gather_call,
                                            .passes_over = passes_over,
                                            .pass_over_question = pass_over_question,
                                            .stand_in = stand_in};

bt_status bt_call_gather_reads(bt_tool_call *call) {
  bt_pass *pass = call->pass;
  if (!pass->job->dialogue.together || !may_go_with_others(call))
    return bt_pass_wait(pass, BT_WAITS_FOR_CLIENT);
  BT_TRY(bt_json_set(pass->pending, "others", json_array()));
  pass->batch = (bt_batch){.real_calls = pass->call_count + 1,
                           .real_output = pass->output.length,
                           .real_output_label = pass->output_label};
  BT_TRY(bt_json_made(json_array(), &pass->batch.calls));
  pass->waits = BT_WAITS_FOR_CLIENT;
  pass->driver = &gather_reads;
  pass->deadline = bt_deadline_within(pass->deadline, GATHER_MS);
  go_past(call);
  return BT_OK;
}
