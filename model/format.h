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

  /* Asks for the response as server-sent events. NULL where the URL does that. */
  bt_status (*ask_for_stream)(json_t *body);
  /* Adds what one event says to `reply`, which starts empty and ends as `read` takes it, less its text. The
   * event's part of the text goes to `text`. */
  bt_status (*fold)(const json_t *event, json_t *reply, bt_buffer *text);
  /* Optional: puts the whole text in that reply. */
  bt_status (*finish_fold)(json_t *reply, json_t *text);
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

/* For streams. The first is the `ask_for_stream` of most formats. The second copies a field unless it is
 * null. */
BT_MUST_CHECK bt_status bt_stream_ask(json_t *body);
BT_MUST_CHECK bt_status bt_stream_keep(json_t *into, const json_t *from, const char *key);

static inline void bt_add_text_at(bt_buffer *out, const json_t *object, const char *key) {
  bt_span text = bt_json_span_at(object, key);
  bt_buffer_add(out, text.bytes, text.length);
}

static inline bool bt_text_is(const json_t *object, const char *key, const char *text) {
  return bt_span_is(bt_json_span_at(object, key), text);
}

static inline bool bt_media_is_document(const char *media_type) {
  return strcmp(media_type, "application/pdf") == 0;
}

static inline json_t *bt_data_url(const char *media_type, const json_t *base64) {
  return bt_json_format("data:%s;base64,%s", media_type, json_string_value(base64));
}
#endif
