/* The journal: runs, their events, approvals, kept labels and notes, in SQLite or PostgreSQL.
 *
 * It stores JSON without knowing what it means, but for the briefs by which it lists runs. Any number of
 * threads and processes may share one. Only the holder of a run's lease writes to the run, and once a lease
 * is lost every write through it fails with BT_CONFLICT. Other failures are BT_STATE, and a run or approval
 * that is not there is BT_MISSING. */
#ifndef BT_RUNTIME_JOURNAL_H
#define BT_RUNTIME_JOURNAL_H

#include "base/json.h"
#include "base/system.h"
#include <stdatomic.h>
#include <stdint.h>

#define BT_JOURNAL_VERSION 2 /* of the stored format and of the audit's export */
#define BT_JOURNAL_MAX_NAME                                                                                  \
  1024 /* bytes in a user, key or note's name: PostgreSQL must index two together                            \
        */

typedef struct bt_journal bt_journal;
typedef struct bt_lease bt_lease;

/* `location` is a folder, made if need be, or a postgresql:// URL. */
BT_MUST_CHECK bt_status bt_journal_open(const char *location, bt_journal **out);
void bt_journal_close(bt_journal *journal); /* Accepts NULL. */
/* Syncs what has been written so far, so that the next durable write has less to wait for. If it fails, so
 * does that write. A database server is left to sync on its own. */
void bt_journal_sync_ahead(bt_journal *journal);

typedef struct {
  const char *id;
  const char *user;            /* "" for the default user */
  const char *idempotency_key; /* unique for the user, or NULL */
  const json_t *job;
  bool durable; /* synced before returning, for a run that is acknowledged before it ends */
} bt_new_run;

/* Stores a run as "running" and leases it. If the user has a run with that key, stores nothing, leaves
 * *out NULL and gives that run's id in *existing, for the caller to free. */
BT_MUST_CHECK bt_status bt_journal_create(bt_journal *journal, const bt_new_run *run, bt_lease **out,
                                          char **existing);

/* Leases a run that is "waiting", or "running" with no live holder, and marks it "running". An open approval
 * stays open. BT_CONFLICT for a run that has ended or is held. */
BT_MUST_CHECK bt_status bt_journal_claim(bt_journal *journal, const char *run, bt_lease **out);

/* In one step: closes an open approval, appends the event "decision" with `decision` to its run, durably,
 * and leases the run. Exactly one caller succeeds; the rest, and any after it expired, get BT_CONFLICT. */
BT_MUST_CHECK bt_status bt_journal_decide(bt_journal *journal, const char *approval, const json_t *decision,
                                          bt_lease **out);
/* The same for a decision that lets nothing run, and so is taken after the approval has expired too. */
BT_MUST_CHECK bt_status bt_journal_refuse(bt_journal *journal, const char *approval, const json_t *decision,
                                          bt_lease **out);

/* Lets the run stop with an approval that has had a decision, and needs more. Otherwise none is open twice.
 */
BT_MUST_CHECK bt_status bt_lease_keep_approval(bt_lease *lease, const char *approval);

const char *bt_lease_run(const bt_lease *lease);
/* How many of the run's events are stored. */
int64_t bt_lease_event_count(const bt_lease *lease);
/* Whether bt_journal_cancel was called for the run, as far as the holder has learned. Cheap. */
bool bt_lease_cancelled(bt_lease *lease);
/* Has *flag set as soon as the holder learns that, which on PostgreSQL may be in another thread while the run
 * is blocked. The flag must outlive the lease. */
void bt_lease_watch(bt_lease *lease, atomic_bool *flag);
/* Fails with BT_CONFLICT unless the run is still this lease's, and will be for at least half a lease's time
 * even if the process stalls. It asks the database, with one read. Any thread may call it, also while another
 * writes through the lease. */
BT_MUST_CHECK bt_status bt_lease_confirm(bt_lease *lease);

typedef enum {
  BT_WRITE_BUFFERED, /* may be held back until the lease's next write of another sort */
  BT_WRITE_KEPT,     /* survives the death of the process */
  BT_WRITE_DURABLE,  /* survives the machine's, with everything before it: one sync */
} bt_write;

/* Appends an event. Events are numbered from 1, and chained by hash for the audit. */
BT_MUST_CHECK bt_status bt_journal_append(bt_lease *lease, const char *kind, const json_t *body,
                                          bt_write how);

