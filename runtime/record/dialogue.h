/* The records of a run that is one turn of a client's conversation, as on the server's planning endpoints. */
#ifndef BT_RUNTIME_RECORD_DIALOGUE_H
#define BT_RUNTIME_RECORD_DIALOGUE_H

#include "runtime/record/codec.h"

/* What the client offers and asks of a plan. It may change them while the run goes on. Each may be NULL. */
typedef struct {
  bool present;
  const char *instructions;
  const json_t *client_tools;
  const json_t *returns;  /* the type of the result */
  const char *first_call; /* the client's name of the tool that must be called first, or "*" for any */
  const char *digest;     /* by which the server knows the messages that gave the instructions */
} bt_terms;
extern const bt_record_field bt_terms_shape[];

/* What a job keeps of the conversation so far, apart from its text, which is the input `history`. */
typedef struct {
  bool present;
  bool together;         /* the client takes several calls at once */
  bool is_quoted;        /* the latest message is data, so nobody has asked for any effect */
  const json_t *labels;  /* beside the history: the labels that an entry is known to have, or null */
  const json_t *context; /* the labels of all that earlier turns read */
  const json_t
      *turns; /* [{"request"}], with "run", "plan", "name", "returns", "result" and "marks" where known */
} bt_dialogue_record;
extern const bt_record_field bt_dialogue_shape[];

/* What a report keeps for later turns. */
typedef struct {
  bool present;
  const json_t *seen;     /* the label of all that the run read, or was given to read */
  const json_t *results;  /* the label of each tool's result, by the digest of its value */
  const json_t *withheld; /* the digests of the user's and system messages that were taken as data */
} bt_heard_record;
extern const bt_record_field bt_heard_shape[];
#endif
