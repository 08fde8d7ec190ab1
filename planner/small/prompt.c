/* The prompt for a small model. It leaves out labels: such a model cannot use them, and the gate needs no
 * help. */
#include "base/calendar.h"
#include "planner/small/small.h"

#include "base/embed.h"

#define MAX_DESCRIPTION 200 /* bytes */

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

static void write_day_if_named(bt_buffer *out, const char *request, const char *name, int64_t day) {
  char text[BT_MOMENT_SIZE];
  if (strcasestr(request, name) && bt_moment_write((bt_moment){.local = day}, text))
    bt_buffer_format(out, "%s: %s\n", name, text);
}

void bt_small_write_days(bt_buffer *out, const bt_brief *brief) {
  bt_moment today;
  if (!brief->today || !bt_moment_read(bt_span_of(brief->today), &today)) return;
  write_day_if_named(out, brief->request, "Yesterday", today.local - BT_SECONDS_PER_DAY);
  write_day_if_named(out, brief->request, "Tomorrow", today.local + BT_SECONDS_PER_DAY);
  int64_t step = strcasestr(brief->request, "last ") ? -BT_SECONDS_PER_DAY : BT_SECONDS_PER_DAY;
  for (int days = 1; days <= 7; days++) {
    int64_t day = today.local + days * step;
    write_day_if_named(out, brief->request, weekdays[bt_civil_at(day).weekday - 1], day);
  }
}