typedef struct {
  const char *status; /* "waiting", "done", "failed", "refused" or "denied" */
  const json_t *report;
  const char *approval; /* the approval that is now open, or NULL. Any other that was open is closed */
  int64_t expires_ms;   /* of that approval, on the wall clock */
  bt_write how;
  /* Above 0, with the status "waiting" or "running": the run is put down, and is listed as abandoned from
   * that time on the wall clock, for any worker to take up. It can be claimed sooner. */
  int64_t resume_at_ms;
} bt_run_stop;

/* Stores how the run stopped, and gives up the lease. The lease must still be freed. */
BT_MUST_CHECK bt_status bt_journal_stop(bt_lease *lease, const bt_run_stop *stop);
/* Accepts NULL. A run that was not stopped stays "running", and can be claimed. */
void bt_lease_free(bt_lease *lease);

/* {"id", "user", "status", "created", "updated", "job", "report", "approval", "expires"}. Times are in
 * milliseconds. `report` is null until the run first stops, and the last two are null without an open
 * approval. */
BT_MUST_CHECK bt_status bt_journal_run(bt_journal *journal, const char *run, json_t **out);
/* The same with a null "report". */
BT_MUST_CHECK bt_status bt_journal_job(bt_journal *journal, const char *run, json_t **out);
/* As bt_journal_run, without reading the job's inputs: of "job", only "version", "request", "tools" and "tag"
 * are sure to be there. */
BT_MUST_CHECK bt_status bt_journal_report(bt_journal *journal, const char *run, json_t **out);
/* The same with a null "report", for telling whose the run is. */
BT_MUST_CHECK bt_status bt_journal_heading(bt_journal *journal, const char *run, json_t **out);
/* {"status", "events", "approval"}, at a cost that does not depend on the run. `events` is their number. */
BT_MUST_CHECK bt_status bt_journal_progress(bt_journal *journal, const char *run, json_t **out);
/* {"id", "run", "user", "expires", "open"}. One that has expired is open until its run closes it. */
BT_MUST_CHECK bt_status bt_journal_approval(bt_journal *journal, const char *approval, json_t **out);
/* [{"number", "kind", "time", "body"}] for the events numbered above `after`. They are not checked, so they
 * are only for showing. */
BT_MUST_CHECK bt_status bt_journal_events(bt_journal *journal, const char *run, int64_t after, json_t **out);
BT_MUST_CHECK bt_status bt_journal_event_page(bt_journal *journal, const char *run, int64_t after,
                                              int64_t limit, json_t **out);

/* An event whose hash has been checked. All of it is borrowed. */
typedef struct {
  int64_t number, time;
  const char *kind;
  bt_span body; /* as JSON text */
  /* If true, the replay gives another event of this kind later, or fails. If false, it still may. */
  bool has_successor;
} bt_stored_event;
typedef bt_status (*bt_event_visitor)(void *context, const bt_stored_event *event);

/* The last event that a replay checked. {0} stands before the first. */
typedef struct {
  int64_t number;
  char hash[BT_DIGEST_SIZE];
} bt_replay_mark;

/* Gives the run's events after `mark` to `visit` in order, and holds one large body at a time. It checks the
 * job, each of those events, the chain from the mark to the run's row, and the report. On success the mark
 * has moved to the last event. Damage fails with BT_STATE, and may come to light after the last visit, so act
 * on nothing until this has succeeded. `visit` may use the journal, and its failure ends the replay. With a
 * NULL `visit`, the run is only checked. */
BT_MUST_CHECK bt_status bt_journal_replay(bt_journal *journal, const char *run, bt_replay_mark *mark,
                                          bt_event_visitor visit, void *context);
/* One stored event as bt_journal_events gives it, checked against its own hash and the one before. An event
 * that is still buffered in a lease is not there yet. */
BT_MUST_CHECK bt_status bt_journal_event(bt_journal *journal, const char *run, int64_t number, json_t **out);

/* How much of each report a list gives. A brief has the report's small fields, the names of the others in
 * "omitted", and an "outline" of its calls. */
typedef enum {
  BT_DETAIL_BOUNDED, /* a small report whole, and the brief of a large one */
  BT_DETAIL_BRIEF,
  BT_DETAIL_FULL,
} bt_detail;

typedef struct {
  const char *user, *status; /* NULL for any */
  const char *before;        /* a run's id: list only older ones */
  bool abandoned;            /* only those that lost their holder or were put down, and are due */
  size_t limit;
  const char *tool; /* only those that had called it, or asked to, when they last stopped */
  bool asking;      /* only those with an open approval */
  bool asked;       /* only those that have ever had one */
  bt_detail detail;
  const char *search; /* words that must each be part of its user, a tool or a decider, or be its id */
} bt_run_filter;

