/* The properties that compare a run with one in real Lua. */
#include "tests/evidence/must.h"
#include "tests/evidence/oracle.h"
#include "tests/evidence/properties.h"

/* Lua 5.4's releases differ on which argument these two blame. */
static const char *comparable(const char *message) {
  const char *rest = strstr(message, " to 'remove'");
  if (!rest) rest = strstr(message, " to 'random'");
  return rest ? rest : message;
}

/* Where a conversion and its argument are both wrong, Lua may name either, and we name the conversion. */
static bool say_the_same(const char *theirs, const char *ours) {
  return strcmp(comparable(theirs), comparable(ours)) == 0 ||
         (strstr(theirs, "#2 to 'format'") && strstr(ours, "invalid conversion specification"));
}

/* The sign of a NaN is the processor's choice. */
static void drop_nan_signs(bt_buffer *text) {
  for (char *at; text->length && (at = memmem(text->bytes, text->length, "-nan", 4)); text->length--)
    memmove(at, at + 1, text->length - (size_t)(at - text->bytes));
}

static finding compare(trial *test, bt_span plan, bool with_messages) {
  BT_AUTO_BUFFER bt_buffer printed = {0};
  BT_AUTO_BUFFER bt_buffer message = {0};
  oracle_ending theirs = oracle_run(plan, &printed, &message);
  if (theirs == ORACLE_GAVE_UP) return STOPPED;
  BT_AUTO(outcome_free) outcome ours;
  world_run(test->tools, plan, (conditions){.seed = test->seed}, &ours);
  const char *our_message = bt_failed(ours.ending) ? ours.ending.error->message : "";
  drop_nan_signs(&printed);
  drop_nan_signs(&ours.output);
  bt_buffer_format(&test->why, "Lua printed:\n%s%s\nwe printed:\n%s%s\n", bt_buffer_string(&printed),
                   bt_buffer_string(&message), bt_buffer_string(&ours.output), our_message);
  if (theirs == ORACLE_MALFORMED || !ours.compiled) return MALFORMED;
  if (printed.length != ours.output.length || bt_failed(ours.ending) != (theirs == ORACLE_FAILED) ||
      memcmp(bt_buffer_string(&printed), bt_buffer_string(&ours.output), printed.length) != 0 ||
      (with_messages && !say_the_same(bt_buffer_string(&message), our_message)))
    return VIOLATED;
  for (size_t i = 0; i < printed.length; i++) test->compared += printed.bytes[i] == '\n';
  test->compared += with_messages && theirs == ORACLE_FAILED;
  return theirs == ORACLE_DONE ? FINISHED : STOPPED;
}

finding agrees_with_lua(trial *test, bt_span plan) {
  finding found = compare(test, plan, false);
  if (found != FINISHED) return found;
  json_auto_t *report = NULL;
  must(bt_plan_check(plan, world_scope(test->tools), &report));
  const json_t *errors = json_object_get(report, "errors");
  if (!json_array_size(errors)) return FINISHED;
  bt_buffer_text(&test->why, "the checker refuses it: ");
  bt_json_write(&test->why, errors, 0);
  return VIOLATED;
}

finding fails_as_lua_does(trial *test, bt_span plan) { return compare(test, plan, true); }
