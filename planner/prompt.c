/* The planner's first prompt: the guide, the tools and the task. */
#include "planner/planner.h"

#include "base/embed.h"
#include "base/text.h"
#include "planner/catalogue.h"
#include "planner/small/small.h"

#define UNTYPED_RESULTS "Where no result type is given, have `llm.ask` read the result.\n"

BT_EMBED(planner_guide, "planner/guide.md")

/* Appends "; WHAT a, b" unless there are no names. */
static void write_names(bt_buffer *out, const char *what, const json_t *names) {
  for (bt_walk name = {.list = names}; bt_walk_next(&name);) {
    if (name.index == 0) bt_buffer_format(out, "; %s ", what);
    bt_buffer_format(out, "%s%s", name.index ? ", " : "", bt_json_span(name.value).bytes);
  }
}

static bool is(const char *text, const char *wanted) { return text && strcmp(text, wanted) == 0; }

static void write_marks(bt_buffer *out, const bt_signature *tool) {
  bool takes_anything = is(tool->effect, "read") && (!tool->audience || is(tool->audience, "user"));
  bt_buffer_text(out, tool->effect ? tool->effect : "unknown effect");
  if (is(tool->audience, "public")) bt_buffer_text(out, ", seen by anyone");
  if (is(tool->audience, "computed")) bt_buffer_text(out, ", seen by others");
  write_names(out, "sent to:", tool->recipients);
  if (!takes_anything) write_names(out, "free:", tool->free);
  write_names(out, "hands over private data:", tool->discloses);
  if (tool->trusted)
    bt_buffer_text(out, "; trusted result");
  else
    write_names(out, "trusted fields:", tool->trusted_paths);
  bool has_trust = tool->trusted || json_array_size(tool->trusted_paths) > 0;
  if (has_trust && !tool->lookup && tool->params->field_count > 0)
    bt_buffer_text(out, " (given trusted arguments)");
  if (tool->public_result) bt_buffer_text(out, "; public result");
}

static size_t longest_of(const bt_signature *tool) {
  return tool->longest_description ? tool->longest_description : SIZE_MAX;
}

static void write_type(bt_buffer *out, const bt_signature *tool, const bt_type *type) {
  bt_type_write_briefly(out, type, tool->has_bare_types ? 0 : longest_of(tool));
}

/* A description's later lines are indented, so that each tool stays one entry. */
static void write_description(bt_buffer *out, const bt_signature *tool) {
  BT_AUTO_BUFFER bt_buffer description = {0};
  if (tool->description) bt_shorten(&description, bt_span_of(tool->description), longest_of(tool));
  for (const char *line = bt_buffer_string(&description); *line;) {
    size_t length = strcspn(line, "\r\n");
    if (length > 0) bt_buffer_format(out, "  %.*s\n", (int)length, line);
    line += length + (line[length] != '\0');
  }
}

/* Many tools return the same record, and writing it once can halve the prompt. */
#define MIN_SHARED_TYPE_LENGTH 60

static const bt_type *item_of(const bt_type *type) {
  return type && type->kind == BT_TYPE_LIST && !type->optional && !type->description ? type->element : type;
}

/* `seen` maps the text of each earlier result, or of its element, to how a later tool refers to it. */
static void write_result(bt_buffer *out, const bt_signature *tool, json_t *seen) {
  const bt_type *item = item_of(tool->returns);
  bool list = item != tool->returns;
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_type_write(&text, item, true);
  const char *reference = bt_json_get_text(seen, bt_buffer_string(&text));
  bt_buffer_text(out, " -> ");
  if (reference) {
    bt_buffer_format(out, list ? "{ %s }" : "%s", reference);
    return;
  }
  write_type(out, tool, tool->returns);
  if (text.state == BT_BUFFER_SOUND && text.length >= MIN_SHARED_TYPE_LENGTH)
    json_object_set_new(seen, text.bytes,
                        bt_json_format("<%s of %s>", list ? "an element" : "the result", tool->name));
}

void bt_planner_write_signatures(bt_buffer *out, const bt_signature *tools, size_t count) {
  json_auto_t *seen = json_object(); /* without it, each type is written in full */
  for (const bt_signature *tool = tools; tool < tools + count; tool++) {
    bt_buffer_text(out, tool->name);
    write_type(out, tool, tool->params);
    if (tool->returns) write_result(out, tool, seen);
    bt_buffer_text(out, "\n  [");
    write_marks(out, tool);
    bt_buffer_text(out, "]\n");
    write_description(out, tool);
  }
}

bt_span bt_planner_summary(const bt_signature *tool, size_t most) {
  const char *text = tool->description ? tool->description : "";
  text += strspn(text, " \t\r\n");
  size_t length = strcspn(text, "\r\n");
  const char *stop = memmem(text, length, ". ", 2);
  if (stop) length = (size_t)(stop - text);
  if (length > most) {
    const char *space = memrchr(text, ' ', most + 1);
    length = space ? (size_t)(space - text) : 0;
  }
  return (bt_span){text, length - (length > 0 && text[length - 1] == '.')};
}

size_t bt_planner_guide_length(void) { return planner_guide().length; }

