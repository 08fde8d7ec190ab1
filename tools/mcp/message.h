/* What an MCP server sends: JSON-RPC messages. All of it is untrusted. */
#ifndef BT_TOOLS_MCP_MESSAGE_H
#define BT_TOOLS_MCP_MESSAGE_H

#include "base/json.h"

#define BT_MCP_MAX_ERROR_TEXT 4000 /* bytes of a server's error that are kept */

/* Where the messages that are read go. */
typedef struct {
  void *context;
  /* A reply to one of our requests. `id` is -1 for an error that names no request. */
  void (*reply)(void *context, json_int_t id, const json_t *message);
  /* Our answer to a request from the server, to be sent back. */
  void (*answer)(void *context, const json_t *message);
  void (*tools_changed)(void *context);
} bt_mcp_receiver;

/* Reads a message or a batch. Text before the first brace is skipped, since servers print banners. Fails
 * with BT_USAGE on what is not JSON. */
BT_MUST_CHECK bt_status bt_mcp_receive(bt_span text, const bt_mcp_receiver *receiver);

/* The `result` of a reply. An error reply fails with BT_TOOL; its code is `data.code`, or else its number. */
BT_MUST_CHECK bt_status bt_mcp_reply_result(const json_t *reply, json_t **out);
bool bt_mcp_is_unknown_method(bt_status status); /* of such a failure */
/* Whether it is an error, and not one which says that the outcome is unknown. */
bool bt_mcp_reply_is_refusal(const json_t *reply);
#endif
