/* A job: all that a run was asked to do, as the journal keeps it. It holds no secret. */
#ifndef BT_RUNTIME_RECORD_JOB_H
#define BT_RUNTIME_RECORD_JOB_H

#include "runtime/record/dialogue.h"

#define BT_LATEST_SECOND 253402300800.0 /* the end of the year 9999 */

/* Whatever is a pointer may be NULL. */
typedef struct {
  json_t *stored; /* what the rest borrows from */
  int64_t version;
  const char *request, *instructions;
  const json_t *plan;
  const char *user, *requester, *timezone;
  const json_t *inputs, *trusted_inputs; /* the second lists names in the first */
  const json_t *handles;                 /* {name: run} */
  const char *previous;                  /* the run whose conversation it continues */
  const json_t *turns;                   /* {"turnN": run}, for those that it remembers */
  int64_t earlier_turns;
  const json_t *audience, *tools, *client_tools, *tag, *now;
  const json_t *caller_tools; /* like a client's, but beside the configuration's own, and with a policy */
  const char *traceparent;
  const json_t *guard;   /* a bt_guarded_call, in place of a plan */
  const json_t *returns; /* these three are as in bt_terms */
  const char *first_call, *terms_digest;
  bt_dialogue_record dialogue;
  int64_t seed, time;
  bool has_secrets, config_named;
  const char *config;
} bt_job;
void bt_job_clear(bt_job *job);

/* Upgrades `stored` in place, and keeps it. Clear `out` whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_job_decode(json_t *stored, bt_job *out);
/* The same for a new job, in which a key may be left out. */
BT_MUST_CHECK bt_status bt_job_from_keys(json_t *keys, bt_job *out);

bt_terms bt_job_terms(const bt_job *job);
/* A copy that has other terms. It borrows from both, and is not to be cleared. */
bt_job bt_job_under(const bt_job *job, const bt_terms *terms);

/* Whose runs, handles and stores these are; "" for the default user. */
const char *bt_job_owner(const bt_job *job);
/* The time in seconds as the plan and the planner see it: the job's fixed `now`, or else `real_ms`. */
int64_t bt_job_clock(const bt_job *job, int64_t real_ms);
/* Whether the two ask for the same thing, as a request that is sent again does. */
bool bt_job_is_same_work(const bt_job *first, const bt_job *second);
#endif
