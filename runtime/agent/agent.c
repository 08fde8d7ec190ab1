#include "runtime/agent/agent.h"
#include "policy/hidden.h"
#include "quarantine/agent.h"
#include "runtime/agent/granted.h"
#include "runtime/pass/question.h"

#define DEFAULT_STEPS 30
#define MAX_STEPS 1000
#define MAX_CALLS_IN_STEP 50
#define NONCE_DIGITS 16
#define FORM_OF_ANSWER                                                                                       \
  "Answer with {\"calls\": [{\"tool\": NAME, \"args\": {...}}]} or with {\"result\": VALUE}."

typedef struct {
  const bt_request *request;
  bt_grantee grantee;
  const bt_tool *
      *tools; /* beside the grantee's contracts: first those of its `tools`, then those of its grants */
  size_t listed_count;
  int steps;
  bt_agent_talk talk;
} agent;

static void agent_clear(agent *self) {
  bt_mandate_clear(&self->grantee.mandate);
  free(self->grantee.contracts);
  free(self->tools);
  bt_agent_talk_clear(&self->talk);
}

/* A field of an object, borrowed. */
static bt_labelled field_of(const bt_labelled *object, const char *name) {
  for (bt_walk field = {.of = object->json}; bt_walk_next(&field);)
    if (bt_span_is(field.key, name))
      return (bt_labelled){field.value, bt_marks_part(&object->marks, field.index)};
  return (bt_labelled){0};
}

/* ---- Setting out ---- */

static const bt_tool *add_tool(agent *self, const json_t *index) {
  bt_grantee *grantee = &self->grantee;
  const bt_tool *tool = grantee->pass->view.tools[json_integer_value(index)];
  for (size_t i = 0; i < grantee->contract_count; i++)
    if (self->tools[i] == tool) return tool;
  self->tools[grantee->contract_count] = tool;
  grantee->contracts[grantee->contract_count++] = &tool->contract;
  return tool;
}

static bt_status read_steps(const json_t *given, int *out) {
  double steps = json_is_null(given) ? DEFAULT_STEPS : json_number_value(given);
  if (steps < 1 || steps > MAX_STEPS) return bt_fail(BT_USAGE, "`steps` is a number from 1 to %d", MAX_STEPS);
  *out = (int)steps;
  return BT_OK;
}

/* Some arguments make a tool do more, as a list of hosts does the shell. A grant that bounds them is
 * explained under that contract, and covers only calls that are judged under it. */
static bt_status add_grant(bt_mandate *mandate, const bt_tool *tool, const bt_labelled *terms) {
  json_auto_t *sample = json_object();
  for (bt_walk bound = {.of = json_object_get(terms->json, "args")}; bt_walk_next(&bound) && bound.key.bytes;)
    BT_TRY(
        bt_json_set(sample, bound.key.bytes,
                    json_is_array(bound.value) ? json_incref(bound.value) : json_pack("[O]", bound.value)));
  return bt_mandate_add_grant(mandate, bt_tool_contract(tool, sample), terms);
}

static bt_status read_request(agent *self) {
  const bt_request *request = self->request;
  bt_labelled grants = field_of(&request->value, "grants");
  size_t most = json_array_size(request->options) + json_array_size(grants.json) + 1;
  self->tools = calloc(most, sizeof *self->tools);
  self->grantee.contracts = calloc(most, sizeof *self->grantee.contracts);
  if (!self->tools || !self->grantee.contracts) return bt_out_of_memory();
  BT_TRY(bt_hidden_check(request->hidden.json));
  BT_TRY(read_steps(json_object_get(request->value.json, "steps"), &self->steps));
  for (bt_walk index = {.of = request->options}; bt_walk_next(&index);) add_tool(self, index.value);
  self->listed_count = self->grantee.contract_count;
  for (bt_walk each = {.of = grants.json}; bt_walk_next(&each);) {
    bt_labelled grant = {each.value, bt_marks_part(&grants.marks, each.index)},
                terms = field_of(&grant, "terms");
    const bt_tool *tool = add_tool(self, json_object_get(grant.json, "tool"));
    BT_TRY(add_grant(&self->grantee.mandate, tool, &terms));
  }
  return BT_OK;
}

