/* Reads what Python's repr writes for plain data, which is how some frameworks send a tool's result.
 *
 *   {'name': "O'Neil", 'tags': ('a',), 7: None}   is read as   {"name": "O'Neil", "tags": ["a"], "7": null}
 *
 * The only library for this is Python itself. So the text is respelt as JSON, and the JSON reader parses it.
 */
#ifndef BT_BASE_PYTHON_LITERAL_H
#define BT_BASE_PYTHON_LITERAL_H

#include "base/json.h"

/* Takes dicts, lists, tuples, strings, numbers, True, False and None. Anything else, such as an object's
 * repr, fails with BT_USAGE. The limits are those of bt_json_parse. */
BT_MUST_CHECK bt_status bt_python_literal_parse(bt_span text, json_t **out);
#endif
