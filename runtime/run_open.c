/* The three ways to come by a run: begin one, decide its approval, or resume it. */
#include "runtime/decision.h"
#include "runtime/dialogue/handles.h"
#include "runtime/intake.h"
#include "runtime/run_state.h"
#include "runtime/stored_run.h"

/* Of two people who accept at the same moment, one waits while the run counts the other. */
#define TURN_WAIT_MS 5000
#define TURN_PAUSE_MS 25

static bt_status begin(bt_run *run, bt_journal *journal) {
  const bt_job *job = &run->job;
  char id[BT_ID_SIZE];
  if (run->traceparent) BT_TRY(bt_json_set(run->given, "traceparent", json_incref(run->traceparent)));
  BT_TRY(bt_job_make(run->engine, run->given, &run->job));
  if (!job->request == !job->plan) return bt_fail(BT_USAGE, "give either 'request' or 'plan'");
  if (job->request && !*job->request) return bt_fail(BT_USAGE, "the request is empty");
  BT_TRY(bt_random_hex(id, sizeof id));
  bt_new_run stored = {.id = id,
                       .user = bt_job_owner(job),
                       .idempotency_key = bt_json_get_text(run->given, "idempotency_key"),
                       .job = job->stored,
                       .durable = bt_json_get_flag(run->given, "durable")};
  BT_TRY(bt_journal_create(journal, &stored, &run->holder.lease, &run->id));
  run->has_history = true;
  if (run->holder.lease) return bt_format(&run->id, "%s", id);
  BT_AUTO(bt_stored_run_clear) bt_stored_run first = {0};
  BT_TRY(bt_stored_run_find(run->engine, run->id, NULL, &first));
  if (bt_job_is_same_work(job, &first.job)) return BT_OK;
  return bt_fail(BT_CONFLICT, "that idempotency key was used for a different job");
}

typedef bt_status run_finder(bt_engine *engine, const char *id, const char *owner, bt_stored_run *out);

static bt_status adopt(bt_run *run, const char *id, run_finder *find, bt_stored_run *stored) {
  BT_TRY(bt_job_check_secrets(json_object_get(run->given, "secrets")));
  BT_TRY(find(run->engine, id, bt_json_get_text(run->given, "user"), stored));
  run->job = stored->job;
  json_incref(run->job.stored);
  return bt_format(&run->id, "%s", id);
}

/* Fails if the plan could not run under this configuration. This, and whether its journal is damaged, are
 * checked before a decision is spent or a run is taken over, so that neither fault loses anything. `plan` is
 * NULL if the run has none yet, and `terms` if they have not changed. `look` gets the run's view. */
static bt_status check_plan_fits(bt_run *run, const json_t *plan, const bt_terms *terms, bt_pass *look) {
  const json_t *source = plan ? plan : run->job.plan;
  json_auto_t *checked = NULL;
  if (terms) {
    look->turn.job = bt_job_under(&run->job, terms);
    look->job = &look->turn.job;
  }
  BT_TRY(bt_pass_open(look, false));
  if (terms) BT_TRY(bt_dialogue_add_results(&(bt_labelled){0}, look->labels, &look->view));
  if (!source) return BT_OK;
  BT_TRY(bt_plan_check(bt_json_span(source), &look->view.scope, &checked));
  return bt_as_kind(bt_within(bt_check_failure(checked),
                              "the run's plan does not fit this configuration (it began under %s)",
                              run->job.config ? run->job.config : "a host's"),
                    BT_CONFIG);
}

static bt_status load_history(bt_run *run, bt_journal *journal, bt_pass *look) {
  return bt_recent_load(run->engine->recent, journal, run->id, &run->loan, &look->history);
}

/* Saves reading the journal again, if `look` has all that it held when the run was leased. */
static void keep_history(bt_run *run, bt_pass *look) {
  if (bt_lease_event_count(run->holder.lease) != look->history.event_count) return;
  run->history = look->history;
  run->has_history = true;
  look->history = (bt_history){0};
}

static bool is_text(const char *text, const char *wanted) { return text && strcmp(text, wanted) == 0; }

static bt_status already_decided(const char *approval) {
  return bt_fail(BT_CONFLICT, "approval %s has already been decided or withdrawn", approval);
}

