/* Operations that help a person set up MCP servers: signing in, accepting tools, importing and typing. */
#include "runtime/operations.h"
#include "tools/mcp/import.h"
#include "tools/mcp/learn.h"
#include "tools/mcp/lock.h"
#include "tools/mcp/mcp.h"

static bt_status give_text(const bt_buffer *text, json_t **out) {
  return bt_json_made(json_pack("{s:o}", "text", bt_json_string(bt_buffer_span(text))), out);
}

static const char *user_of(const bt_engine *engine, const json_t *arguments) {
  const char *user = bt_json_get_text(arguments, "user");
  return user ? user : engine->config.user;
}

static bt_status find_account(const bt_engine *engine, const json_t *arguments, bt_oauth_account *out) {
  return bt_mcp_account(&engine->config.registry, bt_json_get_text(arguments, "server"),
                        user_of(engine, arguments), out);
}

bt_status bt_begin_login(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_oauth_account account;
  BT_TRY(find_account(engine, arguments, &account));
  return bt_oauth_login_begin(&account, bt_json_get_text(arguments, "redirect_uri"), out);
}

bt_status bt_finish_login(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_oauth_account account;
  BT_TRY(find_account(engine, arguments, &account));
  BT_TRY(bt_oauth_login_finish(&account, json_object_get(arguments, "pending"),
                               json_object_get(arguments, "answer")));
  return bt_json_made(json_object(), out);
}

bt_status bt_end_login(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_oauth_account account;
  BT_TRY(find_account(engine, arguments, &account));
  return bt_oauth_logout(&account, out);
}

bt_status bt_review_servers(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_mcp_review_options options = {.user = user_of(engine, arguments),
                                   .glance = bt_json_get_flag(arguments, "glance"),
                                   .update = bt_json_get_flag(arguments, "update")};
  return bt_mcp_review(&engine->config.registry, &options, out);
}

/* The pins are those of a review, so what is accepted is what was shown. */
bt_status bt_accept_servers(bt_engine *engine, const json_t *arguments, json_t **out) {
  if (!engine->config.lock_path)
    return bt_fail(BT_USAGE, "a configuration that is not a file has no lock file");
  BT_TRY(bt_mcp_lock_write(engine->config.lock_path, json_object_get(arguments, "pins")));
  return bt_json_made(json_pack("{s:o}", "lock", bt_json_string(bt_span_of(engine->config.lock_path))), out);
}

bt_status bt_import_servers(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  (void)engine;
  BT_TRY(bt_mcp_import(bt_json_span(json_object_get(arguments, "text")), json_object_get(arguments, "tools"),
                       &text));
  return give_text(&text, out);
}

bt_status bt_learn_type(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  const bt_tool *tool = bt_registry_find(&engine->config.registry, bt_json_get_text(arguments, "tool"));
  BT_TRY(bt_mcp_learn(json_object_get(arguments, "samples"), tool && bt_mcp_is_tool(tool), &text));
  return give_text(&text, out);
}
