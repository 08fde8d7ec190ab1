#include "runtime/guard/guarded_run.h"

bt_status bt_mandate_adopt(bt_mandate *mandate, const bt_contract *contract, const bt_session_grant *grant) {
  bt_label label = bt_label_with_trust(BT_LITERAL, grant->doubted ? BT_UNTRUSTED : BT_TRUSTED);
  BT_TRY(bt_mandate_add_grant(mandate, contract,
                              &(bt_labelled){(json_t *)grant->terms, bt_marks_uniform(label)}));
  bt_held_grant *held = &mandate->grants[mandate->grant_count - 1];
  if (bt_grant_is_wide(&held->grant)) held->sources = bt_json_share(grant->sources);
  return BT_OK;
}

static void grantee_clear(bt_grantee *grantee) { bt_mandate_clear(&grantee->mandate); }

static bt_status find_tool(const bt_view *view, const char *name, const bt_tool **out) {
  for (size_t i = 0; i < view->scope.tool_count; i++) {
    *out = view->tools[i];
    if (strcmp((*out)->contract.name, name) == 0) return BT_OK;
  }
  return bt_fail(BT_REJECTED, "this token may not use the tool %.80s", name);
}

static bt_status adopt_grants(bt_grantee *grantee, const json_t *grants) {
  for (bt_walk each = {.of = grants}; bt_walk_next(&each);) {
    bt_session_grant grant = {0};
    const bt_tool *tool;
    BT_TRY(bt_session_decode(bt_session_grant_shape, each.value, &grant));
    BT_TRY(find_tool(&grantee->pass->view, grant.tool, &tool));
    BT_TRY(bt_mandate_adopt(&grantee->mandate, &tool->contract, &grant));
  }
  return BT_OK;
}

static bt_status give_result(bt_pass *pass, const bt_held_grant *offer) {
  json_auto_t *taken = NULL;
  if (offer) {
    bt_session_grant grant = {.key = pass->id,
                              .tool = offer->grant.contract->name,
                              .terms = offer->grant.written.json,
                              .proposed = true,
                              .sources = offer->sources};
    BT_TRY(bt_record_show(bt_session_grant_shape, &grant, &taken));
  }
  return bt_json_made(json_pack("{s:O?}", "offer", taken), &pass->result.json);
}

bt_status bt_pass_run_guarded(bt_pass *pass) {
  bt_guarded_call call = {0};
  BT_TRY(bt_session_decode(bt_guarded_call_shape, pass->job->guard, &call));
  pass->session = (bt_session_place){call.session, call.number};
  bt_chosen_call chosen = {
      .listed = true, .args = call.args, .context = bt_label_from_json(pass->labels, call.context, NULL)};
  BT_AUTO(grantee_clear)
  bt_grantee grantee = {.pass = pass,
                        .mandate = {.labels = pass->labels,
                                    .context = chosen.context,
                                    .recognised = bt_json_share(call.recognised)},
                        .contracts = pass->view.contracts,
                        .contract_count = pass->view.scope.tool_count};
  BT_TRY(find_tool(&pass->view, call.tool, &chosen.tool));
  BT_TRY(adopt_grants(&grantee, call.grants));
  bt_pass_note_read(pass, chosen.context);
  BT_STEP(pass, bt_grantee_seek_approval(&grantee, 0, chosen.context));
  if (bt_pass_has_stopped(pass)) return bt_pass_halt(pass);

  BT_AUTO(bt_response_clear) bt_response response = {0};
  size_t grants_before = grantee.mandate.grant_count;
  BT_STEP(pass, bt_grantee_call(&grantee, &chosen, &response));
  if (bt_pass_has_stopped(pass)) return bt_pass_halt(pass);
  if (bt_failed(response.failure)) return (bt_status){bt_steal(&response.failure.error)};
  return give_result(
      pass, grantee.mandate.grant_count > grants_before ? &grantee.mandate.grants[grants_before] : NULL);
}
