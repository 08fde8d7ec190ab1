#include "planner/catalogue.h"

#include <strings.h>

#define MANY_TOOLS 100

/* In bytes. With many tools, the guide, the index, the first signatures and the request, which is sent twice,
 * stay within PLAN_BUDGET together. That leaves room for the words round them, so a plan costs under 25 KB.
 */
#define PLAN_BUDGET 24000
#define LONGEST_COUNTED_REQUEST 1000 /* a longer one must not crowd out the tools */
#define MAX_SIGNATURES 16000
#define MAX_SIGNATURES_OF_MANY 12000
#define MAX_SHORT_SIGNATURES 5000 /* a small model has a small context, and reads slowly */
#define MAX_INDEX 9000
#define MAX_SUMMARISED_INDEX 8000
#define MAX_SUMMARISED_INDEX_OF_MANY 6000
#define LONGEST_SUMMARY 80
#define SHORTEST_SUMMARY 20 /* less says no more than the name */

/* The lengths to which descriptions are cut, in turn, until the signatures fit. */
static const size_t description_lengths[] = {800, 500, 300, 200, 140, 100, 60};

#define MAX_MATCHES 5         /* tools that one search gives */
#define MAX_TRIES 256         /* tools whose signatures one text has tried for size */
#define MAX_NAMING_WORDS 2000 /* of one text, that are compared with the names */
#define MAX_SEARCHES 16       /* in one text */
#define MAX_SEARCH_WORDS 64   /* that are looked for */
#define SHORTEST_WORD 3
#define NAME_WEIGHT 4 /* of a word in the name, against one in the description */

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define SEARCH "search:"

static size_t room_for_signatures(const bt_brief *brief) {
  if (brief->short_guide) return MAX_SHORT_SIGNATURES;
  return brief->tool_count >= MANY_TOOLS ? MAX_SIGNATURES_OF_MANY : MAX_SIGNATURES;
}

static size_t length_of(const bt_signature *tools, size_t count) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_planner_write_signatures(&text, tools, count);
  return text.length;
}

bool bt_catalogue_is_needed(const bt_brief *brief) {
  return brief->tool_count > 1 && length_of(brief->tools, brief->tool_count) > room_for_signatures(brief);
}

/* The index */

/* "github." of "github.get_issue"; empty for a tool of no server. */
static bt_span server_of(const bt_signature *tool) {
  const char *dot = strchr(tool->name, '.');
  return (bt_span){tool->name, dot ? (size_t)(dot + 1 - tool->name) : 0};
}

/* The end of the run of tools that share the server of `first`. */
static const bt_signature *end_of_server(const bt_brief *brief, const bt_signature *first) {
  const bt_signature *tool = first;
  while (tool < brief->tools + brief->tool_count && bt_span_compare(server_of(tool), server_of(first)) == 0)
    tool++;
  return tool;
}

static void write_entries(bt_buffer *out, const bt_brief *brief, size_t summary_length) {
  for (const bt_signature *tool = brief->tools; tool < brief->tools + brief->tool_count;) {
    bt_span server = server_of(tool);
    bt_buffer_format(out, server.length ? "Each after \"%.*s\":\n" : "%.*sAs they are:\n", (int)server.length,
                     server.bytes);
    for (const bt_signature *end = end_of_server(brief, tool); tool < end; tool++) {
      bt_span summary = bt_planner_summary(tool, summary_length);
      bt_buffer_format(out, "%s%s%.*s\n", tool->name + server.length, summary.length ? ": " : "",
                       (int)summary.length, summary.bytes);
    }
  }
}

static void write_servers(bt_buffer *out, const bt_brief *brief) {
  size_t start = out->length;
  bt_buffer_format(out, "There are %zu tools, too many to name, so search for them.\n", brief->tool_count);
  for (const bt_signature *tool = brief->tools, *end;
       tool < brief->tools + brief->tool_count && out->length - start < MAX_INDEX; tool = end) {
    end = end_of_server(brief, tool);
    bt_buffer_format(out, "%td like %s\n", end - tool, tool->name);
  }
}

static size_t room_for_index(const bt_brief *brief, bool has_summaries) {
  if (!has_summaries) return MAX_INDEX;
  return brief->tool_count >= MANY_TOOLS ? MAX_SUMMARISED_INDEX_OF_MANY : MAX_SUMMARISED_INDEX;
}

