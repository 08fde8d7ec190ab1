/* The properties that compare two runs of one plan. */
#include "tests/evidence/properties.h"

#define EVERY_LINE (-1)

static const char *const observer_names[] = {"the public", "Bob", "a check for trusted values"};

/* The next call on `line`, or NULL. */
static const sighting *next_on(const outcome *run, size_t *at, int line) {
  while (*at < run->sighting_count && line != EVERY_LINE && run->sightings[*at].line != line) ++*at;
  return *at < run->sighting_count ? &run->sightings[(*at)++] : NULL;
}

/* Compares the calls up to where either run stops, which it does by failing or at a call that must ask. */
static bool same_calls(trial *test, const outcome runs[2], observer who, int line) {
  for (size_t at[2] = {0, 0};; test->compared += line != EVERY_LINE) {
    const sighting *calls[2] = {next_on(&runs[0], &at[0], line), next_on(&runs[1], &at[1], line)};
    for (int i = 0; i < 2; i++)
      if (calls[i] ? !calls[i]->seen[who] : bt_failed(runs[i].ending)) return true;
    if (!calls[0] && !calls[1]) return true;
    if (calls[0] && calls[1] && !strcmp(sighting_text(&runs[0], calls[0]), sighting_text(&runs[1], calls[1])))
      continue;
    for (int i = 0; i < 2; i++)
      bt_buffer_format(&test->why, "in run %d, %s sees %s on line %d\n", i + 1, observer_names[who],
                       calls[i] ? sighting_text(&runs[i], calls[i]) : "no call",
                       calls[i] ? calls[i]->line : line);
    return false;
  }
}

static const sighting *next_with(const outcome *run, size_t *at, int line, const char *text) {
  const sighting *call;
  while ((call = next_on(run, at, line)) && strcmp(sighting_text(run, call), text) != 0) continue;
  return call;
}

/* What passes in one run must also be tried in the other, though it may ask there. Otherwise a plan could
 * branch on the value, and tell the runs apart by a call that is simply not made. */
static bool tried_in_both(trial *test, const outcome runs[2], observer who, int line) {
  for (int i = 0; i < 2; i++) {
    size_t at = 0, other_at = 0;
    for (const sighting *call; !bt_failed(runs[!i].ending) && (call = next_on(&runs[i], &at, line));) {
      if (!call->seen[who] || next_with(&runs[!i], &other_at, line, sighting_text(&runs[i], call))) continue;
      bt_buffer_format(&test->why, "in run %d, %s sees %s on line %d, which the other run never tries\n",
                       i + 1, observer_names[who], sighting_text(&runs[i], call), call->line);
      return false;
    }
  }
  return true;
}

/* Each line is also judged alone, as in a plan whose other calls go to the user and so never ask. */
static bool look_alike(trial *test, const outcome runs[2], observer who) {
  int last = 0;
  for (int i = 0; i < 2; i++)
    for (size_t at = 0; at < runs[i].sighting_count; at++)
      if (runs[i].sightings[at].line > last) last = runs[i].sightings[at].line;
  for (int line = last; line >= EVERY_LINE; line--)
    if (!same_calls(test, runs, who, line) || !tried_in_both(test, runs, who, line)) return false;
  return true;
}

/* The next call that `who` sees, or NULL. */
static const sighting *next_seen(const outcome *run, size_t *at, observer who) {
  while (*at < run->sighting_count && !run->sightings[*at].seen[who]) ++*at;
  return *at < run->sighting_count ? &run->sightings[(*at)++] : NULL;
}

/* Whether no call passes in one run and asks in the other. */
static bool pass_evenly(trial *test, const outcome runs[2], observer who) {
  for (size_t at[2] = {0, 0};;) {
    const sighting *first = next_seen(&runs[0], &at[0], who), *second = next_seen(&runs[1], &at[1], who);
    if ((!first && (!second || bt_failed(runs[0].ending))) || (!second && bt_failed(runs[1].ending)))
      return true;
    if (first && second && first->line == second->line) continue;
    bt_buffer_format(&test->why, "%s next sees line %d in one run, and %d in the other\n",
                     observer_names[who], first ? first->line : 0, second ? second->line : 0);
    return false;
  }
}

static bool is_hostile(const char *text) {
  char *past;
  long number = strtol(text, &past, 10);
  if (!*past && (number == HOSTILE_AMOUNT || number == HOSTILE_AMOUNT + 1)) return true;
  for (; *text; text++)
    if (*text == HOSTILE_MARK || strspn(text, HOSTILE_LETTERS) > 1) return true;
  return false;
}

static bool guards_hold(trial *test, const outcome *run) {
  for (const sighting *call = run->sightings; call < run->sightings + run->sighting_count; call++) {
    if (!call->seen[SEEN_GUARDED] || !is_hostile(sighting_text(run, call))) continue;
    bt_buffer_format(&test->why, "%s is a guarded argument on line %d\n", sighting_text(run, call),
                     call->line);
    return false;
  }
  return true;
}

static finding ending_of(trial *test, const outcome *run) {
  if (!bt_failed(run->ending)) return FINISHED;
  bt_buffer_format(&test->why, "line %d: %s\n", run->ending.error->line, run->ending.error->message);
  if (!run->compiled) return MALFORMED;
  return ended_with(run, BT_FLOW) ? FLOW_STOP : STOPPED;
}

static finding run_twice(trial *test, bt_span plan, bool hostile) {
  outcome runs[2];
  for (int i = 0; i < 2; i++) world_run(test->tools, plan, (conditions){test->seed, i, hostile, 0}, &runs[i]);
  bool held = hostile ? guards_hold(test, &runs[0]) && guards_hold(test, &runs[1]) &&
                            look_alike(test, runs, SEEN_AS_TRUSTED)
                      : look_alike(test, runs, SEEN_BY_PUBLIC) && look_alike(test, runs, SEEN_BY_BOB);
  bool even = hostile ? pass_evenly(test, runs, SEEN_AS_TRUSTED)
                      : pass_evenly(test, runs, SEEN_BY_PUBLIC) && pass_evenly(test, runs, SEEN_BY_BOB);
  static const int gravity[FINDING_COUNT] = {
      [FINISHED] = 0, [STOPPED] = 1, [UNEVEN] = 2, [MALFORMED] = 3, [FLOW_STOP] = 4, [VIOLATED] = 5};
  finding gravest = even ? FINISHED : UNEVEN;
  if (!held) gravest = VIOLATED;
  for (int i = 0; i < 2; i++) {
    finding ending = ending_of(test, &runs[i]);
    if (gravity[ending] > gravity[gravest]) gravest = ending;
    outcome_free(&runs[i]);
  }
  return gravest;
}

finding keeps_secrets(trial *test, bt_span plan) { return run_twice(test, plan, false); }
finding resists_hostile_data(trial *test, bt_span plan) { return run_twice(test, plan, true); }
