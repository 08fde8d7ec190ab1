#include "runtime/agent/granted.h"

/* ---- Approval ---- */

static bt_status explain(const bt_grant *grant, const json_t *sources, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_grant_explain(grant, sources, &text);
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(bt_json_string(bt_buffer_span(&text)), out);
}

/* The wide grants, as a person is shown them. */
typedef struct {
  bt_labelled list;
  json_t *summary;
  bt_buffer why;
} proposal;

static void proposal_clear(proposal *wide) {
  bt_labelled_free(&wide->list);
  json_decref(wide->summary);
  bt_buffer_free(&wide->why);
}

static bt_status propose(bt_labels *labels, const bt_grant *grant, const json_t *sources, proposal *wide) {
  json_t *sentence;
  BT_TRY(explain(grant, sources, &sentence));
  BT_TRY(bt_json_append(wide->summary, sentence));
  bt_buffer_format(&wide->why, "%s%s", wide->why.length ? " " : "", json_string_value(sentence));
  const json_t *args = json_object_get(grant->written.json, "args");
  wide->list.marks.parts[wide->list.marks.count++] = bt_marks_uniform(bt_marks_whole(labels, &grant->written.marks));
  return bt_json_append(wide->list.json,
                        json_pack("{s:s,s:I,s:O*,s:O*}", "tool", grant->contract->name, "times",
                                  (json_int_t)grant->times, "args", json_object_size(args) ? args : NULL, "reveals",
                                  grant->reveals));
}

static bt_status ask_person(bt_grantee *grantee, const proposal *wide, json_t *sources, bt_label control, bool *out) {
  json_auto_t *spec = json_pack("{s:{s:s,s:s},s:s,s:b,s:s}", "params", "grants", "any", "sources", "any", "effect",
                                "read", "trusted", true, "readers", "public");
  json_auto_t *args = json_pack("{s:O,s:O}", "grants", wide->list.json, "sources", sources);
  if (!spec || !args) return bt_out_of_memory();
  BT_TRY(bt_buffer_check(&wide->why));
  bt_tool *tool;
  BT_TRY(bt_tool_new(BT_GRANT_TOOL, spec, &bt_formality_kind, NULL, &tool));
  bt_marks parts[] = {wide->list.marks, bt_marks_uniform(BT_LITERAL)};
  bt_tool_request request = {.tool = tool,
                             .args = &(bt_labelled){args, {.parts = parts, .count = BT_COUNT(parts)}},
                             .control = control,
                             .line = grantee->mandate.line,
                             .catchable = true,
                             .discarded = true,
                             .delegated = true,
                             .agent = {.asks = bt_buffer_string(&wide->why), .summary = wide->summary}};
  BT_AUTO(bt_response_clear) bt_response response = {0};
  bt_status status = bt_pass_call(grantee->pass, &request, &response);
  bt_tool_free(tool);
  *out = !bt_failed(response.failure);
  grantee->mandate.context = bt_label_join(grantee->pass->labels, grantee->mandate.context, response.failure_label);
  return status;
}

bt_status bt_grantee_seek_approval(bt_grantee *grantee, size_t first, bt_label control) {
  bt_mandate *mandate = &grantee->mandate;
  json_auto_t *sources = NULL;
  BT_AUTO(proposal_clear) proposal wide = {.list.json = json_array(), .summary = json_array()};
  wide.list.marks.parts = calloc(mandate->grant_count + 1, sizeof *wide.list.marks.parts);
  if (!wide.list.marks.parts) return bt_out_of_memory();
  BT_TRY(bt_mandate_sources(mandate, grantee->contracts, grantee->contract_count, &sources));
  for (size_t i = first; i < mandate->grant_count; i++)
    if (!bt_held_grant_is_in_force(&mandate->grants[i]))
      BT_TRY(propose(mandate->labels, &mandate->grants[i].grant, sources, &wide));
  if (wide.list.marks.count == 0) return BT_OK;
  bool approved;
  BT_TRY(ask_person(grantee, &wide, sources, control, &approved));
  if (bt_pass_has_stopped(grantee->pass)) return BT_OK;
  for (size_t i = first; approved && i < mandate->grant_count; i++)
    if (!bt_held_grant_is_in_force(&mandate->grants[i])) mandate->grants[i].sources = json_incref(sources);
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

static bt_status make_offer(const bt_grantee *grantee, const bt_contract *contract, const bt_mandated_call *call,
                            offer *out) {
  if (grantee->mandate.grant_count == BT_MAX_GRANTS) return BT_OK;
  BT_TRY(bt_mandate_offer(contract, call, &out->terms));
  if (!out->terms) return BT_OK;
  BT_AUTO(bt_grant_clear) bt_grant grant = {0};
  BT_TRY(bt_grant_read(contract, &(bt_labelled){.json = out->terms}, NULL, &grant));
  BT_TRY(bt_mandate_sources(&grantee->mandate, grantee->contracts, grantee->contract_count, &out->sources));
  return explain(&grant, out->sources, &out->sentence);
}

static bt_status take_offer(bt_mandate *mandate, const bt_contract *contract, const offer *made) {
  BT_TRY(bt_mandate_add_grant(mandate, contract, &(bt_labelled){.json = made->terms}));
  mandate->grants[mandate->grant_count - 1].sources = json_incref(made->sources);
  return BT_OK;
}

/* ---- Calls ---- */

/* As the interpreter does for a plan: a result bears its call's arguments and control. */
static void label_response(bt_labels *labels, const bt_tool_request *request, bt_response *response) {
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
  const bt_contract *contract = &chosen->tool->contract;
  BT_AUTO(bt_mandated_call_clear) bt_mandated_call call = {0};
  BT_AUTO(offer_clear) offer offered = {0};
  BT_TRY(bt_mandate_prepare(mandate, contract, chosen->listed, chosen->args, chosen->context, &call));
  BT_TRY(make_offer(grantee, contract, &call, &offered));
  bt_tool_request request = {.tool = chosen->tool,
                             .args = &call.args,
                             .control = chosen->context,
                             .line = mandate->line,
                             .catchable = true,
                             .delegated = true,
                             .agent = {.chose = true, .cover = call.cover, .asks = call.uncovered, .offer = offered.sentence}};
  if (chosen->after_refusal && contract->effect != BT_EFFECT_READ && !request.agent.asks)
    request.agent.asks = "the agent chose it together with a call that was refused";

  size_t index = pass->call_count;
  BT_STEP(pass, bt_pass_call(pass, &request, out));
  label_response(pass->labels, &request, out);
  if (pass->call_count == index) return BT_OK; /* it was malformed */
  bt_made_call *made = &pass->calls[index];
  made->granted = call.cover.grant && (made->ran || made->changed);
  if (made->granted) mandate->grants[call.grant].spent++;
  return made->took_offer && offered.terms ? take_offer(mandate, contract, &offered) : BT_OK;
}
