#include "runtime/agent/granted.h"

/* ---- Approval ---- */

static bt_status explain(const bt_grant *grant, const json_t *sources, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_grant_explain(grant, sources, &text);
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(bt_json_string(bt_buffer_span(&text)), out);
}

/* Wide grants, as the call that rules see and a person is shown. */
typedef struct {
  bt_tool *tool;
  bt_labelled args;         /* {"grants", "sources"} */
  json_t *grants, *sources; /* borrowed from those */
  json_t *summary;
} proposal;

static void proposal_clear(proposal *wide) {
  bt_tool_free(wide->tool);
  bt_labelled_free(&wide->args);
  json_decref(wide->summary);
}

/* It has room for one more grant than the agent holds. */
static bt_status begin_proposal(const bt_grantee *grantee, proposal *out) {
  json_auto_t *spec = json_pack("{s:{s:s,s:s},s:s,s:b,s:s}", "params", "grants", "any", "sources", "any",
                                "effect", "read", "trusted", true, "readers", "public");
  if (!spec) return bt_out_of_memory();
  BT_TRY(bt_tool_new(BT_GRANT_TOOL, spec, &bt_formality_kind, NULL, &out->tool));
  BT_TRY(bt_json_made(json_array(), &out->summary));
  BT_TRY(bt_mandate_sources(&grantee->mandate, grantee->contracts, grantee->contract_count, &out->sources));
  BT_TRY(bt_json_made(json_pack("{s:[],s:o}", "grants", "sources", out->sources), &out->args.json));
  out->grants = json_object_get(out->args.json, "grants");
  BT_TRY(bt_marks_split(&out->args.marks, json_object_size(out->args.json)));
  out->args.marks.parts[0].parts = calloc(grantee->mandate.grant_count + 1, sizeof(bt_marks));
  return out->args.marks.parts[0].parts ? BT_OK : bt_out_of_memory();
}

static bt_status propose(bt_labels *labels, const bt_grant *grant, proposal *wide) {
  json_t *sentence;
  BT_TRY(explain(grant, wide->sources, &sentence));
  BT_TRY(bt_json_append(wide->summary, sentence));
  const json_t *args = json_object_get(grant->written.json, "args");
  bt_marks *list = &wide->args.marks.parts[0];
  list->parts[list->count++] = bt_marks_uniform(bt_marks_whole(labels, &grant->written.marks));
  return bt_json_append(wide->grants,
                        json_pack("{s:s,s:I,s:O*,s:O*}", "tool", grant->contract->name, "times",
                                  (json_int_t)grant->times, "args", json_object_size(args) ? args : NULL,
                                  "reveals", grant->reveals));
}

static bt_status ask_person(bt_grantee *grantee, const proposal *wide, bt_label control, bool *out) {
  bt_tool_request request = {
      .tool = wide->tool,
      .args = &wide->args,
      .control = control,
      .line = grantee->mandate.line,
      .catchable = true,
      .discarded = true,
      .delegated = true,
      .agent = {.asks = "an agent's wide grants need approval", .summary = wide->summary}};
  BT_AUTO(bt_response_clear) bt_response response = {0};
  bt_status status = bt_pass_call(grantee->pass, &request, &response);
  *out = !bt_failed(response.failure);
  grantee->mandate.context =
      bt_label_join(grantee->pass->labels, grantee->mandate.context, response.failure_label);
  return status;
}

bt_status bt_grantee_seek_approval(bt_grantee *grantee, size_t first, bt_label control) {
  bt_mandate *mandate = &grantee->mandate;
  BT_AUTO(proposal_clear) proposal wide = {0};
  BT_TRY(begin_proposal(grantee, &wide));
  for (size_t i = first; i < mandate->grant_count; i++)
    if (!bt_held_grant_is_in_force(&mandate->grants[i]))
      BT_TRY(propose(mandate->labels, &mandate->grants[i].grant, &wide));
  if (json_array_size(wide.grants) == 0) return BT_OK;
  bool approved = false;
  BT_TRY(ask_person(grantee, &wide, control, &approved));
  if (bt_pass_has_stopped(grantee->pass)) return BT_OK;
  for (size_t i = first; approved && i < mandate->grant_count; i++)
    if (!bt_held_grant_is_in_force(&mandate->grants[i]))
      mandate->grants[i].sources = json_incref(wide.sources);
  return BT_OK;
}

/* ---- The offer of a grant for a call's host ---- */

typedef struct {
  json_t *terms, *sources, *sentence; /* all NULL where there is none */
} offer;

static void offer_clear(offer *made) {
  json_decref(made->terms);
  json_decref(made->sources);
  json_decref(made->sentence);
}

