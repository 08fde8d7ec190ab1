#include "sandbox/isolation/strength.h"

static const struct {
  const char *name;
  int strength;
} kinds[] = {
    {"landlock", 0}, {"namespaces", 0}, {"native", 1},  {"container", 2},
    {"gvisor", 3},   {"wasm", 3},       {"microvm", 4},
};

static int index_of(const char *kind) {
  for (size_t i = 0; kind && i < BT_COUNT(kinds); i++)
    if (strcmp(kinds[i].name, kind) == 0) return (int)i;
  return -1;
}

int bt_isolation_strength(const char *kind) {
  int index = index_of(kind);
  return index < 0 ? -1 : kinds[index].strength;
}

const char *bt_isolation_name(const char *kind) {
  int index = index_of(kind);
  return index < 0 ? NULL : kinds[index].name;
}

bt_status bt_isolation_check_name(const char *kind) {
  if (index_of(kind) >= 0) return BT_OK;
  return bt_fail(BT_CONFIG, "'%s' is not a kind of isolation; use native, container, gvisor, microvm or wasm",
                 kind ? kind : "");
}

bt_status bt_isolation_raise(const json_t *settings, const char *at_least, json_t **out) {
  *out = NULL;
  bool empty = !settings || json_is_null(settings) || (json_is_array(settings) && !json_array_size(settings));
  if (!empty && !json_is_object(settings)) return bt_fail(BT_CONFIG, "sandbox settings must be an object");
  json_auto_t *raised = NULL;
  BT_TRY(bt_json_made(empty ? json_object() : json_deep_copy(settings), &raised));

  json_t *isolation = json_object_get(raised, "isolation");
  const char *kind =
      json_is_string(isolation) ? json_string_value(isolation) : bt_json_get_text(isolation, "kind");
  if (!kind) kind = "native";
  BT_TRY(bt_isolation_check_name(kind));
  if (at_least) BT_TRY(bt_isolation_check_name(at_least));

  if (bt_isolation_strength(kind) < bt_isolation_strength(at_least)) {
    if (strcmp(kind, "wasm") == 0)
      return bt_fail(BT_CONFIG, "%s isolation is demanded, but a WebAssembly module runs only on wasm",
                     at_least);
    if (json_is_object(isolation)) {
      /* A runtime belongs to one kind. Any other key is kept, to be honoured or refused. */
      json_object_del(isolation, "runtime");
      BT_TRY(bt_json_set(isolation, "kind", json_string(at_least)));
    } else {
      BT_TRY(bt_json_set(raised, "isolation", json_string(at_least)));
    }
  }
  *out = bt_steal(&raised);
  return BT_OK;
}
