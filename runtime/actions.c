/* Kept sandboxes, in a pool. A sandbox's owner is its id and its user together. */
#include "runtime/actions.h"

#include "sandbox/isolation/microvm.h"
#include "sandbox/isolation/recipe.h"
#include "sandbox/isolation/strength.h"

#define ID_SIZE 33
/* An action's time where the settings give none, so that no client holds a thread for ever. */
#define DEFAULT_SECONDS 600
#define MAX_SPARES 64

struct bt_actions {
  bt_pool *pool;
  json_t *options, *settings;
  const char **protect, **hide;
  bt_sandbox_context context;
};

static const bt_key option_keys[] = {{"settings", BT_IS_OBJECT},     {"folder", BT_IS_TEXT},
                                     {"hide", BT_IS_TEXTS},          {"protect", BT_IS_TEXTS},
                                     {"idle_seconds", BT_IS_NUMBER}, {"spares", BT_IS_NUMBER},
                                     {"most", BT_IS_NUMBER},         {0}};

static bt_status read_count(const json_t *options, const char *key, double most, double *out) {
  *out = json_number_value(json_object_get(options, key));
  return *out >= 0 && *out <= most ? BT_OK : bt_fail(BT_CONFIG, "%s must be from 0 to %.0f", key, most);
}

static bt_status read_settings(bt_actions *self) {
  BT_TRY(bt_isolation_raise(json_object_get(self->options, "settings"), NULL, &self->settings));
  BT_TRY(bt_recipe_paths(json_object_get(self->options, "protect"), &self->protect));
  BT_TRY(bt_recipe_paths(json_object_get(self->options, "hide"), &self->hide));
  self->context = (bt_sandbox_context){.folder = bt_json_get_text(self->options, "folder"),
                                       .protect_paths = self->protect,
                                       .hide_paths = self->hide};
  bt_sandbox *checked;
  BT_TRY(bt_sandbox_new(self->settings, &self->context, &checked));
  bool has_time = checked->limits.milliseconds;
  bt_sandbox_free(checked);
  if (has_time) return BT_OK;
  if (!json_is_object(json_object_get(self->settings, "limits")))
    BT_TRY(bt_json_set(self->settings, "limits", json_object()));
  return bt_json_set(json_object_get(self->settings, "limits"), "seconds", json_integer(DEFAULT_SECONDS));
}

static bt_status set_up(bt_actions *self, const json_t *options) {
  BT_TRY(bt_json_made(options ? json_deep_copy(options) : json_object(), &self->options));
  BT_TRY(bt_json_check_keys(self->options, option_keys, BT_CONFIG));
  BT_TRY(read_settings(self));
  double idle, spares, most;
  BT_TRY(read_count(options, "idle_seconds", 1e9, &idle));
  BT_TRY(read_count(options, "spares", MAX_SPARES, &spares));
  BT_TRY(read_count(options, "most", 1e6, &most));
  bool none = json_is_number(json_object_get(options, "spares")) && spares < 1;
  BT_TRY(bt_pool_new((bt_pool_options){(int64_t)(idle * 1000), (size_t)most, none ? -1 : (int)spares},
                     &self->pool));
  return spares >= 1
             ? bt_pool_warm(self->pool, &(bt_claim){.settings = self->settings, .context = &self->context})
             : BT_OK;
}

bt_status bt_actions_new(const json_t *options, bt_actions **out) {
  if (!(*out = calloc(1, sizeof **out))) return bt_out_of_memory();
  bt_status status = set_up(*out, options);
  if (bt_failed(status)) bt_actions_free(bt_steal(out));
  return status;
}

void bt_actions_free(bt_actions *actions) {
  if (!actions) return;
  bt_pool_free(actions->pool);
  free(actions->protect);
  free(actions->hide);
  json_decref(actions->settings);
  json_decref(actions->options);
  free(actions);
}

static bt_status owner_of(const char *user, const char *id, char **out) {
  return bt_format(out, "%zu %s %s", strlen(id), id, user ? user : "");
}

bt_status bt_actions_create(bt_actions *actions, const char *user, const json_t *request, json_t **out) {
  static const bt_key keys[] = {{"isolation", BT_IS_TEXT}, {0}};
  *out = NULL;
  if (request && !json_is_object(request)) return bt_fail(BT_USAGE, "the request must be an object");
  if (request) BT_TRY(bt_json_check_keys(request, keys, BT_USAGE));
  const char *kind = json_string_value(json_object_get(request, "isolation"));
  if (kind) BT_TRY(bt_as_kind(bt_isolation_check_name(kind), BT_USAGE));
  char id[ID_SIZE];
  BT_AUTO_FREE char *owner = NULL;
  json_auto_t *made = NULL;
  BT_TRY(bt_random_hex(id, sizeof id));
  BT_TRY(owner_of(user, id, &owner));
  bt_claim claim = {
      .owner = owner, .settings = actions->settings, .context = &actions->context, .at_least = kind};
  BT_TRY(bt_pool_act(actions->pool, &claim, NULL, (bt_deadline){0}, &made));
  BT_TRY(bt_json_set(made, "id", json_string(id)));
  *out = bt_steal(&made);
  return BT_OK;
}

bt_status bt_actions_act(bt_actions *actions, const char *user, const char *id, const json_t *action,
                         json_t **out) {
  *out = NULL;
  BT_AUTO_FREE char *owner = NULL;
  BT_TRY(owner_of(user, id, &owner));
  bt_claim claim = {.owner = owner, .existing = true};
  return bt_pool_act(actions->pool, &claim, action ? action : json_null(), (bt_deadline){0}, out);
}

bt_status bt_actions_destroy(bt_actions *actions, const char *user, const char *id) {
  BT_AUTO_FREE char *owner = NULL;
  BT_TRY(owner_of(user, id, &owner));
  if (bt_pool_release(actions->pool, owner)) return BT_OK;
  return bt_fail(BT_MISSING, "there is no such sandbox, or it has ended");
}

bt_status bt_actions_build_image(const json_t *options, json_t **out) {
  *out = NULL;
  BT_AUTO_FREE char *here = getcwd(NULL, 0);
  BT_AUTO_FREE char *folder = NULL;
  BT_AUTO_FREE char *kernel = NULL;
  json_auto_t *manifest = NULL;
  if (!here) return bt_fail_errno(BT_USAGE, "there is no current folder");
  BT_TRY(bt_image_folder(here, bt_json_get_text(options, "folder"), &folder));
  for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/'; end--) folder[end - 1] = 0;
  if (bt_json_get_text(options, "kernel"))
    BT_TRY(bt_path_resolve(here, bt_json_get_text(options, "kernel"), &kernel));
  BT_TRY(bt_image_build(folder, kernel, &manifest));
  return bt_json_made(json_pack("{s:o,s:O,s:O}", "folder", bt_json_string(bt_span_of(folder)), "kernel",
                                json_object_get(manifest, "kernel"), "accelerator",
                                json_object_get(manifest, "accelerator")),
                      out);
}
