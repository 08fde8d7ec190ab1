#include "sandbox/isolation/recipe.h"

#include "sandbox/isolation/strength.h"

static bt_status set_paths(json_t *recipe, const char *key, const char *const *paths) {
  BT_TRY(bt_json_set(recipe, key, json_array()));
  for (; paths && *paths; paths++)
    BT_TRY(bt_json_append(json_object_get(recipe, key), json_string_nocheck(*paths)));
  return BT_OK;
}

bt_status bt_recipe_of(const bt_claim *claim, json_t **out) {
  bt_sandbox_context context = claim->context ? *claim->context : (bt_sandbox_context){0};
  json_auto_t *settings = NULL, *recipe = NULL;
  BT_AUTO_FREE char *here = context.folder ? NULL : getcwd(NULL, 0);
  if (!context.folder && !here) return bt_fail_errno(BT_TOOL, "there is no current folder");
  BT_TRY(bt_isolation_raise(claim->settings, claim->at_least, &settings));
  BT_TRY(bt_json_made(json_pack("{s:O,s:o}", "settings", settings, "folder",
                                json_string_nocheck(here ? here : context.folder)),
                      &recipe));
  BT_TRY(set_paths(recipe, "protect", context.protect_paths));
  BT_TRY(set_paths(recipe, "hide", context.hide_paths));
  *out = bt_steal(&recipe);
  return BT_OK;
}

bt_status bt_recipe_paths(const json_t *list, const char ***out) {
  if (!(*out = calloc(json_array_size(list) + 1, sizeof **out))) return bt_out_of_memory();
  for (bt_walk each = {.list = list}; bt_walk_next(&each);)
    (*out)[each.index] = json_string_value(each.value);
  return BT_OK;
}

bt_status bt_recipe_start(const json_t *recipe, bool spare, bt_kept **out) {
  BT_AUTO_FREE const char **protect = NULL;
  BT_AUTO_FREE const char **hide = NULL;
  BT_TRY(bt_recipe_paths(json_object_get(recipe, "protect"), &protect));
  BT_TRY(bt_recipe_paths(json_object_get(recipe, "hide"), &hide));
  bt_sandbox_context context = {
      .folder = bt_json_get_text(recipe, "folder"), .protect_paths = protect, .hide_paths = hide};
  const json_t *settings = json_object_get(recipe, "settings");
  return spare ? bt_kept_new_spare(settings, &context, out) : bt_kept_new(settings, &context, NULL, out);
}
