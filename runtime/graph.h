/* A run's data flow, as a picture. */
#ifndef BT_RUNTIME_GRAPH_H
#define BT_RUNTIME_GRAPH_H

#include "base/json.h"

/* Appends SVG with a box for each place in the plan that called a tool or the reader, and an arrow wherever
 * one had a say in another. It holds names from the plan and the configuration, and no data. */
BT_MUST_CHECK bt_status bt_graph_write(const json_t *events, bt_buffer *out);
#endif
