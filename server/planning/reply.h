/* One neutral form of a planning endpoint's reply, made from a run's report. */
#ifndef SERVER_PLANNING_REPLY_H
#define SERVER_PLANNING_REPLY_H

#include "server/planning/conversation.h"

typedef struct {
  reply_id id;
  json_t *calls;   /* [{"id", "name", "args"}]. Where there are none, there is text */
  json_t *text;    /* a string, or NULL */
  bool is_refusal; /* the client wants a typed answer, and the text says why there is none */
  json_int_t input_tokens, output_tokens;
  json_t *about; /* {"run", "status", "approval"}, for the field `bactrian` */
} reply;
void reply_clear(reply *made);

/* Clear `out` whether or not this succeeds. */
BT_MUST_CHECK bt_status reply_make(const service *server, const conversation *talk, const json_t *report,
                                   reply *out);
/* What a person is told of a run that hands out no call: its result, its failure or a notice. */
BT_MUST_CHECK bt_status reply_text(const service *server, const json_t *report, json_t **out);
#endif
