/* What a plan gets from the result of tools/call.
 *
 * Invariant: nothing that the server said is lost in silence. What the value has no room for is named in a
 * warning. */
#ifndef BT_TOOLS_MCP_RESULT_H
#define BT_TOOLS_MCP_RESULT_H

#include "base/system.h"
#include "taint/contract.h"

/* Fails with BT_TOOL if the result is marked isError, or its text starts with one of `failures`, which may be
 * NULL. The failure has the first of `codes`, a list that may be NULL, which the result gives as its code.
 * `deadline` is for reading the documents among its blocks. */
BT_MUST_CHECK bt_status bt_mcp_result_check(const json_t *result, const json_t *failures, const json_t *codes,
                                            bt_deadline deadline);

/* Where a tool's `returns` comes from. */
typedef enum {
  BT_MCP_AS_PUBLISHED, /* the server's outputSchema, or nowhere */
  BT_MCP_AS_TYPED,     /* the configuration gives a type */
  BT_MCP_AS_CONTENT,   /* the configuration says "content" */
} bt_mcp_form;

typedef struct {
  const bt_contract *contract;
  bt_mcp_form form;
  bt_deadline deadline;
  json_t **warnings; /* a list, made when first needed */
} bt_mcp_reading;

BT_MUST_CHECK bt_status bt_mcp_result_value(const json_t *result, const bt_mcp_reading *reading,
                                            json_t **out);
/* The type that `returns = "content"` stands for, in the notation of base/type.h. */
json_t *bt_mcp_content_type(void);
#endif
