/* The calls that await a person, with all that is known of each. */
#include "cli/render.h"

static void render_sentences(FILE *stream, const char *margin, const json_t *sentences) {
  for (bt_walk sentence = {.of = sentences}; bt_walk_next(&sentence);)
    cli_line(stream, "%s%s", margin, bt_json_span(sentence.value).bytes);
}

static const char *as_json(const json_t *value, bt_buffer *out) {
  bt_buffer_truncate(out, 0);
  bt_json_write(out, value, BT_JSON_ESCAPED);
  return bt_buffer_string(out);
}

/* ---- Evidence ---- */

static void render_passage(FILE *stream, const json_t *passage) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  const json_t *field = json_object_get(passage, "field");
  bool is_whole = !*bt_json_text_at(passage, "before") && !*bt_json_text_at(passage, "after");
  if (json_is_string(field))
    cli_line(stream, "        It stands in %s, %s the field %s:", bt_json_text_at(passage, "source"),
             is_whole ? "as" : "in", as_json(field, &text));
  else
    cli_line(stream, is_whole ? "        It is a whole value in %s." : "        It stands in %s:",
             bt_json_text_at(passage, "source"));
  for (bt_walk fact = {.of = json_object_get(passage, "about")}; bt_walk_next(&fact);)
    cli_line(stream, "          - %s: %s", bt_json_text_at(fact.value, "name"),
             as_json(json_object_get(fact.value, "text"), &text));
  if (is_whole) return;
  bt_buffer_truncate(&text, 0);
  bt_buffer_format(&text, "%s>>%s<<%s", bt_json_text_at(passage, "before"), bt_json_text_at(passage, "match"),
                   bt_json_text_at(passage, "after"));
  cli_block(stream, "          | ", bt_buffer_span(&text));
}

static void render_item(FILE *stream, const json_t *item) {
  BT_AUTO_BUFFER bt_buffer value = {0};
  const char *role = bt_json_text_at(item, "role");
  if (strcmp(role, "link") == 0)
    cli_line(stream, "      It holds the address %s.", as_json(json_object_get(item, "value"), &value));
  else if (strcmp(role, "recipient") == 0 && !*bt_json_text_at(item, "path"))
    cli_line(stream, "    It reaches %s.", as_json(json_object_get(item, "value"), &value));
  render_sentences(stream, "        ", json_object_get(item, "findings"));
  for (bt_walk passage = {.of = json_object_get(item, "passages")}; bt_walk_next(&passage);)
    render_passage(stream, passage.value);
}

/* `path` is "" for the evidence that belongs to no argument. */
static void render_evidence(FILE *stream, const json_t *call, const char *path) {
  for (bt_walk item = {.of = json_object_get(call, "evidence")}; bt_walk_next(&item);)
    if (strcmp(bt_json_text_at(item.value, "path"), path) == 0) render_item(stream, item.value);
}

/* ---- Arguments ---- */

static const char *author_of(const json_t *call, const json_t *part) {
  if (json_object_get(json_object_get(call, "corrected"), bt_json_text_at(part, "parameter")))
    return "[corrected by a person]";
  if (strcmp(bt_json_text_at(part, "trust"), "untrusted") == 0) return "[an outsider may have written]";
  if (strcmp(bt_json_text_at(part, "trust"), "chosen") == 0) return "[an outsider may have chosen]";
  return "[trusted]";
}

static void render_part(FILE *stream, const json_t *call, const json_t *part) {
  const char *text = bt_json_text_at(part, "text");
  json_auto_t *value = NULL;
  /* Text of many lines, such as a diff, is easier to judge as lines. A carriage return would not show there.
   */
  bool as_lines = text[0] == '"' && bt_succeeded(bt_json_parse(bt_span_of(text), &value)) &&
                  strchr(json_string_value(value), '\n') &&
                  !memchr(json_string_value(value), '\r', json_string_length(value));
  cli_line(stream, "    %s %s =%s%s", author_of(call, part), bt_json_text_at(part, "path"),
           as_lines ? "" : " ", as_lines ? "" : text);
  if (as_lines) cli_block(stream, "        | ", bt_json_span(value));
  if (*bt_json_text_at(part, "origin")) cli_line(stream, "        %s", bt_json_text_at(part, "origin"));
  render_evidence(stream, call, bt_json_text_at(part, "path"));
}

/* ---- The call ---- */

