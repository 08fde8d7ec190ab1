/* Says whether a configured model can be used, without asking it anything. */
#include "model/hosted.h"
#include "model/kind.h"
#include "quarantine/broker.h"
#include "quarantine/quarantine.h"

/* Takes `status`. */
static bt_status add_finding(json_t *findings, const char *name, bt_status status, const char *well,
                             const char *remedy) {
  bool ok = !bt_failed(status);
  json_t *finding =
      json_pack("{ss sb so ss?}", "name", name, "ok", ok, "detail",
                bt_json_string(bt_span_of(ok ? well : status.error->message)), "remedy", ok ? NULL : remedy);
  bt_status_free(status);
  return bt_json_append(findings, finding);
}

static bt_status try_jail(bt_model *model) {
  bt_broker *broker = NULL;
  BT_TRY(bt_broker_new(model, &broker));
  bt_status status = bt_broker_try_jail(broker);
  bt_broker_free(broker);
  return status;
}

bt_status bt_quarantine_doctor(bt_model *model, const char *role, json_t *findings) {
  if (!model) {
    BT_TRY(add_finding(
        findings, role, bt_fail(BT_CONFIG, "no model is configured"), "",
        "name one in the configuration: \"anthropic:NAME\", \"openai:NAME\" or \"local:FILE.gguf\""));
    return bt_json_set(json_array_get(findings, json_array_size(findings) - 1), "optional", json_true());
  }
  bool hosted = bt_hosted_dialect(model) != NULL;
  BT_TRY(add_finding(findings, role, model->kind->check ? model->kind->check(model) : BT_OK, model->name,
                     hosted ? "export the provider's key"
                            : "install llama.cpp, and name a GGUF file that exists"));
  if (!hosted || strcmp(role, "quarantine") != 0) return BT_OK;
  return add_finding(findings, "reader's jail", try_jail(model), "a jailed worker started and answered",
                     "mend what the sandbox's own checks report");
}