/* An offer is taken without a call of its own. So none is made that a rule about such a call would have a say
 * in. */
static bt_status is_left_to_the_person(const bt_grantee *grantee, const proposal *wide, bool *out) {
  bt_pass *pass = grantee->pass;
  bt_gate_call call = {.contract = &wide->tool->contract,
                       .labels = pass->labels,
                       .args = &wide->args,
                       .control = grantee->mandate.context,
                       .user = pass->view.scope.user,
                       .requester = pass->job->requester};
  BT_AUTO(bt_findings_clear) bt_findings findings = {.without_allow = true};
  BT_TRY(bt_rules_evaluate(pass, &call, wide->args.json, &findings));
  *out = !findings.deny && !findings.ask;
  return BT_OK;
}

static bt_status make_offer(const bt_grantee *grantee, const bt_contract *contract,
                            const bt_mandated_call *call, offer *out) {
  json_auto_t *terms = NULL;
  if (grantee->mandate.grant_count < BT_MAX_GRANTS) BT_TRY(bt_mandate_offer(contract, call, &terms));
  if (!terms) return BT_OK;
  BT_AUTO(bt_grant_clear) bt_grant grant = {0};
  BT_AUTO(proposal_clear) proposal wide = {0};
  BT_TRY(bt_grant_read(contract, &(bt_labelled){terms, bt_marks_uniform(grantee->mandate.context)}, NULL,
                       &grant));
  BT_TRY(begin_proposal(grantee, &wide));
  BT_TRY(propose(grantee->mandate.labels, &grant, &wide));
  bool may_offer = false;
  BT_TRY(is_left_to_the_person(grantee, &wide, &may_offer));
  if (may_offer)
    *out = (offer){bt_steal(&terms), json_incref(wide.sources), json_incref(json_array_get(wide.summary, 0))};
  return BT_OK;
}

static bt_status take_offer(bt_mandate *mandate, const bt_contract *contract, const offer *made) {
  BT_TRY(bt_mandate_add_grant(mandate, contract, &(bt_labelled){.json = made->terms}));
  mandate->grants[mandate->grant_count - 1].sources = json_incref(made->sources);
  return BT_OK;
}

/* ---- Calls ---- */

void bt_label_response(bt_labels *labels, const bt_tool_request *request, bt_response *response) {
  const bt_contract *contract = &request->tool->contract;
  bt_label arguments = bt_contract_label_arguments(contract, labels, &request->args->marks);
  arguments = contract->lookup ? bt_label_select(labels, BT_LITERAL, arguments)
                               : bt_label_compute(labels, arguments, BT_LITERAL);
  bt_marks_join(labels, &response->value.marks, bt_label_select(labels, arguments, request->control));
  if (!bt_failed(response->failure)) return;
  bt_label given = bt_label_join(labels, bt_marks_whole(labels, &request->args->marks), request->control);
  response->failure_label = bt_label_join(labels, response->failure_label, given);
}

bt_status bt_grantee_call(bt_grantee *grantee, const bt_chosen_call *chosen, bt_response *out) {
  bt_pass *pass = grantee->pass;
  bt_mandate *mandate = &grantee->mandate;
  const bt_contract *contract = bt_tool_contract(chosen->tool, chosen->args);
  BT_AUTO(bt_mandated_call_clear) bt_mandated_call call = {0};
  BT_AUTO(offer_clear) offer offered = {0};
  BT_TRY(bt_mandate_prepare(mandate, contract, chosen->listed, chosen->args, chosen->context, &call));
  BT_TRY(make_offer(grantee, contract, &call, &offered));
  bt_tool_request request = {
      .tool = chosen->tool,
      .args = &call.args,
      .control = BT_GRANT_RULE(CALLS_ARE_ITS_OWN) ? chosen->context : BT_LITERAL,
      .line = mandate->line,
      .catchable = true,
      .delegated = true,
      .agent = {.chose = true, .cover = call.cover, .asks = call.uncovered, .offer = offered.sentence}};
  if (chosen->after_refusal && contract->effect != BT_EFFECT_READ && !request.agent.asks)
    request.agent.asks = "the agent chose it together with a call that was refused";

  size_t index = pass->call_count;
  BT_STEP(pass, bt_pass_call(pass, &request, out));
  if (BT_GRANT_RULE(ECHO)) bt_label_response(pass->labels, &request, out);
  if (pass->call_count == index) return BT_OK; /* it was malformed */
  bt_made_call *made = &pass->calls[index];
  made->granted = call.cover.grant && (made->ran || made->changed);
  if (made->granted) mandate->grants[call.grant].spent++;
  return made->took_offer && offered.terms ? take_offer(mandate, contract, &offered) : BT_OK;
}