static void render_circumstances(FILE *stream, const json_t *call) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  const json_t *doubt = json_object_get(call, "doubt"), *completes = json_object_get(call, "completes");
  char time[32];
  if (doubt)
    cli_line(stream, "    IN DOUBT: it was started at %s, with the key %s",
             cli_time(json_object_get(doubt, "started"), time), bt_json_text_at(doubt, "key"));
  if (completes)
    cli_line(stream, "    It completes %s %s", bt_json_text_at(completes, "tool"),
             as_json(json_object_get(completes, "args"), &text));
  if (json_array_size(json_object_get(call, "summary"))) cli_line(stream, "    If you accept, then unasked:");
  render_sentences(stream, "      - ", json_object_get(call, "summary"));
}

static void render_exposure(FILE *stream, const json_t *exposure) {
  BT_AUTO_BUFFER bt_buffer who = {0};
  BT_AUTO_BUFFER bt_buffer what = {0};
  BT_AUTO_BUFFER bt_buffer sources = {0};
  const char *from = cli_joined(json_object_get(exposure, "from"), ", ", &sources);
  cli_line(stream, "    Would newly see %s%s%s%s: %s",
           cli_joined(json_object_get(exposure, "what"), ", ", &what), *from ? " (from " : "", from,
           *from ? ")" : "", as_json(json_object_get(exposure, "who"), &who));
}

static void render_approvers(FILE *stream, const json_t *call) {
  BT_AUTO_BUFFER bt_buffer names = {0};
  for (bt_walk rule = {.of = json_object_get(call, "approvers")}; bt_walk_next(&rule);) {
    const char *among = cli_joined(json_object_get(rule.value, "among"), ", ", &names);
    const char *except = bt_json_text_at(rule.value, "except");
    cli_line(stream, "    People who must accept: %lld%s%s%s%s",
             json_integer_value(json_object_get(rule.value, "count")), *among ? ", among " : "", among,
             *except ? ", other than " : "", except);
  }
  if (json_array_size(json_object_get(call, "accepted_by")))
    cli_line(stream, "    Accepted so far by %s",
             cli_joined(json_object_get(call, "accepted_by"), ", ", &names));
  if (*bt_json_text_at(call, "refused_by"))
    cli_line(stream, "    Already refused by %s", bt_json_text_at(call, "refused_by"));
}

/* For those who know the plan. Several origins make no path: one need not have led to the next. */
static void render_details(FILE *stream, const json_t *call) {
  BT_AUTO_BUFFER bt_buffer origins = {0};
  if (!json_object_get(call, "summary")) cli_line(stream, "    Why: %s", bt_json_text_at(call, "why"));
  for (bt_walk path = {.of = json_object_get(call, "path")}; bt_walk_next(&path);)
    cli_line(stream, "    %s of %s: %s", json_array_size(path.value) == 1 ? "Path" : "Origins",
             path.key.bytes, cli_joined(path.value, "; ", &origins));
}

static void render_briefing(FILE *stream, const json_t *call, size_t number) {
  cli_line(stream, "%3zu. [ask] %s, on line %lld", number, bt_json_text_at(call, "tool"),
           json_integer_value(json_object_get(call, "line")));
  if (*bt_json_text_at(call, "does")) cli_line(stream, "    What it does: %s", bt_json_text_at(call, "does"));
  render_circumstances(stream, call);
  render_sentences(stream, "    ", json_object_get(call, "reasons"));
  for (bt_walk part = {.of = json_object_get(call, "parts")}; bt_walk_next(&part);)
    if (!json_object_get(call, "summary")) render_part(stream, call, part.value);
  render_evidence(stream, call, "");
  render_details(stream, call);
  for (bt_walk exposure = {.of = json_object_get(call, "exposure")}; bt_walk_next(&exposure);)
    render_exposure(stream, exposure.value);
  render_sentences(stream, "    WARNING: ", json_object_get(call, "warnings"));
  render_approvers(stream, call);
  if (*bt_json_text_at(call, "offer"))
    cli_line(stream, "    Offer (approve --grant): %s", bt_json_text_at(call, "offer"));
}

void cli_render_awaited(FILE *stream, const json_t *report) {
  const json_t *first_rule = NULL;
  for (bt_walk call = {.of = json_object_get(report, "calls")}; bt_walk_next(&call);) {
    if (!cli_is_awaited(call.value)) continue;
    render_briefing(stream, call.value, call.index + 1);
    if (!json_is_string(first_rule)) first_rule = json_object_get(call.value, "rule");
  }
  if (!json_is_string(first_rule)) return;
  cli_line(stream, "To let such a call run unasked, add this to the configuration:");
  cli_block(stream, "    ", bt_json_span(first_rule));
}