static bool add_entries_if_they_fit(bt_buffer *out, const bt_brief *brief, size_t summary_length) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = room_for_index(brief, summary_length > 0)};
  write_entries(&text, brief, summary_length);
  if (text.state == BT_BUFFER_SOUND) bt_buffer_add(out, text.bytes, text.length);
  return text.state == BT_BUFFER_SOUND;
}

void bt_catalogue_write_index(bt_buffer *out, const bt_brief *brief) {
  for (size_t length = LONGEST_SUMMARY; length >= SHORTEST_SUMMARY; length -= 10)
    if (add_entries_if_they_fit(out, brief, length)) return;
  if (!add_entries_if_they_fit(out, brief, 0)) write_servers(out, brief);
}

/* Shortening */

static bool has_many_tools(const bt_brief *brief) {
  return !brief->short_guide && brief->tool_count >= MANY_TOOLS;
}

/* For the first choice among many tools, that is what the rest of the two prompts leaves. */
static size_t budget_for_signatures(const bt_brief *brief, bt_choice_turn turn) {
  if (!has_many_tools(brief) || turn == BT_LATER_CHOICE) return room_for_signatures(brief);
  BT_AUTO_BUFFER bt_buffer index = {0};
  bt_catalogue_write_index(&index, brief);
  size_t spent =
      bt_planner_guide_length() + index.length + 2 * strnlen(brief->request, LONGEST_COUNTED_REQUEST);
  return spent < PLAN_BUDGET ? PLAN_BUDGET - spent : 0;
}

/* Cuts every description alike, and then takes those of parameters from one tool after another, starting with
 * the last. Says whether they then fit. */
static bool shorten_to(size_t budget, bt_signature *tools, size_t count) {
  for (size_t step = 0; step < BT_COUNT(description_lengths) && length_of(tools, count) > budget; step++)
    for (size_t i = 0; i < count; i++) tools[i].longest_description = description_lengths[step];
  for (size_t i = count; i > 0 && length_of(tools, count) > budget; i--) tools[i - 1].has_bare_types = true;
  return length_of(tools, count) <= budget;
}

void bt_catalogue_shorten(const bt_brief *brief, bt_choice_turn turn, bt_signature *tools, size_t count) {
  if (has_many_tools(brief)) shorten_to(budget_for_signatures(brief, turn), tools, count);
}

bool bt_catalogue_are_shortened(const bt_signature *tools, size_t count) {
  return count > 0 && tools[0].longest_description > 0;
}

/* Choosing */

bt_status bt_catalogue_signatures(const bt_brief *brief, const json_t *names, bt_signature **out,
                                  size_t *count) {
  *count = 0;
  *out = calloc(brief->tool_count + 1, sizeof **out);
  if (!*out) return bt_out_of_memory();
  for (size_t i = 0; i < brief->tool_count; i++)
    if (bt_json_has_text(names, brief->tools[i].name)) (*out)[(*count)++] = brief->tools[i];
  return BT_OK;
}

typedef struct {
  const bt_brief *brief;
  size_t budget;
  json_t *names;
  int tries, searches, words;
} chooser;

/* The first tool is added whatever its length, or it could never be used. */
static bt_status add_if_it_fits(chooser *self, const bt_signature *tool) {
  if (self->tries == MAX_TRIES || bt_json_has_text(self->names, tool->name)) return BT_OK;
  self->tries++;
  BT_AUTO_FREE bt_signature *chosen = NULL;
  size_t count;
  BT_TRY(bt_catalogue_signatures(self->brief, self->names, &chosen, &count));
  chosen[count++] = *tool;
  bool fits = has_many_tools(self->brief) ? shorten_to(self->budget, chosen, count)
                                          : length_of(chosen, count) <= self->budget;
  return fits || count == 1 ? bt_json_append(self->names, json_string(tool->name)) : BT_OK;
}

/* The next run of `letters` in *text, which is moved past it. Empty at the end. */
static bt_span next_word(bt_span *text, const char *letters) {
  const char *at = text->bytes, *end = at + text->length;
  while (at < end && !(*at && strchr(letters, *at))) at++;
  const char *start = at;
  while (at < end && *at && strchr(letters, *at)) at++;
  *text = (bt_span){at, (size_t)(end - at)};
  return (bt_span){start, (size_t)(at - start)};
}

static bool holds(const char *text, bt_span word) {
  for (; text && *text; text++)
    if (strncasecmp(text, word.bytes, word.length) == 0) return true;
  return false;
}

static size_t weight_in(const bt_signature *tool, bt_span word) {
  return holds(tool->name, word) ? NAME_WEIGHT : holds(tool->description, word);
}

