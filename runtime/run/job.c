#include "runtime/run/job.h"
#include "base/text.h"

#define MAX_REQUEST_BYTES (1u << 20)
#define MAX_HANDLES 256 /* inputs, and results named as handles */
#define MAX_TURNS 50    /* that a conversation remembers */
#define MAX_NAME_BYTES 256
#define LATEST_SECOND 253402300800.0 /* the end of the year 9999 */

const char *bt_job_owner(const json_t *job) {
  const char *user = bt_json_get_text(job, "user");
  return user ? user : "";
}

const char *bt_job_user(const bt_engine *engine, const json_t *job) {
  return *bt_job_owner(job) ? bt_job_owner(job) : engine->config.user;
}

int64_t bt_job_clock(const json_t *job, int64_t real_ms) {
  double fixed = json_number_value(json_object_get(job, "now"));
  return fixed > 0 && fixed < LATEST_SECOND ? (int64_t)fixed : real_ms / 1000;
}

bt_status bt_job_find_run(bt_engine *engine, const char *id, const char *owner, json_t **out) {
  bt_journal *journal;
  json_auto_t *record = NULL;
  BT_TRY(bt_engine_journal(engine, &journal));
  bt_status status = bt_journal_run(journal, id, &record);
  if (bt_failed(status) && status.error->kind != BT_MISSING) return status;
  if (!bt_succeeded(status) || (owner && !bt_span_is(bt_json_span(json_object_get(record, "user")), owner)))
    return bt_fail(BT_MISSING, "there is no run %.80s", id);
  if (json_integer_value(json_object_get(json_object_get(record, "job"), "version")) > BT_JOB_FORMAT)
    return bt_fail(BT_STATE, "run %s was stored by a newer version of Bactrian", id);
  *out = bt_steal(&record);
  return BT_OK;
}

/* Checks an object whose keys a plan or a tool uses as names. */
static bt_status check_names(const json_t *object, const char *what, bool of_strings) {
  if (json_object_size(object) > MAX_HANDLES)
    return bt_fail(BT_USAGE, "there are more than %d %ss", MAX_HANDLES, what);
  for (bt_walk entry = {.of = object}; bt_walk_next(&entry);) {
    if (!bt_is_identifier(entry.key) || entry.key.length > MAX_NAME_BYTES)
      return bt_fail(BT_USAGE, "the %s name '%.80s' must be an identifier: letters, digits and _", what,
                     entry.key.bytes);
    if (of_strings && !bt_json_get_text(object, entry.key.bytes))
      return bt_fail(BT_USAGE, "the %s %s must be a string", what, entry.key.bytes);
  }
  return BT_OK;
}

bt_status bt_job_check_secrets(const json_t *secrets) { return check_names(secrets, "secret", true); }

static bt_status check(const json_t *given) {
  static const bt_key keys[] = {
      {"request", BT_IS_TEXT},         {"plan", BT_IS_ANYTHING},
      {"inputs", BT_IS_OBJECT},        {"user", BT_IS_TEXT},
      {"continue", BT_IS_TEXT},        {"handles", BT_IS_OBJECT},
      {"secrets", BT_IS_OBJECT},       {"audience", BT_IS_TEXT | BT_IS_TEXTS},
      {"idempotency_key", BT_IS_TEXT}, {"tools", BT_IS_TEXTS},
      {"client_tools", BT_IS_LIST},    {"instructions", BT_IS_TEXT},
      {"durable", BT_IS_FLAG},         {"tag", BT_IS_ANYTHING},
      {"now", BT_IS_NUMBER},           {0},
  };
  BT_TRY(bt_json_check_keys(given, keys, BT_USAGE));
  const json_t *plan = json_object_get(given, "plan");
  if (plan && !json_is_string(plan) && !json_is_null(plan))
    return bt_fail(BT_USAGE, "'plan' must be a string");
  if (json_string_length(json_object_get(given, "request")) +
          json_string_length(json_object_get(given, "instructions")) >
      MAX_REQUEST_BYTES)
    return bt_fail(BT_USAGE, "the request is longer than %u bytes; pass data as an input", MAX_REQUEST_BYTES);
  if (json_string_length(json_object_get(given, "user")) > MAX_NAME_BYTES)
    return bt_fail(BT_USAGE, "a user's name has at most %d bytes", MAX_NAME_BYTES);
  if (json_is_number(json_object_get(given, "now")) && bt_job_clock(given, 0) == 0)
    return bt_fail(BT_USAGE, "'now' is a time in seconds, between the years 1970 and 9999");
  BT_TRY(check_names(json_object_get(given, "inputs"), "input", false));
  BT_TRY(check_names(json_object_get(given, "handles"), "handle", true));
  return bt_job_check_secrets(json_object_get(given, "secrets"));
}

/* Gives the job the turns of the conversation that it continues, as {"turnN": run}. */
static bt_status add_turns(bt_engine *engine, json_t *job) {
  const char *previous = bt_json_get_text(job, "continue");
  json_auto_t *record = NULL;
  BT_AUTO_FREE char *name = NULL;
  if (!previous) return BT_OK;
  BT_TRY(bt_job_find_run(engine, previous, bt_job_owner(job), &record));
  const json_t *earlier = json_object_get(record, "job");
  json_int_t number = json_integer_value(json_object_get(earlier, "earlier_turns")) + 1;
  json_t *turns = number > 1 ? json_copy(json_object_get(earlier, "turns")) : json_object();
  BT_TRY(bt_json_set(job, "turns", turns));
  BT_TRY(bt_json_set(job, "earlier_turns", json_integer(number)));
  if (json_object_size(turns) == MAX_TURNS)
    json_object_del(turns, json_object_iter_key(json_object_iter(turns)));
  BT_TRY(bt_format(&name, "turn%lld", number));
  if (json_object_get(json_object_get(job, "handles"), name))
    return bt_fail(BT_USAGE, "the handle name %s is taken by the conversation", name);
  return bt_json_set(turns, name, json_string(previous));
}

bt_status bt_job_make(bt_engine *engine, const json_t *given, json_t **out) {
  BT_TRY(check(given));
  json_auto_t *job = json_pack("{s:i}", "version", BT_JOB_FORMAT);
  static const char *const unstored[] = {"secrets", "idempotency_key", "durable", "instructions"};
  for (bt_walk key = {.of = given}; bt_walk_next(&key);)
    if (!json_is_null(key.value) && !bt_is_among(key.key, unstored, BT_COUNT(unstored)))
      BT_TRY(bt_json_set(job, key.key.bytes, json_incref(key.value)));
  const char *instructions = bt_json_get_text(given, "instructions"),
             *request = bt_json_get_text(given, "request");
  if (instructions && *instructions && request)
    BT_TRY(bt_json_set(job, "request", bt_json_format("%s\n\n%s", instructions, request)));
  BT_TRY(add_turns(engine, job));
  uint64_t seed;
  BT_TRY(bt_random_bytes(&seed, sizeof seed));
  json_t *circumstances =
      json_pack("{s:I,s:I,s:b,s:o*,s:b}", "seed", (json_int_t)(seed >> 11), "time", (json_int_t)bt_wall_ms(),
                "has_secrets", json_object_size(json_object_get(given, "secrets")) > 0, "config",
                engine->config.path ? bt_json_string(bt_span_of(engine->config.path)) : NULL, "config_named",
                engine->config_named);
  if (json_object_update_new(job, circumstances)) return bt_out_of_memory();
  *out = bt_steal(&job);
  return BT_OK;
}
