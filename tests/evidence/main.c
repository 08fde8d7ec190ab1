/* Checks a property of many generated plans, and prints a tally as JSON. See docs/evidence.md.
 *
 *   evidence PROPERTY COUNT [FIRST_SEED]        the first few findings go to stderr, shrunk
 *   evidence plans PROPERTY COUNT [FIRST_SEED]  only prints the plans, as a JSON list
 *   evidence judge PROPERTY COUNT < PLAN        one given plan, with that many seeds for its data
 *
 * --until-caught stops at the first finding that is graver than an uneven pair.
 * Run it from the root of the project. */
#include "tests/evidence/grammar.h"
#include "tests/evidence/must.h"
#include "tests/evidence/shrink.h"
#include <time.h>

#define MOST_REPORTS 4

typedef struct {
  const char *name;
  property check;
  const char *grammars[4];
} suite;

static const suite suites[] = {
    {"language", agrees_with_lua, {"language", "printing"}},
    {"library", fails_as_lua_does, {"library"}},
    {"secrets", keeps_secrets, {"language", "flows", "focus"}},
    {"hostile", resists_hostile_data, {"language", "flows", "focus"}},
    {"sweep", survives_allocation_failure, {"language", "flows", "focus"}},
    {"preview", keeps_to_its_preview, {"language", "flows", "focus"}},
};

static const char *const finding_names[FINDING_COUNT] = {"finished",  "stopped",    "uneven",
                                                         "malformed", "flow_stops", "violations"};

typedef struct {
  const suite *chosen;
  grammar *rules; /* NULL for a given plan */
  uint64_t first, count;
  bool until_caught;
} job;

static void print_json(json_t *json) {
  json_dumpf(json, stdout, 0);
  json_decref(json);
  putchar('\n');
}

static void print_plans(const job *work) {
  BT_AUTO_BUFFER bt_buffer plan = {0};
  json_t *plans = json_array();
  for (uint64_t seed = work->first; seed < work->first + work->count; seed++) {
    grammar_write(work->rules, seed, &plan);
    json_array_append_new(plans, json_string(bt_buffer_string(&plan)));
  }
  print_json(plans);
}

static void report(const job *work, trial *test, finding found, bt_buffer *plan) {
  uint64_t compared = test->compared;
  if (work->rules) shrink(test, work->chosen->check, found, plan);
  test->compared = compared;
  fprintf(stderr, "---- %s, seed %llu: %s\n%s----\n%s\n", work->chosen->name, (unsigned long long)test->seed,
          finding_names[found], bt_buffer_string(plan), bt_buffer_string(&test->why));
}

static bool check_plans(const job *work) {
  BT_AUTO_BUFFER bt_buffer plan = {0};
  if (!work->rules) must(bt_read_all(STDIN_FILENO, &plan));
  world *tools = world_new();
  trial test = {.tools = tools};
  json_int_t tally[FINDING_COUNT] = {0}, faults = 0;
  bool caught = false;
  for (test.seed = work->first; test.seed < work->first + work->count && !(caught && work->until_caught);
       test.seed++) {
    if (work->rules) grammar_write(work->rules, test.seed, &plan);
    bt_buffer_truncate(&test.why, 0);
    finding found = work->chosen->check(&test, bt_buffer_span(&plan));
    tally[found]++;
    bool is_catch = found == MALFORMED || found == FLOW_STOP || found == VIOLATED;
    caught |= is_catch;
    if ((is_catch || found == UNEVEN) && faults++ < MOST_REPORTS && !work->until_caught)
      report(work, &test, found, &plan);
  }
  json_t *summary =
      json_pack("{sI sI sI}", "plans", (json_int_t)(test.seed - work->first), "compared",
                (json_int_t)test.compared, "cpu_ms", (json_int_t)(clock() / (CLOCKS_PER_SEC / 1000)));
  for (int i = 0; i < FINDING_COUNT; i++)
    json_object_set_new(summary, finding_names[i], json_integer(tally[i]));
  print_json(summary);
  bt_buffer_free(&test.why);
  world_free(tools);
  return !caught;
}

static bool take(char ***words, const char *word) {
  bool present = **words && strcmp(**words, word) == 0;
  *words += present;
  return present;
}

int main(int count, char **words) {
  (void)count, words++;
  /* The oracle's local time must be ours. */
  insist(setenv("TZ", "UTC0", 1) == 0, "out of memory");
  job work = {.until_caught = take(&words, "--until-caught")};
  bool printing = take(&words, "plans"), judging = take(&words, "judge");
  for (size_t i = 0; i < BT_COUNT(suites) && !work.chosen; i++)
    if (take(&words, suites[i].name)) work.chosen = &suites[i];
  if (!work.chosen || !words[0]) {
    fputs("usage: evidence [--until-caught] [plans|judge] PROPERTY COUNT [FIRST_SEED]\n"
          "where PROPERTY is language, library, secrets, hostile, sweep or preview\n",
          stderr);
    return 2;
  }
  work.count = strtoull(words[0], NULL, 10);
  work.first = words[1] ? strtoull(words[1], NULL, 10) : 1;
  if (!judging) work.rules = grammar_load("tests/evidence/grammars", work.chosen->grammars);
  bool sound = true;
  if (printing)
    print_plans(&work);
  else
    sound = check_plans(&work);
  if (work.rules) grammar_free(work.rules);
  return !sound;
}
