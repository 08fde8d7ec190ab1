#include "runtime/guard/toolbox.h"
#include "base/list.h"
#include "runtime/guard/tools.h"

void bt_toolbox_clear(bt_toolbox *box) {
  for (size_t i = 0; i < box->count; i++) bt_tool_free(box->tools[i]);
  free(box->tools);
  json_decref(box->definitions);
}

const bt_tool *bt_toolbox_find(const bt_toolbox *box, const char *name) {
  for (size_t i = 0; i < box->count; i++)
    if (strcmp(box->tools[i]->contract.name, name) == 0) return box->tools[i];
  return NULL;
}

static bt_status add_defined(const bt_session *session, const json_t *definition, bt_toolbox *box) {
  const char *name = bt_json_get_text(definition, "name");
  const json_t *allowed = json_object_get(session->arguments, "only");
  if (bt_toolbox_find(box, name) || (box->count && json_is_array(allowed) && !bt_names_match(allowed, name)))
    return BT_OK;
  BT_AUTO(bt_tool_free_at) bt_tool *tool = NULL;
  BT_TRY(bt_guarded_tool_new(&session->pass.engine->config, definition, BT_TOOL_FOR_RESULTS, &tool));
  BT_TRY(BT_MAKE_ROOM(box->tools, box->count));
  box->tools[box->count++] = bt_steal(&tool);
  return bt_json_append(box->definitions, bt_json_share(definition));
}

/* A tool that cannot be read gets no grant, and a call of it says why. */
static bt_status add_offered(const bt_session *session, const json_t *given, bt_toolbox *box) {
  json_auto_t *definition = NULL;
  bt_status status = bt_guarded_tool_define(&session->pass.engine->config, given, NULL, &definition);
  if (!bt_failed(status)) status = add_defined(session, definition, box);
  if (bt_failed(status) && status.error->kind == BT_LIMIT) return status;
  bt_status_free(status);
  return BT_OK;
}

bt_status bt_toolbox_open(const bt_session *session, const json_t *called, bt_toolbox *out) {
  const json_t *offered = json_object_get(session->arguments, "tools");
  const bt_registry *registry = &session->pass.engine->config.registry;
  if (json_array_size(offered) > BT_MAX_TOOLS)
    return bt_fail(BT_USAGE, "there are more than %d tools", BT_MAX_TOOLS);
  BT_TRY(bt_json_made(json_array(), &out->definitions));
  BT_TRY(add_defined(session, called, out));
  for (bt_walk given = {.of = offered}; bt_walk_next(&given);) BT_TRY(add_offered(session, given.value, out));
  for (size_t i = 0; !json_is_array(offered) && i < registry->count; i++) {
    json_auto_t *given = json_pack("{s:s}", "name", registry->tools[i]->contract.name);
    if (!registry->tools[i]->internal) BT_TRY(add_offered(session, given, out));
  }
  return BT_OK;
}
