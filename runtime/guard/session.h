/* The session of an agent that runs its own loop: what it has been shown, and what it has been granted.
 *
 * Invariant: its context only rises. A change is stored whole or not at all, and is made again if another
 * process has changed the session meanwhile. */
#ifndef BT_RUNTIME_GUARD_SESSION_H
#define BT_RUNTIME_GUARD_SESSION_H

#include "runtime/pass/pass.h"
#include "runtime/record/session.h"

#define BT_MAX_SESSION_NAME 256
#define BT_FACT_NAME_SIZE 48

typedef struct {
  const json_t *arguments; /* the caller's */
  const char *token, *name;
  char key[BT_DIGEST_SIZE]; /* of the token, the user and the name */
  bt_journal *journal;
  bt_job job;
  bt_pass pass; /* only for its labels, and to call the configuration's functions */

  /* As it was last read, with what has been changed since. */
  int64_t revision;
  json_t *stored;
  bt_label context;
  int64_t calls, sources;
  json_t *task;
  json_t *requests, *grants, *uses, *held, *awaited; /* as in bt_session_record */
  json_t *facts, *links;                             /* those still to be stored */
} bt_session;

/* `arguments` has "session" and may have "token", "user" and "joined". With the last, a session that is not
 * known has a past that the guard did not see. Clear `out` either way. */
BT_MUST_CHECK bt_status bt_session_open(bt_engine *engine, const json_t *arguments, bt_session *out);
void bt_session_clear(bt_session *session);

BT_MUST_CHECK bt_status bt_session_read(bt_session *session);
/* Reads the session, calls `change`, and stores what that did. `change` may be called several times. */
typedef bt_status bt_session_changer(bt_session *session, void *context);
BT_MUST_CHECK bt_status bt_session_change(bt_session *session, bt_session_changer *change, void *context);

void bt_session_raise(bt_session *session, bt_label label);
/* Raises the context by something that is untrusted and for the user alone. */
void bt_session_distrust(bt_session *session, const char *source);
/* Raises it by the worst that the results still awaited can be, since a summary of them may be all that
 * comes. */
void bt_session_assume_results(bt_session *session);
bool bt_session_is_untrusted(const bt_session *session);

typedef struct {
  char text[BT_FACT_NAME_SIZE];
} bt_fact_name;
bt_fact_name bt_fact_about(const char *prefix, bt_span subject);
bt_fact_name bt_fact_numbered(const char *prefix, int64_t number);

/* Leaves *out NULL if there is none. */
BT_MUST_CHECK bt_status bt_session_fact(bt_session *session, bt_fact_name name, json_t **out);
BT_MUST_CHECK bt_status bt_session_knows(bt_session *session, bt_fact_name name, bool *out);
/* Stores a fact that says nothing but its name. */
BT_MUST_CHECK bt_status bt_session_note(bt_session *session, bt_fact_name name);
BT_MUST_CHECK bt_status bt_session_set_fact(bt_session *session, bt_fact_name name,
                                            const bt_record_field *shape, const void *record);
/* `out` borrows from *held. Fails with BT_STATE if there is no such call. */
BT_MUST_CHECK bt_status bt_session_call_numbered(bt_session *session, int64_t number, json_t **held,
                                                 bt_session_call *out);
/* Puts the record at `index` in one of the session's lists, which may be just past its end. */
BT_MUST_CHECK bt_status bt_session_put(json_t *list, size_t index, const bt_record_field *shape,
                                       const void *record);
#endif
