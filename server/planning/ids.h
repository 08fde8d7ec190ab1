/* The ids that we hand out. Each names its run, so any replica can take a conversation's next turn.
 *
 *   call_RUN_DIGEST                  a call; the digest is of its key
 *   msg_RUN_KIND, resp_RUN_KIND      a message and a response of the Responses API
 *
 * A client can forge one. That gains nothing, since a run is looked up as the caller's own. */
#ifndef SERVER_PLANNING_IDS_H
#define SERVER_PLANNING_IDS_H

#include "base/json.h"

/* A reply that says that a run is unfinished starts so, followed by the run's id. */
#define NOTICE_START "Bactrian is waiting on run "
#define ID_MAX_RUN 64
#define ID_DIGITS 12
#define ID_SIZE (ID_MAX_RUN + ID_DIGITS + 16)

typedef enum { REPLY_UNKNOWN, REPLY_CALLS, REPLY_NOTICE, REPLY_ANSWER } reply_kind;

/* One reply of ours. It is all zero for anything else. */
typedef struct {
  char run[ID_MAX_RUN + 1];
  reply_kind kind;
  char digest[ID_DIGITS + 1]; /* of a notice's text, or of the first call's key */
} reply_id;

reply_id reply_id_new(const char *run, reply_kind kind, bt_span content);
reply_id reply_id_of_call(const char *id);
reply_id reply_id_of_notice(bt_span text);
/* `prefix` is such as "msg_". */
reply_id reply_id_read(const char *id, const char *prefix);
void reply_id_write(const reply_id *reply, const char *prefix, char out[ID_SIZE]);

/* The id of a report's pending call, or of a read that goes with it. Such a read may be handed out again with
 * another, and then has another id. */
void call_id_write(const json_t *report, const json_t *call, char out[ID_SIZE]);
/* The id of the call that gives a run's final answer. */
void answer_call_id_write(const char *run, char out[ID_SIZE]);
/* Whether the text has the id of a call in it, as a transcript does. */
bool has_call_id(bt_span text);
#endif
