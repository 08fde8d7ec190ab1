#include "runtime/intake.h"
#include "base/text.h"
#include "base/zone.h"
#include "runtime/dialogue/recall.h"
#include "runtime/stored_run.h"

#define MAX_REQUEST_BYTES (1u << 20)
#define MAX_HANDLES 256 /* inputs, and results named as handles */
#define MAX_TURNS 50    /* that a conversation remembers */
#define MAX_NAME_BYTES 256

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

static bt_status check_timezone(const json_t *name) {
  BT_AUTO(bt_zone_close) bt_zone *zone = NULL;
  return json_is_string(name) ? bt_within(bt_zone_open(bt_json_span(name), &zone), "timezone") : BT_OK;
}

static bt_status check(const json_t *given) {
  static const bt_key keys[] = {
      {"request", BT_IS_TEXT},
      {"plan", BT_IS_ANYTHING},
      {"inputs", BT_IS_OBJECT},
      {"user", BT_IS_TEXT},
      {"continue", BT_IS_TEXT},
      {"handles", BT_IS_OBJECT},
      {"secrets", BT_IS_OBJECT},
      {"audience", BT_IS_TEXT | BT_IS_TEXTS},
      {"idempotency_key", BT_IS_TEXT},
      {"tools", BT_IS_TEXTS},
      {"client_tools", BT_IS_LIST},
      {"caller_tools", BT_IS_LIST},
      {"traceparent", BT_IS_TEXT},
      {"instructions", BT_IS_TEXT},
      {"returns", BT_IS_ANYTHING},
      {"first_call", BT_IS_TEXT},
      {"terms_digest", BT_IS_TEXT},
      {"dialogue", BT_IS_OBJECT},
      {"durable", BT_IS_FLAG},
      {"tag", BT_IS_ANYTHING},
      {"now", BT_IS_NUMBER},
      {"requester", BT_IS_TEXT},
      {"timezone", BT_IS_TEXT},
      {"trusted_inputs", BT_IS_OBJECT | BT_IS_TEXTS},
      {0},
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
  const json_t *requester = json_object_get(given, "requester"), *now = json_object_get(given, "now");
  if (json_is_string(requester) &&
      (json_string_length(requester) == 0 || json_string_length(requester) > MAX_NAME_BYTES))
    return bt_fail(BT_USAGE, "a requester's name has from 1 to %d bytes", MAX_NAME_BYTES);
  if (json_is_number(now) && bt_job_clock(&(bt_job){.now = now}, 0) == 0)
    return bt_fail(BT_USAGE, "'now' is a time in seconds, between the years 1970 and 9999");
  BT_TRY(check_timezone(json_object_get(given, "timezone")));
  BT_TRY(check_names(json_object_get(given, "handles"), "handle", true));
  return bt_job_check_secrets(json_object_get(given, "secrets"));
}

/* A host vouches for inputs by giving them apart, or by listing their names. The job keeps the names. */
static bt_status add_trusted_inputs(const json_t *trusted, json_t *keys) {
  const json_t *given = json_object_get(keys, "inputs");
  if (json_object_size(trusted) + json_array_size(trusted) == 0) return BT_OK;
  json_auto_t *names = json_array(),
              *inputs = json_is_object(given) ? json_copy((json_t *)given) : json_object();
  for (bt_walk input = {.of = trusted}; bt_walk_next(&input);) {
    bt_span name = input.key.bytes ? input.key : bt_json_span(input.value);
    bool is_input = json_object_get(given, name.bytes);
    if (!bt_is_identifier(name))
      return bt_fail(BT_USAGE, "the input name '%.80s' must be an identifier: letters, digits and _",
                     name.bytes);
    if (input.key.bytes && is_input)
      return bt_fail(BT_USAGE, "%.80s is in both 'inputs' and 'trusted_inputs'", name.bytes);
    if (!input.key.bytes && !is_input)
      return bt_fail(BT_USAGE, "'trusted_inputs' names %.80s, which is not in 'inputs'", name.bytes);
    if (input.key.bytes) BT_TRY(bt_json_set(inputs, name.bytes, json_incref(input.value)));
    BT_TRY(bt_json_append(names, bt_json_string(name)));
  }
  BT_TRY(bt_json_set(keys, "inputs", bt_steal(&inputs)));
  return bt_json_set(keys, "trusted_inputs", bt_steal(&names));
}

/* Gives the job the turns of the conversation that it continues, as {"turnN": run}. */
static bt_status add_turns(bt_engine *engine, json_t *keys) {
  const char *previous = bt_json_get_text(keys, "continue"), *user = bt_json_get_text(keys, "user");
  BT_AUTO(bt_stored_run_clear) bt_stored_run earlier = {0};
  BT_AUTO_FREE char *name = NULL;
  if (!previous) return BT_OK;
  BT_TRY(bt_stored_run_find(engine, previous, user ? user : "", &earlier));
  /* An outsider's words stay in the conversation, so every later turn is theirs too. */
  if (earlier.job.requester && !json_object_get(keys, "requester"))
    BT_TRY(bt_json_set(keys, "requester", json_string(earlier.job.requester)));
  json_int_t number = earlier.job.earlier_turns + 1;
  json_t *turns = number > 1 ? json_copy((json_t *)earlier.job.turns) : json_object();
  BT_TRY(bt_json_set(keys, "turns", turns));
  BT_TRY(bt_json_set(keys, "earlier_turns", json_integer(number)));
  if (json_object_size(turns) == MAX_TURNS)
    json_object_del(turns, json_object_iter_key(json_object_iter(turns)));
  BT_TRY(bt_format(&name, "turn%lld", number));
  if (json_object_get(json_object_get(keys, "handles"), name))
    return bt_fail(BT_USAGE, "the handle name %s is taken by the conversation", name);
  return bt_json_set(turns, name, json_string(previous));
}

bt_status bt_job_make(bt_engine *engine, const json_t *given, bt_job *out) {
  BT_TRY(check(given));
  json_auto_t *keys = json_object();
  static const char *const not_copied[] = {"secrets", "idempotency_key", "durable", "trusted_inputs"};
  for (bt_walk key = {.of = given}; bt_walk_next(&key);)
    if (!json_is_null(key.value) && !bt_is_among(key.key, not_copied, BT_COUNT(not_copied)))
      BT_TRY(bt_json_set(keys, key.key.bytes, json_incref(key.value)));
  BT_TRY(bt_dialogue_recall(engine, keys));
  BT_TRY(add_trusted_inputs(json_object_get(given, "trusted_inputs"), keys));
  BT_TRY(check_names(json_object_get(keys, "inputs"), "input", false));
  BT_TRY(add_turns(engine, keys));
  uint64_t seed;
  BT_TRY(bt_random_bytes(&seed, sizeof seed));
  json_t *circumstances =
      json_pack("{s:I,s:I,s:b,s:o*,s:b}", "seed", (json_int_t)(seed >> 11), "time", (json_int_t)bt_wall_ms(),
                "has_secrets", json_object_size(json_object_get(given, "secrets")) > 0, "config",
                engine->config.path ? bt_json_string(bt_span_of(engine->config.path)) : NULL, "config_named",
                engine->config_named);
  if (json_object_update_new(keys, circumstances)) return bt_out_of_memory();
  return bt_job_from_keys(keys, out);
}