/* A repair gives no more uses: those that earlier plans spent are taken from this one's narrow grants. A wide
 * grant is put to a person afresh. */
static void deduct_earlier_uses(bt_pass *pass, bt_mandate *mandate) {
  for (size_t i = 0; i < pass->first_call_of_plan; i++) {
    for (size_t place = 0; pass->calls[i].granted && place < mandate->grant_count; place++) {
      bt_held_grant *held = &mandate->grants[place];
      if (bt_grant_is_wide(&held->grant) || held->spent == held->grant.times ||
          strcmp(held->grant.contract->name, pass->calls[i].tool) != 0)
        continue;
      held->spent++;
      break;
    }
  }
}

static bt_status describe_grants(bt_mandate *mandate, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  for (size_t i = 0; i < mandate->grant_count; i++) {
    bt_grant left = mandate->grants[i].grant;
    left.times -= mandate->grants[i].spent;
    if (!bt_held_grant_is_in_force(&mandate->grants[i]) || left.times == 0) continue;
    bt_grant_explain(&left, NULL, &text);
    bt_buffer_char(&text, '\n');
  }
  BT_TRY(bt_buffer_check(&text));
  json_auto_t *plain = bt_json_string(bt_buffer_span(&text)), *met = json_array();
  return bt_hidden_strike(mandate->hidden->json, plain, met, out);
}

static bt_status describe_tools(const bt_grantee *grantee, bt_buffer *text, json_t *names) {
  for (size_t i = 0; i < grantee->contract_count; i++) {
    bt_signature signature = bt_signature_of(grantee->contracts[i]);
    bt_planner_write_signatures(text, &signature, 1);
    BT_TRY(bt_json_append(names, json_string(signature.name)));
  }
  return bt_buffer_check(text);
}

static bt_status begin_talk(agent *self, const json_t *task, const json_t *data) {
  bt_pass *pass = self->grantee.pass;
  BT_AUTO_BUFFER bt_buffer signatures = {0};
  json_auto_t *grants = NULL, *tools = json_array(), *hidden = json_array();
  BT_AUTO_FREE const bt_type **params = calloc(self->grantee.contract_count + 1, sizeof *params);
  if (!params) return bt_out_of_memory();
  for (size_t i = 0; i < self->grantee.contract_count; i++) params[i] = self->grantee.contracts[i]->params;
  BT_TRY(describe_tools(&self->grantee, &signatures, tools));
  BT_TRY(describe_grants(&self->grantee.mandate, &grants));
  for (bt_walk each = {.of = self->request->hidden.json}; bt_walk_next(&each);)
    BT_TRY(bt_json_append(hidden, bt_json_string(each.key)));
  char nonce[BT_DIGEST_SIZE];
  BT_TRY(bt_request_digest(json_pack("[s,I]", pass->id, (json_int_t)pass->questions), nonce));
  nonce[NONCE_DIGITS] = '\0';
  bt_agent_brief brief = {.nonce = nonce,
                          .task = bt_json_span(task),
                          .signatures = bt_buffer_string(&signatures),
                          .grants = json_string_value(grants),
                          .tools = tools,
                          .params = params,
                          .hidden = hidden,
                          .data = data,
                          .returns = self->request->type,
                          .steps = self->steps};
  return bt_agent_talk_begin(pass->engine->quarantine, &brief, &self->talk);
}

static bt_status set_out(agent *self) {
  bt_pass *pass = self->grantee.pass;
  bt_mandate *mandate = &self->grantee.mandate;
  bt_status status = bt_within(read_request(self), "llm.agent");
  if (bt_failed(status)) return status.error->kind == BT_USAGE ? bt_as_kind(status, BT_RUNTIME) : status;
  deduct_earlier_uses(pass, mandate);
  bt_labelled task = field_of(&self->request->value, "task"), data = field_of(&self->request->value, "data");
  json_auto_t *shown_task = NULL, *shown_data = NULL;
  BT_TRY(bt_mandate_show(mandate, &task, BT_SHOWN_TASK, &shown_task));
  BT_TRY(bt_mandate_show(mandate, &data, BT_SHOWN_VALUE, &shown_data));
  BT_STEP(pass, bt_grantee_seek_approval(&self->grantee, 0, self->request->control));
  return bt_pass_has_stopped(pass) ? bt_pass_halt(pass) : begin_talk(self, shown_task, shown_data);
}

