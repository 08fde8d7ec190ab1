/* A client sends every result as text. This reads the value in it. */
#ifndef BT_RUNTIME_DIALOGUE_RESULT_TEXT_H
#define BT_RUNTIME_DIALOGUE_RESULT_TEXT_H

#include "base/type.h"

/* With no declared `type`, only a record or a list is read, as JSON or as Python writes it; empty text is
 * null, and any other stays as it is. Fails with BT_TOOL where a type is declared and the text is neither. */
BT_MUST_CHECK bt_status bt_result_text_read(const bt_type *type, bt_span text, json_t **out);
#endif
