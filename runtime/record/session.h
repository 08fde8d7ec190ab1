/* The records of a guarded agent's session. docs/events.md describes each. */
#ifndef BT_RUNTIME_RECORD_SESSION_H
#define BT_RUNTIME_RECORD_SESSION_H

#include "runtime/record/call.h"

/* The prefixes of the facts that are read outside runtime/guard/. */
#define BT_FACT_CALL "call:"     /* a bt_session_call */
#define BT_FACT_SOURCE "source:" /* a bt_session_source */
#define BT_SESSION_SOURCES 64    /* the latest of them are kept */
#define BT_UNSEEN_SOURCE "history"
#define BT_ATTACHMENT_SOURCE "attachment"

typedef struct {
  int64_t format;
  const json_t *context;
  int64_t calls, sources;
  const json_t *task;     /* the user's latest message that is surely theirs, for an approver; or NULL */
  const json_t *requests; /* each a bt_session_request */
  const json_t *grants;   /* each a bt_session_grant. The configuration's are not among them */
  const json_t *uses;     /* how many are spent, by a grant's key */
  const json_t *held;     /* each a bt_held_call */
  const json_t *awaited; /* for each call whose result has not come, by its number, the worst label of that */
} bt_session_record;
extern const bt_record_field bt_session_shape[];

/* A message of the user's, for the planner to write grants from. */
typedef struct {
  const json_t *text;
  bool doubted; /* it came after an outsider had a say, and may quote them */
  bool planned;
} bt_session_request;
extern const bt_record_field bt_session_request_shape[];

typedef struct {
  const char *key, *tool;
  const json_t *terms;
  bool doubted;          /* it was written from such a message, so it is wide */
  bool proposed;         /* a person has been asked about it */
  const json_t *sources; /* those that its approval listed; or NULL */
} bt_session_grant;
extern const bt_record_field bt_session_grant_shape[];

/* A call that has been put to a person, and that the agent has not been given. */
typedef struct {
  int64_t number;
  const char *id, *digest, *run;
  const char *grant;      /* the key of the one whose use it has reserved; or NULL */
  const json_t *proposes; /* the keys of the wide grants that are put to the person first */
  const json_t *written;  /* {"tool", "args"}, as the agent wrote it */
  const json_t *refusal;  /* why, once it is refused; or NULL */
} bt_held_call;
extern const bt_record_field bt_held_call_shape[];

/* A call, for the rules that judge later ones and for labelling its result. */
typedef struct {
  const char *tool;
  const json_t *args, *labels;
  bt_answer_kind verdict;
  bool ran, ok, answered;
  const json_t *definition; /* of its tool, without description or parameters */
} bt_session_call;
extern const bt_record_field bt_session_call_shape[];

/* An untrusted result, for the evidence that an approver is shown. */
typedef struct {
  const char *tool;
  const json_t *args;
  const json_t *value; /* NULL if it was too large to keep */
} bt_session_source;
extern const bt_record_field bt_session_source_shape[];

/* The job of a run that judges one call of a session. Its tools are the job's client tools. */
typedef struct {
  const char *session;
  int64_t number;
  const char *tool;
  const json_t *args, *context;
  const json_t *recognised; /* as keys, the strings in `args` that are */
  const json_t *grants;     /* each a bt_session_grant that has a use left */
} bt_guarded_call;
extern const bt_record_field bt_guarded_call_shape[];

/* As bt_record_decode, for these records, whose labels are never folded. */
BT_MUST_CHECK bt_status bt_session_decode(const bt_record_field *shape, const json_t *json, void *record);
#endif