/* ---- Its calls ---- */

static bt_status find_call(const agent *self, const json_t *written, bt_chosen_call *out) {
  const char *name = bt_json_get_text(written, "tool");
  const json_t *args = json_object_get(written, "args");
  if (!name || (args && !json_is_object(args) && !json_is_null(args) &&
                !(json_is_array(args) && !json_array_size(args))))
    return bt_fail(BT_RUNTIME, "a call is {\"tool\": NAME, \"args\": {...}}");
  for (size_t i = 0; i < self->grantee.contract_count; i++) {
    if (strcmp(self->tools[i]->contract.name, name) != 0) continue;
    out->tool = self->tools[i];
    out->listed = i < self->listed_count;
    if (json_is_object(args)) out->args = args;
    return BT_OK;
  }
  return bt_fail(BT_RUNTIME, "you have no tool of that name");
}

static bt_status show_response(bt_mandate *mandate, const bt_chosen_call *chosen, const bt_response *response,
                               json_t *outcome) {
  json_t *shown;
  if (!bt_failed(response->failure)) {
    BT_TRY(bt_mandate_show(mandate, &response->value,
                           chosen->tool->contract.names ? BT_SHOWN_NAMES : BT_SHOWN_VALUE, &shown));
    return bt_json_set(outcome, "result", shown);
  }
  json_auto_t *message = bt_json_string(bt_span_of(response->failure.error->message));
  bt_labelled error = {message, bt_marks_uniform(bt_label_lowered(response->failure_label, BT_UNTRUSTED))};
  BT_TRY(bt_mandate_show(mandate, &error, BT_SHOWN_VALUE, &shown));
  return bt_json_set(outcome, "error", shown);
}

/* What the agent wrote in one step was written before it saw any of the results, so they are shown, and raise
 * its context, only after the last call. */
typedef struct {
  bt_chosen_call calls[MAX_CALLS_IN_STEP];
  bt_response responses[MAX_CALLS_IN_STEP];
} step;

static void step_clear(step *made) {
  for (size_t i = 0; i < MAX_CALLS_IN_STEP; i++) bt_response_clear(&made->responses[i]);
}

static bt_status make_calls(agent *self, const json_t *calls, json_t *outcomes) {
  bt_pass *pass = self->grantee.pass;
  bt_mandate *mandate = &self->grantee.mandate;
  json_auto_t *no_args = json_object();
  BT_AUTO(step_clear) step made = {0};
  bt_chosen_call blank = {.args = no_args, .context = mandate->context};
  for (bt_walk written = {.of = calls}; bt_walk_next(&written);) {
    bt_chosen_call *chosen = &made.calls[written.index];
    bt_response *response = &made.responses[written.index];
    *chosen = blank;
    BT_TRY(bt_pass_check_running(pass));
    response->failure = find_call(self, written.value, chosen);
    if (!bt_failed(response->failure)) BT_STEP(pass, bt_grantee_call(&self->grantee, chosen, response));
    blank.after_refusal |= bt_failed(response->failure) && response->failure.error->kind == BT_REJECTED;
  }
  if (bt_pass_has_stopped(pass)) return bt_pass_halt(pass); /* a step's asks are one batch */
  for (bt_walk written = {.of = calls}; bt_walk_next(&written);) {
    const bt_tool *tool = made.calls[written.index].tool;
    json_t *outcome = json_pack("{s:s}", "tool", tool ? tool->contract.name : "that call");
    BT_TRY(bt_json_append(outcomes, outcome));
    BT_TRY(show_response(mandate, &made.calls[written.index], &made.responses[written.index], outcome));
  }
  return BT_OK;
}

/* ---- Its steps ---- */