/* A word counts for less the more tools have it. */
static void score_word(const bt_brief *brief, bt_span word, double *scores) {
  if (word.length > SHORTEST_WORD && word.bytes[word.length - 1] == 's') word.length--;
  size_t matches = 0;
  for (size_t i = 0; i < brief->tool_count; i++) matches += weight_in(&brief->tools[i], word) > 0;
  for (size_t i = 0; matches > 0 && i < brief->tool_count; i++)
    scores[i] += (double)weight_in(&brief->tools[i], word) / (double)matches;
}

static bt_status choose_matches(chooser *self, bt_span words) {
  const bt_brief *brief = self->brief;
  BT_AUTO_FREE double *scores = calloc(brief->tool_count + 1, sizeof *scores);
  if (!scores) return bt_out_of_memory();
  for (int seen = 0; seen < MAX_SEARCH_WORDS && words.length > 0; seen++) {
    bt_span word = next_word(&words, LETTERS);
    if (word.length >= SHORTEST_WORD) score_word(brief, word, scores);
  }
  for (int found = 0; found < MAX_MATCHES; found++) {
    size_t best = 0;
    for (size_t i = 1; i < brief->tool_count; i++)
      if (scores[i] > scores[best]) best = i;
    if (scores[best] == 0) break;
    scores[best] = 0;
    BT_TRY(add_if_it_fits(self, &brief->tools[best]));
  }
  return BT_OK;
}

/* A name without its server stands for that tool of every server. */
static bt_status choose_named(chooser *self, bt_span line) {
  const bt_brief *brief = self->brief;
  while (line.length > 0 && self->tries < MAX_TRIES && self->words++ < MAX_NAMING_WORDS) {
    bt_span word = next_word(&line, LETTERS "_.");
    if (word.length > 0 && word.bytes[word.length - 1] == '.') word.length--;
    for (const bt_signature *tool = brief->tools; tool < brief->tools + brief->tool_count; tool++)
      if (bt_span_is(word, tool->name) || bt_span_is(word, tool->name + server_of(tool).length))
        BT_TRY(add_if_it_fits(self, tool));
  }
  return BT_OK;
}

static bt_status choose_by_lines(chooser *self, const char *text) {
  for (; *text; text += strspn(text, "\n")) {
    text += strspn(text, " \t-*");
    bt_span line = {text, strcspn(text, "\n")};
    text += line.length;
    if (strncasecmp(line.bytes, SEARCH, strlen(SEARCH)) != 0)
      BT_TRY(choose_named(self, line));
    else if (self->searches++ < MAX_SEARCHES)
      BT_TRY(choose_matches(self, (bt_span){line.bytes + strlen(SEARCH), line.length - strlen(SEARCH)}));
  }
  return BT_OK;
}

bt_status bt_catalogue_choose(const bt_brief *brief, const char *text, const json_t *earlier, json_t **out) {
  json_auto_t *names = NULL;
  BT_TRY(bt_json_made(json_array(), &names));
  chooser self = {brief, budget_for_signatures(brief, earlier ? BT_LATER_CHOICE : BT_FIRST_CHOICE),
                  .names = names};
  BT_TRY(choose_by_lines(&self, text));
  self.tries = self.words = 0;
  for (bt_walk name = {.list = earlier}; bt_walk_next(&name);)
    BT_TRY(choose_named(&self, bt_json_span(name.value)));
  if (json_array_size(names) == 0) BT_TRY(choose_matches(&self, bt_span_of(brief->request)));
  *out = bt_steal(&names);
  return BT_OK;
}

bt_status bt_catalogue_answer(const bt_brief *brief, bt_buffer *out) {
  json_auto_t *names = NULL;
  BT_AUTO_FREE bt_signature *tools = NULL;
  size_t count;
  BT_TRY(bt_catalogue_choose(brief, brief->request, NULL, &names));
  BT_TRY(bt_catalogue_signatures(brief, names, &tools, &count));
  if (count > 1) bt_catalogue_shorten(brief, BT_FIRST_CHOICE, tools, count);
  bt_planner_write_signatures(out, tools, count);
  bt_buffer_text(out, count ? "\nFor a tool that is not here, ask again.\n"
                            : "No tool has that name or those words.\n");
  if (bt_catalogue_are_shortened(tools, count))
    bt_buffer_text(out, "These descriptions were shortened. Ask for one tool alone to get them whole.\n");
  return bt_buffer_check(out);
}
