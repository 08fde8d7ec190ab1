/* What an agent's grant, or its lack of one, adds to the judgement of a call. */
#include "policy/coverage.h"
#include "runtime/pass/call.h"
#include "tools/builtin/roots.h"

#define MAX_RECORDED_WORDS 1000 /* bytes, since every call that a grant covers repeats them */

/* Whether a link leads `path` out of `folder`, where that is a folder of this machine. */
static bool escapes_by_link(const char *base, const json_t *folder, const json_t *path) {
  for (bt_walk element = {.of = path}; bt_walk_next(&element);)
    if (escapes_by_link(base, folder, element.value)) return true;
  if (!json_is_string(path)) return false;
  BT_AUTO(bt_roots_free) bt_roots roots = {0};
  BT_AUTO_FREE char *real = NULL;
  json_auto_t *folders = json_pack("[O]", folder);
  bt_status seen = bt_roots_make(base, folders, &roots);
  bool is_elsewhere = bt_failed(seen) && seen.error->kind == BT_CONFIG;
  if (!bt_succeeded(seen)) return !is_elsewhere;
  return !bt_succeeded(bt_roots_resolve(&roots, json_string_value(path), &real));
}

/* The grant was matched with what the agent wrote, before the arguments were completed or the disk was seen.
 */
static const char *find_breach(const bt_tool_call *call, const bt_grant *grant) {
  for (size_t i = 0; i < grant->bound_count; i++) {
    const bt_bound *bound = &grant->bounds[i];
    const json_t *value = json_object_get(call->args, bound->parameter);
    if (bound->kind != BT_BOUND_ANY &&
        !bt_values_are_equal(value, json_object_get(call->given, bound->parameter)))
      return "the tool changes an argument that the agent's grant bounds";
    if (bound->kind == BT_BOUND_UNDER &&
        escapes_by_link(call->pass->engine->config.folder, bound->value, value))
      return "a link leads its path out of the folder that the agent's grant names";
  }
  return NULL;
}

bt_status bt_call_apply_cover(bt_tool_call *call) {
  const bt_agent_terms *terms = &call->request->agent;
  const char *breach = terms->cover.grant ? find_breach(call, terms->cover.grant) : NULL;
  if (!breach) call->findings.rulings.cover = terms->cover;
  const char *reason = breach ? breach : terms->asks;
  if (!reason) return BT_OK;
  BT_AUTO_FREE char *rule = bt_steal(&call->findings.ask);
  return bt_findings_ask(&call->findings, "%s%s%s", reason, rule ? "; " : "", rule ? rule : "");
}

bt_status bt_call_describe_grants(bt_tool_call *call, const json_t **out) {
  const bt_cover *cover = &call->findings.rulings.cover;
  *out = call->request->agent.summary;
  if (!cover->grant) return BT_OK;
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_grant_explain(cover->grant, cover->sources, &text);
  if (text.length > MAX_RECORDED_WORDS) {
    bt_buffer_truncate(&text, MAX_RECORDED_WORDS);
    bt_buffer_text(&text, "...");
  }
  BT_TRY(bt_buffer_check(&text));
  return bt_call_hold(call, json_pack("[o]", bt_json_string(bt_buffer_span(&text))), out);
}

const char *bt_call_granted_host(const bt_tool_call *call) {
  const bt_grant *grant = call->findings.rulings.cover.grant;
  for (size_t i = 0; grant && i < grant->bound_count; i++)
    if (grant->bounds[i].kind == BT_BOUND_HOST) return json_string_value(grant->bounds[i].value);
  return NULL;
}