/* Runs as bt_journal_report gives them, newest first. */
BT_MUST_CHECK bt_status bt_journal_list(bt_journal *journal, const bt_run_filter *filter, json_t **out);
BT_MUST_CHECK bt_status bt_journal_count(bt_journal *journal, const bt_run_filter *filter, int64_t *out);
/* Asks the holder of a run, in whichever process, to stop it. A later holder is asked too. */
BT_MUST_CHECK bt_status bt_journal_cancel(bt_journal *journal, const char *run);

/* A key that only one call of a tool may ever spend, whatever its run or user. It outlives pruning. */
typedef struct {
  const char *tool;
  bt_span key;  /* of any length */
  int64_t call; /* which of the run's calls spends it */
} bt_once;

/* A client's claim to run a call that was handed out. */
typedef struct {
  const char *run;
  int64_t handing;  /* the number of its "pending" event */
  int64_t claimant; /* above 0 */
} bt_run_claim;
BT_MUST_CHECK bt_status bt_journal_last_handing(bt_journal *journal, const char *run, int64_t *out);
/* Durable. Fails with BT_CONFLICT if another claimant came first. */
BT_MUST_CHECK bt_status bt_journal_claim_call(bt_journal *journal, const bt_run_claim *claim);

/* Spends the key, and leaves *spender NULL, unless another call has spent it: then *spender is the id of that
 * call's run, for the caller to free. The same call may spend it again. The lease's next durable write makes
 * this durable too, so spend before recording the intent. */
BT_MUST_CHECK bt_status bt_journal_spend(bt_lease *lease, const bt_once *once, char **spender);
/* Frees the key, if this call spent it. Events that were appended before are stored in the same step. */
BT_MUST_CHECK bt_status bt_journal_unspend(bt_lease *lease, const bt_once *once);

/* A place keeps a set of distinct labels. `user` is NULL for a place that all users share. */
BT_MUST_CHECK bt_status bt_journal_label_add(bt_lease *lease, const char *user, const char *place,
                                             const json_t *label, bt_write how);
/* The distinct labels of `place`, or with `prefix` of every place that starts so. */
BT_MUST_CHECK bt_status bt_journal_labels(bt_journal *journal, const char *user, const char *place,
                                          bool prefix, json_t **out);
/* The same for a prefix, as [{"place", "label": its JSON text}]. */
BT_MUST_CHECK bt_status bt_journal_labels_by_place(bt_journal *journal, const char *user, const char *prefix,
                                                   json_t **out);

/* Notes that the user has reached each string in `recipients` with this tool. Only hashes of them are kept,
 * and they outlive pruning. Events that were appended before are stored in the same step. */
BT_MUST_CHECK bt_status bt_journal_recipients_add(bt_lease *lease, const char *user, const char *tool,
                                                  const json_t *recipients);
/* The tools with which they have, sorted. */
BT_MUST_CHECK bt_status bt_journal_recipient_uses(bt_journal *journal, const char *user, bt_span recipient,
                                                  json_t **out);

/* A NULL value deletes; a missing note reads as null; the list is of names, sorted. */
BT_MUST_CHECK bt_status bt_journal_note_set(bt_lease *lease, const char *user, const char *name,
                                            const json_t *value);
BT_MUST_CHECK bt_status bt_journal_note_get(bt_journal *journal, const char *user, const char *name,
                                            json_t **out);
BT_MUST_CHECK bt_status bt_journal_note_list(bt_journal *journal, const char *user, json_t **out);

/* The audit. The first three give {"runs", "records", "pruned"} as counts, and those of an export add its
 * last "hash". Each fails with BT_STATE, naming the first record that is edited or missing. */

/* Writes the whole store to `fd` as JSON Lines, chained by hash. A damaged store is still written out, with
 * the damage noted in its last line. */
BT_MUST_CHECK bt_status bt_journal_export(bt_journal *journal, int fd, json_t **out);
BT_MUST_CHECK bt_status bt_journal_verify(bt_journal *journal, json_t **out);
BT_MUST_CHECK bt_status bt_journal_verify_export(int fd, json_t **out);
/* Deletes the runs that ended before `before_ms`, leaving a record of their numbers. Labels and notes stay.
 */
BT_MUST_CHECK bt_status bt_journal_prune(bt_journal *journal, int64_t before_ms, int64_t *count);
#endif