/* Sets *is_shared if other people's decisions may close the approval and open it again. */
static bt_status store_decision(bt_run *run, bt_journal *journal, const bt_decision_record *decision,
                                const bt_stored_run *stored, bool *is_shared) {
  BT_AUTO(bt_pass_clear) bt_pass look = {.engine = run->engine, .job = &run->job};
  const bt_history *history = &look.history;
  json_auto_t *calls = NULL, *event = NULL;
  bool is_open = is_text(stored->approval, decision->approval);
  if (!is_open && stored->status != BT_RUN_RUNNING) return already_decided(decision->approval);
  BT_TRY(load_history(run, journal, &look));
  if (!is_text(history->ask.ask.approval, decision->approval) || history->tally.is_final)
    return already_decided(decision->approval);
  BT_TRY(bt_json_made(json_array(), &calls));
  BT_TRY(bt_history_list_asked(history, calls));
  *is_shared = bt_calls_name_approvers(calls);
  if (!is_open) return already_decided(decision->approval);

  const bt_run_event *plan = bt_history_last(history, BT_EVENT_PLAN);
  const bt_run_event *terms = bt_history_last(history, BT_EVENT_TERMS);
  BT_TRY(check_plan_fits(run, plan ? plan->plan.source : NULL, terms ? &terms->terms : NULL, &look));
  bt_status checked = bt_decision_check(decision, calls, &look.view);
  *is_shared &= !bt_failed(checked);
  BT_TRY(checked);
  BT_TRY(bt_event_encode(&(bt_run_event){BT_EVENT_DECISION, .decision = *decision}, &(bt_reader_sets){0},
                         &event));
  if (decision->approve)
    BT_TRY(bt_journal_decide(journal, decision->approval, event, &run->holder.lease));
  else
    BT_TRY(bt_journal_refuse(journal, decision->approval, event, &run->holder.lease));
  if (bt_lease_event_count(run->holder.lease) == history->event_count + 1)
    BT_TRY(bt_history_add_decision(&look.history, event));
  keep_history(run, &look);
  return BT_OK;
}

static bt_status decide(bt_run *run, bt_journal *journal) {
  bt_decision_record decision;
  json_auto_t *approval = NULL;
  BT_AUTO(bt_stored_run_clear) bt_stored_run stored = {0};
  BT_TRY(bt_decision_read(run->given, &decision));
  BT_TRY(bt_journal_approval(journal, decision.approval, &approval));
  BT_TRY(adopt(run, bt_json_get_text(approval, "run"), bt_stored_run_find_job, &stored));
  for (int64_t until_ms = bt_monotonic_ms() + TURN_WAIT_MS;;) {
    bool is_shared = false;
    bt_status status = store_decision(run, journal, &decision, &stored, &is_shared);
    if (!bt_failed(status) || status.error->kind != BT_CONFLICT || !is_shared || bt_monotonic_ms() > until_ms)
      return status;
    bt_status_free(status);
    usleep(TURN_PAUSE_MS * 1000);
    bt_stored_run_clear(&stored);
    BT_TRY(bt_stored_run_find_job(run->engine, run->id, NULL, &stored));
  }
}

/* Takes what the client says of the call that the run waits for, and of the reads that went with it. */
static bt_status read_client_reply(bt_run *run, const bt_pending_record *pending) {
  bt_client_reply *reply = &run->holder.supplied;
  json_t *terms = json_object_get(run->given, "terms");
  BT_TRY(bt_json_made(json_pack("{s:O}", pending->key, run->given), &reply->outcomes));
  for (bt_walk other = {.of = pending->others}; bt_walk_next(&other);) {
    const char *key = bt_json_span(json_object_get(other.value, "key")).bytes;
    json_t *outcome = json_object_get(json_object_get(run->given, "others"), key);
    if (outcome) BT_TRY(bt_json_set(reply->outcomes, key, json_incref(outcome)));
  }
  if (!json_is_object(terms) || !run->job.dialogue.present) return BT_OK;
  BT_TRY(bt_record_spell_out(bt_terms_shape, terms));
  BT_TRY(bt_as_kind(bt_record_read(bt_terms_shape, terms, &reply->terms), BT_USAGE));
  reply->terms.present = true;
  /* Terms that no plan could run under are refused while the run has lost nothing. */
  bt_job revised = bt_job_under(&run->job, &reply->terms);
  BT_AUTO(bt_pass_clear) bt_pass look = {.engine = run->engine, .job = &revised};
  return bt_pass_open(&look, false);
}