static void write_guide_alone(bt_buffer *out) {
  bt_buffer_add(out, planner_guide().bytes, planner_guide().length);
  bt_buffer_text(out, "\n# Tools\n");
}

static void write_guide_and_signatures(bt_buffer *out, const bt_brief *brief) {
  write_guide_alone(out);
  bt_buffer_text(out, brief->tool_count ? UNTYPED_RESULTS "\n" : "There are none.\n");
  bt_planner_write_signatures(out, brief->tools, brief->tool_count);
}

void bt_planner_write_guide(bt_buffer *out, const bt_brief *brief) {
  if (!bt_catalogue_is_needed(brief)) {
    write_guide_and_signatures(out, brief);
    return;
  }
  write_guide_alone(out);
  bt_buffer_text(out, UNTYPED_RESULTS
                 "This is only an index. Before you use a tool, get its signature: call `guide` "
                 "with `tools` set to their names, or to lines of \"search: WORDS\".\n\n");
  bt_catalogue_write_index(out, brief);
}

void bt_planner_write_plan_system(bt_buffer *out, const bt_brief *brief, bool chosen) {
  if (brief->short_guide) {
    bt_small_write_system(out, brief);
    return;
  }
  write_guide_and_signatures(out, brief);
  if (!chosen || brief->grammar) return;
  bt_buffer_text(out,
                 "\nThere are many more tools. If you need another, reply with no plan, but a " BT_TOOLS_FENCE
                 " block that holds its name or a line \"search: WORDS\".\n");
  if (bt_catalogue_are_shortened(brief->tools, brief->tool_count))
    bt_buffer_text(out, "The descriptions above were shortened. Do the same if you need them whole.\n");
}

void bt_planner_write_system(bt_buffer *out, const bt_brief *brief) {
  if (!bt_catalogue_is_needed(brief)) {
    bt_planner_write_plan_system(out, brief, false);
    return;
  }
  bt_buffer_text(
      out,
      "You turn the user's request into a program, but first you choose its tools from this index. Reply "
      "with the names of those that it may need, one on a line, and nothing else. Include those that "
      "find what the others act on. To look for a tool by what it does, write a line \"search: WORDS\". "
      "You will then be shown their signatures.\n\n");
  bt_catalogue_write_index(out, brief);
}

static void write_turns(bt_buffer *out, const json_t *turns) {
  for (bt_walk turn = {.list = turns}; bt_walk_next(&turn);) {
    const char *request = bt_json_get_text(turn.value, "request"),
               *plan = bt_json_get_text(turn.value, "plan");
    const char *name = bt_json_get_text(turn.value, "name");
    bt_buffer_format(out, "Earlier request, not to be done again: %s\n",
                     request ? request : "(a saved plan)");
    if (plan) bt_buffer_format(out, "```lua\n%s\n```\n", plan);
    if (name) bt_buffer_format(out, "Its result is earlier.%s.\n", name);
    bt_buffer_char(out, '\n');
  }
}

static void write_handles(bt_buffer *out, const bt_planner_handle *handles, size_t count) {
  bt_buffer_text(out, "Values that the plan can read, and you cannot see:\n");
  for (const bt_planner_handle *handle = handles; handle < handles + count; handle++) {
    bt_buffer_format(out, "  %s.%s (%s): ", handle->table, handle->name, handle->trust);
    if (handle->type)
      bt_type_write(out, handle->type, true);
    else
      bt_buffer_text(out, "\"any\"");
    bt_buffer_char(out, '\n');
  }
}

static void write_demands(bt_buffer *out, const bt_brief *brief) {
  if (brief->made) {
    bt_buffer_text(out,
                   "An earlier plan for this request was stopped, since the tools or instructions changed. "
                   "Do what is left, and repeat no change. It made these calls:");
    for (bt_walk tool = {.of = brief->made}; bt_walk_next(&tool);)
      bt_buffer_format(out, "%s %s", tool.index ? "," : "", bt_json_span(tool.value).bytes);
    bt_buffer_char(out, '\n');
  }
  if (is(brief->first_call, "*"))
    bt_buffer_text(out, "The plan must call at least one tool.\n");
  else if (brief->first_call)
    bt_buffer_format(out, "The plan's first call must be to %s.\n", brief->first_call);
  if (!brief->returns) return;
  bt_buffer_text(out, "A program reads the answer, so the plan must return a value of this type: ");
  bt_type_write(out, brief->returns, true);
  bt_buffer_char(out, '\n');
}

void bt_planner_write_task(bt_buffer *out, const bt_brief *brief) {
  if (brief->instructions && *brief->instructions)
    bt_buffer_format(out, "Instructions: %s\n\n", brief->instructions);
  write_turns(out, brief->turns);
  if (brief->handle_count) write_handles(out, brief->handles, brief->handle_count);
  if (brief->user) bt_buffer_format(out, "User: %s\n", brief->user);
  if (brief->today) bt_buffer_format(out, "Today: %s\n", brief->today);
  if (brief->time) bt_buffer_format(out, "Local time: %s\n", brief->time);
  if (brief->short_guide) bt_small_write_days(out, brief);
  write_demands(out, brief);
  bt_buffer_format(out, "Request: %s", brief->request);
}
