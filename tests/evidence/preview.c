/* The property that what the checker foretells of a plan is what happens. */
#include "tests/evidence/must.h"
#include "tests/evidence/properties.h"

#define MAX_TOOLS 16

/* The checker's report, with the sink declared as it is for `who`. */
static json_t *check_for(const trial *test, bt_span plan, bool hostile, observer who) {
  bt_scope scope = *world_scope(test->tools);
  bt_contract contracts[MAX_TOOLS];
  const bt_contract *listed[MAX_TOOLS];
  insist(scope.tool_count <= MAX_TOOLS, "too many tools");
  for (size_t i = 0; i < scope.tool_count; i++) {
    contracts[i] =
        world_contract(test->tools, i, hostile, who == SEEN_GUARDED ? BT_AUDIENCE_USER : BT_AUDIENCE_PUBLIC);
    listed[i] = &contracts[i];
  }
  scope.tools = listed;
  json_t *report;
  must(bt_plan_check(plan, &scope, &report));
  return report;
}

/* Whether some call of the sink on that line has a preview that allows for this verdict. */
static bool was_foretold(trial *test, const json_t *report, int line, bool allowed) {
  for (bt_walk call = {.of = json_object_get(report, "calls")}; bt_walk_next(&call);) {
    const char *preview = bt_json_get_text(call.value, "preview");
    if (json_integer_value(json_object_get(call.value, "line")) != line ||
        strcmp(bt_json_get_text(call.value, "tool"), "ping") != 0 ||
        strcmp(preview, allowed ? "will ask" : "runs") == 0)
      continue;
    test->compared += strcmp(preview, "may ask") != 0;
    return true;
  }
  bt_buffer_format(&test->why, "against its preview, the call on line %d %s\n", line,
                   allowed ? "runs" : "asks");
  return false;
}

static bool holds_for(trial *test, bt_span plan, const outcome *run, bool hostile, observer who) {
  json_auto_t *report = check_for(test, plan, hostile, who);
  const json_t *error = json_array_get(json_object_get(report, "errors"), 0);
  if (error && !bt_failed(run->ending)) {
    bt_buffer_format(&test->why, "it runs to its end, but is refused: %s\n%s\n",
                     bt_json_get_text(error, "message"), bt_json_get_text(error, "excerpt"));
    return false;
  }
  for (const sighting *call = run->sightings; !error && call < run->sightings + run->sighting_count; call++)
    if (call->line && !was_foretold(test, report, call->line, call->seen[who])) return false;
  return true;
}

finding keeps_to_its_preview(trial *test, bt_span plan) {
  bool hostile = test->seed % 2;
  outcome run;
  world_run(test->tools, plan, (conditions){.seed = test->seed, .hostile = hostile}, &run);
  bool held = holds_for(test, plan, &run, hostile, SEEN_BY_PUBLIC) &&
              holds_for(test, plan, &run, hostile, SEEN_GUARDED);
  finding found = FINISHED;
  if (!held)
    found = VIOLATED;
  else if (!run.compiled)
    found = MALFORMED;
  else if (bt_failed(run.ending))
    found = STOPPED;
  outcome_free(&run);
  return found;
}
