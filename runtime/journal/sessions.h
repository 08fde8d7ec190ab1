/* Where the journal keeps the sessions of guarded agents.
 *
 * A session is one small record, its head, and any number of facts that are looked up by name. It has no
 * lease: a writer says which revision it read, and only one writer of each revision succeeds. A link leads
 * from something that a client may send again, such as a call's id, to a session. */
#ifndef BT_RUNTIME_JOURNAL_SESSIONS_H
#define BT_RUNTIME_JOURNAL_SESSIONS_H

#include "runtime/journal/journal.h"

typedef struct {
  const char *session;
  int64_t revision; /* the one that was read; 0 for a new session */
  const json_t *head;
  const json_t *facts, *links; /* by name. Each replaces any that has its name */
} bt_session_write;

/* Fails with BT_CONFLICT, and stores nothing, if the session has changed since it was read. */
BT_MUST_CHECK bt_status bt_journal_session_store(bt_journal *journal, const bt_session_write *write);

/* Each of these three leaves *out NULL if there is none. Damage fails with BT_STATE. */
BT_MUST_CHECK bt_status bt_journal_session(bt_journal *journal, const char *session, int64_t *revision,
                                           json_t **out);
BT_MUST_CHECK bt_status bt_journal_fact(bt_journal *journal, const char *session, const char *name,
                                        json_t **out);
BT_MUST_CHECK bt_status bt_journal_link(bt_journal *journal, const char *name, json_t **out);
/* The facts whose names start with `prefix`, in the order of their names, which must be ASCII. */
BT_MUST_CHECK bt_status bt_journal_facts(bt_journal *journal, const char *session, const char *prefix,
                                         json_t **out);

/* Deletes the sessions that last changed before that time. */
BT_MUST_CHECK bt_status bt_journal_prune_sessions(bt_journal *journal, int64_t before_ms);
#endif
