/* The public face of a run: how one is begun, decided, resumed and driven. */
#include "runtime/drafting.h"
#include "runtime/run/session.h"
#include <signal.h>
#include <sys/eventfd.h>

#define THREAD_STACK ((size_t)8 << 20) /* address space only: a host's callbacks run on it too */

struct bt_run {
  bt_engine *engine;
  bt_lease *lease; /* NULL when there is nothing to drive */
  char *id;
  json_t *job, *secrets, *supplied;
  bool fresh; /* it has no events yet */
  atomic_bool cancelled;

  bool started, finished;
  pthread_t thread;
  int ready;
  json_t *report;
  bt_status failure;
};

static bt_status make_pass(bt_run *run, bt_session *session) {
  json_auto_t *events = NULL;
  BT_TRY(bt_engine_journal(run->engine, &session->journal));
  if (!run->fresh) BT_TRY(bt_journal_events(session->journal, run->id, 0, &events));
  BT_TRY(bt_session_open(session, events));
  return bt_session_run(session);
}

static bt_status drive(bt_run *run) {
  if (!run->lease) {
    json_auto_t *record = NULL;
    BT_TRY(bt_job_find_run(run->engine, run->id, NULL, &record));
    return bt_report_of_record(record, &run->report);
  }
  bt_lease_watch(run->lease, &run->cancelled);
  bt_session session = {.engine = run->engine,
                        .lease = run->lease,
                        .id = run->id,
                        .job = run->job,
                        .secrets = run->secrets,
                        .supplied = run->supplied,
                        .cancelled = &run->cancelled};
  bt_status status = bt_session_conclude(&session, make_pass(run, &session), &run->report);
  bt_session_clear(&session);
  bt_lease_free(bt_steal(&run->lease));
  return status;
}

/* ---- Beginning ---- */

/* Fails if the plan that a stored job runs could not run under this configuration. Checked before a decision
 * is spent or a run is taken over, so that the wrong --config loses nothing. */
static bt_status check_fit(bt_engine *engine, const json_t *job, const json_t *source) {
  BT_AUTO(bt_session_clear) bt_session session = {.engine = engine, .job = job};
  json_auto_t *checked = NULL;
  BT_TRY(bt_session_open(&session, NULL));
  if (!json_is_string(source)) return BT_OK;
  BT_TRY(bt_plan_check(bt_json_span(source), &session.view.scope, &checked));
  const char *config = bt_json_get_text(job, "config");
  return bt_as_kind(bt_within(bt_check_failure(checked),
                              "the run's plan does not fit this configuration (it began under %s)",
                              config ? config : "a host's"),
                    BT_CONFIG);
}

static bool same_work(const json_t *first, const json_t *second) {
  static const char *const keys[] = {"request", "plan",     "inputs",       "continue",
                                     "handles", "audience", "client_tools", "tools"};
  for (size_t i = 0; i < BT_COUNT(keys); i++) {
    const json_t *a = json_object_get(first, keys[i]), *b = json_object_get(second, keys[i]);
    if (a != b && !json_equal(a, b)) return false;
  }
  return true;
}

static bt_status begin(bt_run *run, bt_journal *journal, const json_t *given) {
  char id[BT_ID_SIZE];
  BT_TRY(bt_job_make(run->engine, given, &run->job));
  if (!json_object_get(run->job, "request") == !json_object_get(run->job, "plan"))
    return bt_fail(BT_USAGE, "give either 'request' or 'plan'");
  if (json_object_get(run->job, "request") && !*bt_json_get_text(run->job, "request"))
    return bt_fail(BT_USAGE, "the request is empty");
  BT_TRY(bt_random_hex(id, sizeof id));
  bt_new_run stored = {id, bt_job_owner(run->job), bt_json_get_text(given, "idempotency_key"), run->job,
                       bt_json_get_flag(given, "durable")};
  BT_TRY(bt_journal_create(journal, &stored, &run->lease, &run->id));
  run->fresh = true;
  if (run->lease) return bt_format(&run->id, "%s", id);
  json_auto_t *record = NULL;
  BT_TRY(bt_job_find_run(run->engine, run->id, NULL, &record));
  return same_work(run->job, json_object_get(record, "job"))
             ? BT_OK
             : bt_fail(BT_CONFLICT, "that idempotency key was used for a different job");
}

static bt_status adopt(bt_run *run, const char *id, const json_t *given, json_t **record) {
  BT_TRY(bt_job_check_secrets(json_object_get(given, "secrets")));
  BT_TRY(bt_job_find_run(run->engine, id, bt_json_get_text(given, "user"), record));
  run->job = json_incref(json_object_get(*record, "job"));
  return bt_format(&run->id, "%s", id);
}

static bt_status check_record_fits(const bt_run *run, const json_t *record) {
  const json_t *source = json_object_get(json_object_get(record, "report"), "plan");
  return check_fit(run->engine, run->job, source ? source : json_object_get(run->job, "plan"));
}

static bt_status check_refusals(const json_t *refused, const json_t *calls) {
  for (bt_walk index = {.of = refused}; bt_walk_next(&index);) {
    const json_t *call =
        json_is_integer(index.value) ? json_array_get(calls, (size_t)json_integer_value(index.value)) : NULL;
    if (!json_object_get(call, "parts"))
      return bt_fail(BT_USAGE, "'refuse' must list only calls that await this approval");
  }
  return BT_OK;
}

