/* The content blocks of a tool's result or a resource, as text and media. All of it is untrusted. */
#ifndef BT_TOOLS_MCP_BLOCKS_H
#define BT_TOOLS_MCP_BLOCKS_H

#include "base/json.h"
#include "base/system.h"

/* Start from {0}. */
typedef struct {
  /* A string for each block. One that is not text has a line such as [image: image/png, ...] */
  json_t *texts;
  json_t *media; /* a media value (base/media.h) for each block that is one */
} bt_mcp_blocks;

/* A document in a blob gives its text. Sentences for a person are added to *warnings, made if it is NULL. */
BT_MUST_CHECK bt_status bt_mcp_blocks_read(const json_t *content, bt_deadline deadline, json_t **warnings,
                                           bt_mcp_blocks *out);
void bt_mcp_blocks_free(bt_mcp_blocks *blocks);

/* The strings of `texts` as one, with a line feed between them. */
BT_MUST_CHECK bt_status bt_mcp_join(const json_t *texts, json_t **out);
/* As bt_content_add_warning, for a string that it takes. */
BT_MUST_CHECK bt_status bt_mcp_warn(json_t **warnings, json_t *sentence);
#endif