static bt_status resume(bt_run *run, bt_journal *journal) {
  static const bt_key keys[] = {{"run", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"user", BT_IS_TEXT},
                                {"secrets", BT_IS_OBJECT},
                                {"key", BT_IS_TEXT},
                                {"result", BT_IS_ANYTHING},
                                {"failure", BT_IS_TEXT},
                                {"value", BT_IS_ANYTHING},
                                {"doubt", BT_IS_FLAG},
                                {"others", BT_IS_OBJECT},
                                {"terms", BT_IS_OBJECT},
                                {0}};
  BT_AUTO(bt_stored_run_clear) bt_stored_run stored = {0};
  BT_TRY(bt_json_check_keys(run->given, keys, BT_USAGE));
  BT_TRY(adopt(run, bt_json_get_text(run->given, "run"), bt_stored_run_find, &stored));
  const char *key = bt_json_get_text(run->given, "key");
  const bt_pending_record *pending = &stored.report.pending;
  /* A run that has ended, or an outcome that was already supplied, gives the report as it stands. */
  if (bt_run_has_ended(stored.status)) return BT_OK;
  if (key && !(pending->present && strcmp(key, pending->key) == 0)) return BT_OK;
  if (key) BT_TRY(read_client_reply(run, pending));
  BT_AUTO(bt_pass_clear) bt_pass look = {.engine = run->engine, .job = &run->job};
  const bt_terms *terms = &stored.report.terms;
  BT_TRY(load_history(run, journal, &look));
  BT_TRY(check_plan_fits(run, stored.report.plan, terms->present ? terms : NULL, &look));
  BT_TRY(bt_journal_claim(journal, run->id, &run->holder.lease));
  keep_history(run, &look);
  return BT_OK;
}

static bt_status prepare(bt_run *run, const char *text, bt_status (*take)(bt_run *, bt_journal *)) {
  bt_journal *journal;
  BT_TRY(bt_parse_from_host(text, "the request", &run->given));
  BT_TRY(bt_engine_seal(run->engine));
  BT_TRY(bt_engine_journal(run->engine, &journal));
  if (json_object_size(json_object_get(run->given, "secrets")))
    run->secrets = json_object_get(run->given, "secrets");
  if (bt_trace_place_read(bt_json_get_text(run->given, "traceparent")).present)
    run->traceparent = json_incref(json_object_get(run->given, "traceparent"));
  json_object_del(run->given, "traceparent");
  return take(run, journal);
}

static bt_error *open_run(bt_engine *engine, const char *text, bt_status (*take)(bt_run *, bt_journal *),
                          bt_run **out) {
  bt_run *run = *out = calloc(1, sizeof *run);
  if (!run) return bt_out_of_memory().error;
  *run = (bt_run){.engine = engine, .ready = -1};
  bt_status status = prepare(run, text, take);
  if (bt_failed(status)) bt_run_free(bt_steal(out));
  return status.error;
}

bt_error *bt_run_new(bt_engine *engine, const char *job, bt_run **out) {
  return open_run(engine, job, begin, out);
}
bt_error *bt_run_decide(bt_engine *engine, const char *decision, bt_run **out) {
  return open_run(engine, decision, decide, out);
}
bt_error *bt_run_resume(bt_engine *engine, const char *which, bt_run **out) {
  return open_run(engine, which, resume, out);
}

/* ---- For the runtime itself ---- */

static void run_free_at(bt_run **run) { bt_run_free(*run); }

bt_status bt_run_job(bt_engine *engine, const char *id, const bt_job *job, json_t **report) {
  BT_AUTO(run_free_at) bt_run *run = calloc(1, sizeof *run);
  bt_journal *journal;
  if (!run) return bt_out_of_memory();
  *run = (bt_run){.engine = engine, .job = *job, .has_history = true, .ready = -1};
  json_incref(run->job.stored);
  BT_TRY(bt_format(&run->id, "%s", id));
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_create(journal, &(bt_new_run){.id = id, .user = bt_job_owner(job), .job = job->stored},
                           &run->holder.lease, NULL));
  BT_TRY(bt_run_drive(run));
  *report = bt_steal(&run->report);
  return BT_OK;
}

bt_status bt_run_decision(bt_engine *engine, const json_t *decision) {
  BT_AUTO_FREE char *text = NULL;
  BT_AUTO(run_free_at) bt_run *run = NULL;
  BT_TRY(bt_json_text(decision, 0, &text));
  BT_TRY((bt_status){bt_run_decide(engine, text, &run)});
  return bt_run_drive(run);
}