static bt_status ask_step(bt_quarantine *quarantine, bt_inquiry *inquiry, const bt_question *wording,
                          json_t **out) {
  return bt_quarantine_agent_step(quarantine, wording, inquiry->context, out);
}

static bt_status put_step(agent *self, int number, bt_response *out) {
  bt_pass *pass = self->grantee.pass;
  json_auto_t *detail = json_integer(number);
  bt_request about = {.line = self->request->line,
                      .label = self->grantee.mandate.context,
                      .instruction = json_object_get(self->request->value.json, "task")};
  BT_TRY(bt_pass_check_running(pass));
  return bt_inquire(
      (bt_inquiry){pass, "llm.agent", ask_step, &about, .detail = detail, .cost = 1, .context = &self->talk},
      out);
}

/* Sets *result if the answer ends the task, and otherwise *outcomes. */
static bt_status follow_answer(agent *self, const json_t *answer, json_t **result, json_t **outcomes) {
  const json_t *calls = json_object_get(answer, "calls"), *given = json_object_get(answer, "result");
  if (json_array_size(calls) > MAX_CALLS_IN_STEP)
    return bt_json_made(json_sprintf("No call was made: a step has at most %d.", MAX_CALLS_IN_STEP),
                        outcomes);
  if (json_array_size(calls) > 0) {
    BT_TRY(bt_json_made(json_array(), outcomes));
    return make_calls(self, calls, *outcomes);
  }
  if (!given) return bt_json_made(json_string(FORM_OF_ANSWER), outcomes);
  bt_status status = bt_type_conform(self->request->type, given, BT_EXTRAS_DROPPED, result);
  if (!bt_failed(status) || status.error->kind != BT_USAGE) return status;
  *outcomes = bt_json_format("The result is not of the type asked for: %s", status.error->message);
  bt_status_free(status);
  return *outcomes ? BT_OK : bt_out_of_memory();
}

/* A reply that cannot be read gets one more chance, and two in a row are the model's failure. */
static bt_status take_steps(agent *self, bt_response *out) {
  bt_pass *pass = self->grantee.pass;
  bool last_failed = false;
  for (int number = 1; number <= self->steps; number++) {
    BT_AUTO(bt_response_clear) bt_response answer = {0};
    json_auto_t *outcomes = NULL;
    BT_STEP(pass, put_step(self, number, &answer));
    if (bt_failed(answer.failure) && (last_failed || number == self->steps)) {
      out->failure.error = bt_steal(&answer.failure.error);
      return BT_OK;
    }
    last_failed = bt_failed(answer.failure);
    BT_STEP(pass, follow_answer(self, answer.value.json, &out->value.json, &outcomes));
    if (out->value.json) return BT_OK;
    bt_pass_note_read(pass, self->grantee.mandate.context);
    BT_TRY(bt_agent_talk_add(&self->talk, answer.value.json, outcomes, self->steps - number));
  }
  out->failure = bt_fail(BT_MODEL, "the agent gave no result in its %d steps", self->steps);
  return BT_OK;
}

bt_status bt_pass_agent(bt_pass *pass, const bt_request *request, bt_response *out) {
  bt_labels *labels = pass->labels;
  if (bt_label_has_source(labels, bt_marks_whole(labels, &request->hidden.marks), BT_STAND_IN))
    return bt_fail(BT_REJECTED, "this needs the result of a call that was skipped");
  bt_label model = bt_label_from(labels, BT_UNTRUSTED, (bt_origin){"llm", "llm.agent", request->line});
  BT_AUTO(agent_clear) agent self = {.request = request, .grantee.pass = pass};
  self.grantee.mandate = (bt_mandate){.labels = labels,
                                      .context = bt_label_join(labels, model, request->label),
                                      .hidden = &request->hidden,
                                      .line = request->line};
  BT_STEP(pass, set_out(&self));
  bt_pass_note_read(pass, self.grantee.mandate.context);
  BT_STEP(pass, take_steps(&self, out));
  out->failure_label = self.grantee.mandate.context;
  if (BT_GRANT_RULE(RESULT_IS_ITS_OWN)) out->value.marks = bt_marks_uniform(self.grantee.mandate.context);
  return BT_OK;
}
