/* Says whether a configured model can be used, without asking it anything. */
#include "model/hosted.h"
#include "model/kind.h"
#include "quarantine/broker.h"
#include "quarantine/local.h"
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

/* llama.cpp's name for the vector instructions that a build should use on this machine, or NULL. */
static const char *wanted_instructions(void) {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") ? "AVX2" : NULL;
#elif defined(__aarch64__)
  return "NEON";
#else
  return NULL;
#endif
}

static bt_status check_server(const bt_llama_settings *settings, const char *role, json_t *findings) {
  BT_AUTO_FREE char *name = NULL;
  BT_AUTO_FREE char *features = NULL;
  BT_AUTO_FREE char *sign = NULL;
  const char *wanted = wanted_instructions();
  BT_TRY(bt_format(&name, "%s's llama-server", role));
  BT_TRY(bt_format(&sign, " %s = 1", wanted ? wanted : ""));
  bt_status started = bt_llama_features(settings, &features);
  if (bt_failed(started) || !*features || !wanted)
    return add_finding(findings, name, started, "it starts in the jail",
                       "use build 9222 or later, and list in `files` any libraries that are not beside it");
  if (strstr(features, sign))
    return add_finding(findings, name, BT_OK,
                       "it starts in the jail, and uses this machine's vector instructions", NULL);
  BT_TRY(add_finding(
      findings, name,
      bt_fail(BT_MODEL,
              "it is a scalar build: it does not use this machine's %s, so it writes about ten times slower "
              "than it could",
              wanted),
      "",
      "run `scripts/setup local_model` in Bactrian's source, or name a build for this machine as `server`"));
  json_t *finding = json_array_get(findings, json_array_size(findings) - 1);
  BT_TRY(bt_json_set(finding, "optional", json_true()));
  return bt_json_set(finding, "warning", json_true());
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
  bool located = bt_json_get_flag(json_array_get(findings, json_array_size(findings) - 1), "ok");
  if (located && bt_local_settings(model)) return check_server(bt_local_settings(model), role, findings);
  if (!hosted || strcmp(role, "quarantine") != 0) return BT_OK;
  return add_finding(findings, "reader's jail", try_jail(model), "a jailed worker started and answered",
                     "mend what the sandbox's own checks report");
}
