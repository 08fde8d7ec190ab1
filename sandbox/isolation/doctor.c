/* Tries each kind for real. */
#include "sandbox/isolation/isolation.h"

#include "sandbox/isolation/kept.h"
#include "sandbox/isolation/microvm.h"

#define TRIAL_MS 60000
/* A module that exports a memory, and a `_start` that does nothing. */
#define EMPTY_MODULE "AGFzbQEAAAABBAFgAAADAgEABQMBAAEHEwIGbWVtb3J5AgAGX3N0YXJ0AAAKBAECAAs="
#define MODULE_PATH BT_SANDBOX_TMPDIR "/empty.wasm"

/* Takes `action`. */
static bt_status try_action(bt_kept *kept, json_t *action) {
  json_auto_t *owned = NULL, *observation = NULL;
  BT_TRY(bt_json_made(action, &owned));
  BT_TRY(bt_kept_act(kept, owned, bt_deadline_within((bt_deadline){0}, TRIAL_MS), &observation));
  if (json_integer_value(json_object_get(observation, "code")) == 0) return BT_OK;
  return bt_fail(BT_TOOL, "a trial command failed: %s",
                 bt_json_span(json_object_get(observation, "stderr")).bytes);
}

static bt_status try_kind(const char *kind) {
  json_auto_t *settings = NULL;
  BT_TRY(bt_json_made(json_pack("{s:s}", "isolation", kind), &settings));
  bt_kept *kept;
  BT_TRY(bt_kept_new(settings, &(bt_sandbox_context){.folder = "/"}, NULL, &kept));
  bool wasm = strcmp(kind, "wasm") == 0;
  bt_status status = BT_OK;
  if (wasm)
    status = try_action(kept, json_pack("{s:s,s:s,s:s,s:s}", "action", "write", "path", MODULE_PATH,
                                        "content", EMPTY_MODULE, "encoding", "base64"));
  if (!bt_failed(status))
    status = try_action(kept, json_pack("{s:s,s:[s]}", "action", "run", "argv", wasm ? MODULE_PATH : "true"));
  bt_kept_free(kept);
  return status;
}

static const char *caveat(const char *kind) {
  BT_AUTO_FREE char *image = NULL;
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_BUFFER bt_buffer manifest = {0};
  bool emulated = strcmp(kind, "microvm") == 0 && bt_succeeded(bt_image_folder("/", NULL, &image)) &&
                  bt_succeeded(bt_format(&path, "%s/image.json", image)) &&
                  bt_succeeded(bt_file_read(path, &manifest)) &&
                  !strstr(bt_buffer_string(&manifest), "\"kvm\"");
  return emulated ? ", under emulation: its image was built without a working KVM" : "";
}

/* A missing part is reported as "what: how to get it". */
static json_t *failed_row(const char *kind, const bt_error *error) {
  const char *remedy = error->kind == BT_CONFIG ? strstr(error->message, ": ") : NULL;
  bt_span detail = {error->message, remedy ? (size_t)(remedy - error->message) : strlen(error->message)};
  return json_pack(
      "{s:s,s:b,s:o,s:o,s:b}", "name", kind, "ok", false, "detail", bt_json_string(detail), "remedy",
      bt_json_string(bt_span_of(
          remedy ? remedy + 2
                 : "mend any layer that fails above; docs/isolation.md says what this kind needs")),
      "optional", true);
}

bt_status bt_isolation_doctor(json_t *checks) {
  static const char *const kinds[] = {"container", "gvisor", "microvm", "wasm"};
  for (size_t i = 0; i < BT_COUNT(kinds); i++) {
    int64_t start = bt_monotonic_ms();
    bt_status status = try_kind(kinds[i]);
    long long took = bt_monotonic_ms() - start;
    json_t *row = bt_failed(status)
                      ? failed_row(kinds[i], status.error)
                      : json_pack("{s:s,s:b,s:o,s:n,s:b}", "name", kinds[i], "ok", true, "detail",
                                  bt_json_format("ran a command in %lld ms%s", took, caveat(kinds[i])),
                                  "remedy", "optional", true);
    bt_status_free(status);
    BT_TRY(bt_json_append(checks, row));
  }
  return BT_OK;
}
