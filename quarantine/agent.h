/* An agent's conversation with the reader. Each step is one question that holds all of it, so no state is
 * kept in the jail. */
#ifndef BT_QUARANTINE_AGENT_H
#define BT_QUARANTINE_AGENT_H

#include "quarantine/quarantine.h"

typedef struct {
  /* It opens the prompt, and is the agent's own, so that no cache is shared with another agent. */
  const char *nonce;
  bt_span task;
  const char *signatures, *grants; /* as text */
  const json_t *tools, *hidden;    /* lists of names */
  const bt_type *const *params;    /* of each of the tools */
  const json_t *data;              /* or NULL */
  const bt_type *returns;
  int steps;
} bt_agent_brief;

/* Starts as {0}. */
typedef struct {
  json_t *system, *schema;
  json_t *data;  /* a string, which goes before the task; or NULL */
  json_t *turns; /* strings: the task, and then each answer and what came of it */
  json_t *media; /* the attachments that they refer to */
  bool can_see;
  size_t room; /* bytes that the turns may take up in a question */
} bt_agent_talk;
void bt_agent_talk_clear(bt_agent_talk *talk);

/* `quarantine` may be NULL, for a talk that is only replayed. */
BT_MUST_CHECK bt_status bt_agent_talk_begin(const bt_quarantine *quarantine, const bt_agent_brief *brief,
                                            bt_agent_talk *talk);
/* Adds a step. `outcomes` is a list of {"tool", "result" or "error"}, or a string about the whole answer. A
 * long result loses its middle. */
BT_MUST_CHECK bt_status bt_agent_talk_add(bt_agent_talk *talk, const json_t *answer, const json_t *outcomes,
                                          int steps_left);
/* The agent's next answer, which may be any JSON. The question's instruction and data are not used. */
BT_MUST_CHECK bt_status bt_quarantine_agent_step(bt_quarantine *quarantine, const bt_question *question,
                                                 bt_agent_talk *talk, json_t **out);
#endif
