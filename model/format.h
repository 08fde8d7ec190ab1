/* What each wire format implements, and what the formats share. All of it is pure. */
#ifndef BT_MODEL_FORMAT_H
#define BT_MODEL_FORMAT_H

#include "model/wire.h"

/* How a request holds its reply to a schema. The prompt also describes the schema, and every answer is
 * validated, so a looser way loses nothing but the provider's help. */
typedef enum { BT_BY_SCHEMA, BT_BY_JSON_MODE, BT_BY_PROMPT } bt_constraint;

typedef struct {
  const char *const *keys; /* all that `write` may put in a body, ending with NULL */
  const char *system_key;  /* where the system prompt is, or NULL if it is a turn */
  const char *turns_key;   /* where the turns are */
  const char *content_key; /* where a turn's text or parts are */
  bool names_model;        /* in the body, and not in the URL */

  bt_status (*write)(const bt_dialect *dialect, const bt_prompt *prompt, json_t *body);
  /* Replaces a body's schema, if it has one, with a looser constraint. It changes only the top level of
   * `body`, whose values may be shared. */
  bt_status (*loosen)(json_t *body, bt_constraint constraint);
  /* Parts of a turn. Each gives NULL when out of memory. */
  json_t *(*text_part)(const json_t *text);
  json_t *(*media_part)(const char *media_type, const json_t *base64);
  /* Marks a text part as the end of what the provider is to keep. NULL where a provider needs no mark. */
  bt_status (*mark_kept)(json_t *part);
  /* Reads a response with status 200 and no "error". */
  bt_status (*read)(const json_t *reply, json_t *reading);
} bt_wire_format;

extern const bt_wire_format bt_messages_format, bt_chat_format, bt_responses_format, bt_gemini_format;
const bt_wire_format *bt_wire_format_of(bt_provider provider);

#define BT_CUT_SHORT "the reply was cut short at the token limit; raise max_tokens, or ask for less"
#define BT_REFUSED "the model refused to answer"
#define BT_UNFINISHED "the model did not finish its reply"

/* Notes the error: `what`, then `quoted` in brackets unless it is empty. */
BT_MUST_CHECK bt_status bt_reading_fail(json_t *reading, bt_cause cause, const char *what, bt_span quoted);
/* Notes the error that a provider reports. `error` is its object or its text, and may be NULL. */
BT_MUST_CHECK bt_status bt_reading_failure(json_t *reading, int code, const json_t *error);
BT_MUST_CHECK bt_status bt_reading_usage(json_t *reading, bt_usage usage);
BT_MUST_CHECK bt_status bt_reading_text(json_t *reading, const bt_buffer *text);
/* Notes the text of `content`, which is a string, or blocks of which those of the type "text" count. */
BT_MUST_CHECK bt_status bt_reading_content(json_t *reading, const json_t *content);

static inline bt_span bt_text_at(const json_t *object, const char *key) {
  return bt_json_span(json_object_get(object, key));
}

static inline bool bt_text_is(const json_t *object, const char *key, const char *text) {
  return bt_span_is(bt_text_at(object, key), text);
}

static inline bool bt_media_is_document(const char *media_type) {
  return strcmp(media_type, "application/pdf") == 0;
}

static inline json_t *bt_data_url(const char *media_type, const json_t *base64) {
  return bt_json_format("data:%s;base64,%s", media_type, json_string_value(base64));
}
#endif
