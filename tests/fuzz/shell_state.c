/* Whatever a command passes off as its state, only plain names reach the next command's script. */
#include "tools/builtin/shell_state.h"
#include "base/text.h"

static void check_names(const json_t *variables) {
  for (bt_walk variable = {.of = variables}; bt_walk_next(&variable);) {
    BT_AUTO_FREE char *word = NULL; /* a prefix, since a shell's variable may be a keyword of Lua's */
    if (!bt_succeeded(bt_format(&word, "_%s", variable.key.bytes)) || !bt_is_identifier(bt_span_of(word)))
      abort();
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer own = {0};
  json_auto_t *state = NULL, *argv = NULL;
  bt_span errors = {size ? (const char *)data : "", size};
  if (!bt_succeeded(bt_shell_read_state(errors, "/home", "MARK", &own, &state))) abort();
  check_names(json_object_get(state, "exported"));
  check_names(json_object_get(state, "local"));
  if (!bt_succeeded(bt_shell_argv("true", "/home", state, "MARK", &argv))) abort();
  return 0;
}