static bt_status decide(bt_run *run, bt_journal *journal, const json_t *given) {
  static const bt_key keys[] = {{"approval", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"approve", BT_IS_FLAG | BT_IS_REQUIRED},
                                {"refuse", BT_IS_LIST},
                                {"done", BT_IS_FLAG},
                                {"by", BT_IS_TEXT},
                                {"user", BT_IS_TEXT},
                                {"secrets", BT_IS_OBJECT},
                                {0}};
  json_auto_t *approval = NULL, *record = NULL;
  BT_TRY(bt_json_check_keys(given, keys, BT_USAGE));
  const char *id = bt_json_get_text(given, "approval");
  BT_TRY(bt_journal_approval(journal, id, &approval));
  BT_TRY(adopt(run, bt_json_get_text(approval, "run"), given, &record));
  const json_t *calls = json_object_get(json_object_get(record, "report"), "calls"),
               *refused = json_object_get(given, "refuse");
  if (bt_span_is(bt_json_span(json_object_get(record, "approval")), id)) {
    BT_TRY(check_record_fits(run, record));
    BT_TRY(check_refusals(refused, calls));
    if (bt_json_get_flag(given, "done") &&
        !bt_json_get_flag(json_array_get(calls, json_array_size(calls) - 1), "in_doubt"))
      return bt_fail(BT_USAGE, "only a call that is in doubt can be taken as done");
  }
  json_auto_t *decision = json_pack(
      "{s:s,s:b,s:O*,s:o*,s:s?,s:I}", "approval", id, "approve", bt_json_get_flag(given, "approve"), "refuse",
      json_array_size(refused) ? refused : NULL, "done", bt_json_get_flag(given, "done") ? json_true() : NULL,
      "by", bt_json_get_text(given, "by"), "time", (json_int_t)bt_wall_ms());
  return decision ? bt_journal_decide(journal, id, decision, &run->lease) : bt_out_of_memory();
}

static bt_status resume(bt_run *run, bt_journal *journal, const json_t *given) {
  static const bt_key keys[] = {{"run", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"user", BT_IS_TEXT},
                                {"secrets", BT_IS_OBJECT},
                                {"key", BT_IS_TEXT},
                                {"result", BT_IS_ANYTHING},
                                {"failure", BT_IS_TEXT},
                                {0}};
  json_auto_t *record = NULL;
  BT_TRY(bt_json_check_keys(given, keys, BT_USAGE));
  BT_TRY(adopt(run, bt_json_get_text(given, "run"), given, &record));
  const json_t *key = json_object_get(given, "key"),
               *pending = json_object_get(json_object_get(record, "report"), "pending");
  bt_span status = bt_json_span(json_object_get(record, "status"));
  /* A run that has ended, or an outcome that was already supplied, gives the report as it stands. */
  if (!bt_span_is(status, "waiting") && !bt_span_is(status, "running")) return BT_OK;
  if (json_is_string(key) && !json_equal(key, json_object_get(pending, "key"))) return BT_OK;
  run->supplied = bt_json_share(given);
  BT_TRY(check_record_fits(run, record));
  return bt_journal_claim(journal, run->id, &run->lease);
}

static bt_status prepare(bt_run *run, const char *text,
                         bt_status (*take)(bt_run *, bt_journal *, const json_t *)) {
  json_auto_t *given = NULL;
  bt_journal *journal;
  BT_TRY(bt_parse_from_host(text, "the request", &given));
  BT_TRY(bt_engine_seal(run->engine));
  BT_TRY(bt_engine_journal(run->engine, &journal));
  if (json_object_size(json_object_get(given, "secrets")))
    run->secrets = json_incref(json_object_get(given, "secrets"));
  return take(run, journal, given);
}

static bt_error *open_run(bt_engine *engine, const char *text,
                          bt_status (*take)(bt_run *, bt_journal *, const json_t *), bt_run **out) {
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

/* ---- Driving ---- */

const char *bt_run_id(const bt_run *run) { return run->id; }

static void *drive_on_thread(void *context) {
  bt_run *run = context;
  run->failure = drive(run);
  eventfd_write(run->ready, 1);
  return NULL;
}

bt_error *bt_run_start(bt_run *run, int *fd) {
  if (run->started || run->finished) return bt_fail(BT_USAGE, "the run has already been started").error;
  if (run->ready < 0 && (run->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
    return bt_fail_errno(BT_LIMIT, "cannot start the run").error;
  pthread_attr_t attributes;
  sigset_t signals, previous;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  sigfillset(&signals); /* the host's signals are for its own threads */
  pthread_sigmask(SIG_BLOCK, &signals, &previous);
  errno = pthread_create(&run->thread, &attributes, drive_on_thread, run);
  run->started = errno == 0;
  bt_status status = run->started ? BT_OK : bt_fail_errno(BT_LIMIT, "cannot start the run");
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
  if (fd) *fd = run->ready;
  return status.error;
}

bt_error *bt_run_wait(bt_run *run, char **report) {
  *report = NULL;
  if (run->started && !run->finished)
    pthread_join(run->thread, NULL);
  else if (!run->finished)
    run->failure = drive(run);
  run->finished = true;
  if (bt_failed(run->failure))
    return bt_fail(run->failure.error->kind, "%s", run->failure.error->message).error;
  return bt_json_text(run->report, 0, report).error;
}

void bt_run_cancel(bt_run *run) { atomic_store(&run->cancelled, true); }

void bt_run_free(bt_run *run) {
  if (!run) return;
  if (run->started && !run->finished) {
    bt_run_cancel(run);
    pthread_join(run->thread, NULL);
  }
  bt_lease_free(run->lease);
  bt_close(&run->ready);
  bt_status_free(run->failure);
  json_t *held[] = {run->job, run->secrets, run->supplied, run->report};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  free(run->id);
  free(run);
}
