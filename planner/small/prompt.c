/* The prompt for a small model. It leaves out labels: such a model cannot use them, and the gate needs no
 * help. */
#include "planner/small/small.h"

#include "base/embed.h"
#include <time.h>

#define MAX_DESCRIPTION 200 /* bytes */
#define SECONDS_IN_A_DAY 86400

/* The grammar has no agents. A small model cannot be relied on for grants, so each effect of its agent asks.
 */
#define AGENTS                                                                                               \
  "- Only if each step depends on what the last one showed, write `llm.agent(task, { tools = { a, b } })`. " \
  "It does the task with those tools.\n"

BT_EMBED(short_guide, "planner/small/guide.md")

void bt_small_write_system(bt_buffer *out, const bt_brief *brief) {
  bt_buffer_add(out, short_guide().bytes, short_guide().length);
  if (!brief->grammar) bt_buffer_text(out, AGENTS);
  bt_buffer_text(out, brief->tool_count ? "\nTools:\n" : "\nThere are no tools.\n");
  for (const bt_signature *tool = brief->tools; tool < brief->tools + brief->tool_count; tool++) {
    bt_span summary = bt_planner_summary(tool, MAX_DESCRIPTION);
    bt_buffer_text(out, tool->name);
    bt_type_write(out, tool->params, true);
    if (tool->returns && tool->returns->kind != BT_TYPE_ANY) {
      bt_buffer_text(out, " -> ");
      bt_type_write(out, tool->returns, false);
    }
    bt_buffer_format(out, "%s%.*s\n", summary.length ? " -- " : "", (int)summary.length, summary.bytes);
  }
  bt_small_write_examples(out, brief);
}

static const char *const weekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};

static void write_day_if_named(bt_buffer *out, const char *request, const char *name, time_t day) {
  struct tm date;
  char text[sizeof "YYYY-MM-DD"];
  if (strcasestr(request, name) && gmtime_r(&day, &date) && strftime(text, sizeof text, "%Y-%m-%d", &date))
    bt_buffer_format(out, "%s: %s\n", name, text);
}

void bt_small_write_days(bt_buffer *out, const bt_brief *brief) {
  struct tm date = {0};
  if (!brief->today || !strptime(brief->today, "%Y-%m-%d", &date)) return;
  time_t today = timegm(&date);
  write_day_if_named(out, brief->request, "Yesterday", today - SECONDS_IN_A_DAY);
  write_day_if_named(out, brief->request, "Tomorrow", today + SECONDS_IN_A_DAY);
  bool is_past = strcasestr(brief->request, "last ") != NULL;
  for (time_t days = 1; days <= 7; days++) {
    time_t offset = is_past ? -days : days;
    write_day_if_named(out, brief->request, weekdays[(date.tm_wday + 7 + offset) % 7],
                       today + offset * SECONDS_IN_A_DAY);
  }
}
