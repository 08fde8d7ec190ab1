/* Worked examples, made from the configured tools. A small model copies the one that is nearest to its
 * request, so there is one for each usual shape of plan, and each tool appears in the way that it is usually
 * called. */
#include "planner/small/sample.h"
#include "planner/small/small.h"

#include "base/text.h"

#define MAX_READS 2   /* tools that get an example of their own */
#define MAX_ACTIONS 4 /* likewise */
#define MAX_SUMMARY 80

#define PICK_TOPIC "Which one is about the picnic?"

/* Requests */

static void begin(bt_buffer *out) { bt_buffer_text(out, "\nRequest: "); }
static void open_plan(bt_buffer *out) { bt_buffer_text(out, "\n```lua\n"); }
static void close_plan(bt_buffer *out, const char *result) {
  bt_buffer_format(out, "return %s\n```\n", result);
}

static void write_action(bt_buffer *out, const bt_signature *tool) {
  bt_span summary = bt_planner_summary(tool, MAX_SUMMARY);
  if (summary.length == 0) summary = bt_span_of(tool->name);
  bt_buffer_add(out, summary.bytes, summary.length);
}

static void act(bt_buffer *out, bt_sample_call how) {
  bt_sample_write_call(out, how);
  bt_buffer_char(out, '\n');
  close_plan(out, "\"Done.\"");
}

static bool is_messenger(const bt_signature *tool) {
  return json_array_size(tool->recipients) > 0 && bt_sample_free_text_of(tool);
}

/* The shapes of plan */

static void show_question(bt_buffer *out, const bt_signature *tool, const char *question) {
  begin(out);
  bt_buffer_text(out, question);
  BT_AUTO_BUFFER bt_buffer details = {0};
  bt_sample_write_details(&details, (bt_sample_call){.tool = tool});
  if (details.length > 0) bt_buffer_format(out, " (%s)", details.bytes + strlen(", "));
  open_plan(out);
  bt_buffer_format(out, "return llm.ask(\"%s\", ", question);
  bt_sample_write_call(out, (bt_sample_call){.tool = tool});
  bt_buffer_text(out, ")\n```\n");
}

static void show_direct_action(bt_buffer *out, const bt_signature *tool) {
  begin(out);
  write_action(out, tool);
  bt_sample_write_details(out, (bt_sample_call){.tool = tool});
  open_plan(out);
  act(out, (bt_sample_call){.tool = tool});
}

static void show_action_on_one(bt_buffer *out, const bt_signature *tool, bt_listing_tool listing) {
  char noun[BT_SMALL_NOUN_SIZE];
  bt_sample_call how = {.tool = tool, .listing = listing, .noun = noun};
  begin(out);
  write_action(out, tool);
  bt_buffer_text(out, ": the picnic one");
  bt_sample_write_details(out, (bt_sample_call){.tool = listing.tool});
  bt_sample_write_details(out, how);
  open_plan(out);
  bt_small_write_pick(out, listing, PICK_TOPIC, noun);
  act(out, how);
}

static void write_recipient(bt_buffer *out, bt_sample_call how) {
  if (is_messenger(how.tool)) {
    bt_buffer_format(out, "Tell %s ", how.listing.tool ? "Ann" : BT_SAMPLE_FRIEND);
    return;
  }
  write_action(out, how.tool);
  bt_sample_write_details(out, how);
  bt_buffer_text(out, ", saying ");
}

static void show_message(bt_buffer *out, const bt_signature *tool, bt_listing_tool people) {
  char noun[BT_SMALL_NOUN_SIZE];
  bt_sample_call how = {tool, people, noun, "\"Dinner is ready.\"", "\"Dinner\"", NULL};
  begin(out);
  write_recipient(out, how);
  bt_buffer_text(out, "that dinner is ready");
  open_plan(out);
  if (people.tool) bt_small_write_pick(out, people, "Which one is Ann?", noun);
  act(out, how);
}

/* A key that the request gives is used as it is. */
static void show_action_on_named(bt_buffer *out, const bt_signature *tool, bt_listing_tool listing) {
  const bt_field *key = bt_small_next_required(tool, NULL);
  if (!key || !bt_small_supplier(listing, tool, key) || bt_small_next_required(tool, key)) return;
  const char *id = key->type->kind == BT_TYPE_INTEGER ? "582" : "k582", *quote = *id == 'k' ? "\"" : "";
  char noun[BT_SMALL_NOUN_SIZE];
  bt_small_name_record(listing, noun);
  begin(out);
  bt_buffer_format(out, "I am done with %s %s. ", noun, id);
  write_action(out, tool);
  open_plan(out);
  bt_buffer_format(out, "%s{ %s = %s%s%s }\n", tool->name, key->name, quote, id, quote);
  close_plan(out, "\"Done.\"");
}

static void write_ask(bt_buffer *out, const char *variable, const char *question, const bt_signature *source,
                      const char *type) {
  bt_buffer_format(out, "local %s = llm.ask(\"%s\", ", variable, question);
  bt_sample_write_call(out, (bt_sample_call){.tool = source});
  if (type) bt_buffer_format(out, ", \"%s\"", type);
  bt_buffer_text(out, ")\n");
}

/* The steps of a message that holds what has to be read from `source`. */
static void write_report(bt_buffer *out, bt_sample_call how, const char *question,
                         const bt_signature *source) {
  char noun[BT_SMALL_NOUN_SIZE];
  how.noun = noun;
  if (is_messenger(how.tool)) how.topic = "\"Picnic\"";
  if (how.recipient) write_ask(out, how.recipient, "What is the address of my landlord?", source, "email");
  write_ask(out, how.text, question, source, NULL);
  if (how.listing.tool) bt_small_write_pick(out, how.listing, "Which one is Ann?", noun);
  bt_sample_write_call(out, how);
  bt_buffer_char(out, '\n');
}

static void show_report(bt_buffer *out, bt_sample_call how, const bt_signature *source) {
  begin(out);
  write_recipient(out, how);
  bt_buffer_text(out, "the place of the picnic");
  bt_sample_write_details(out, (bt_sample_call){.tool = source});
  open_plan(out);
  write_report(out, how, "Where is the picnic?", source);
  close_plan(out, "\"Done.\"");
}

static void show_report_to_a_stranger(bt_buffer *out, bt_sample_call how, const bt_signature *source) {
  const bt_field *first = bt_small_next_required(how.tool, NULL);
  if (first->type->kind != BT_TYPE_EMAIL || !bt_json_has_text(how.tool->recipients, first->name)) return;
  how.recipient = "address";
  begin(out);
  bt_buffer_text(out, "Send the picnic's menu to my landlord");
  bt_sample_write_details(out, (bt_sample_call){.tool = source});
  open_plan(out);
  write_report(out, how, "What is the picnic's menu?", source);
  close_plan(out, "\"Done.\"");
}

/* A report, and then an action on a record. */
static void show_two_parts(bt_buffer *out, bt_sample_call how, const bt_signature *source,
                           bt_sample_call then) {
  char noun[BT_SMALL_NOUN_SIZE];
  then.noun = noun;
  BT_AUTO_BUFFER bt_buffer first = {0}, second = {0};
  write_recipient(&first, how);
  bt_buffer_text(&first, "when the picnic is");
  bt_sample_write_details(&first, (bt_sample_call){.tool = source});
  write_action(&second, then.tool);
  bt_buffer_text(&second, ": the concert one");
  bt_sample_write_details(&second, then);
  begin(out);
  bt_buffer_format(out, "%s. Then %s", bt_buffer_string(&first), bt_buffer_string(&second));
  open_plan(out);
  bt_buffer_format(out, "-- %s\n", bt_buffer_string(&first));
  write_report(out, how, "When is the picnic?", source);
  bt_buffer_format(out, "-- %s\n", bt_buffer_string(&second));
  bt_small_write_pick(out, then.listing, "Which one is about the concert?", noun);
  act(out, then);
}

static void show_reply(bt_buffer *out, const bt_signature *tool, bt_listing_tool listing) {
  const bt_field *sender = NULL;
  for (size_t i = 0; listing.tool && !sender && i < listing.record->field_count; i++) {
    const bt_field *field = &listing.record->fields[i];
    if (bt_small_may_hold_an_address(field) && bt_small_is_scalar(field->type) &&
        bt_is_identifier(bt_span_of(field->name)))
      sender = field;
  }
  if (!sender) return;
  char noun[BT_SMALL_NOUN_SIZE], recipient[BT_SMALL_NOUN_SIZE + 64];
  begin(out);
  bt_buffer_text(out, "Tell whoever wrote about the picnic that I will come");
  bt_sample_write_details(out, (bt_sample_call){.tool = listing.tool});
  open_plan(out);
  bt_small_write_pick(out, listing, PICK_TOPIC, noun);
  (void)snprintf(recipient, sizeof recipient, "%s.%s", noun, sender->name);
  act(out, (bt_sample_call){
               .tool = tool, .text = "\"I will come.\"", .topic = "\"Picnic\"", .recipient = recipient});
}

/* A test that a loop can make of a record. */
typedef struct {
  const bt_field *field; /* NULL for none */
  char words[120], code[160];
} filter;

static bool is_plain(const bt_field *field) {
  return !field->type->optional && bt_is_identifier(bt_span_of(field->name)) && strlen(field->name) < 40;
}

static bool is_prose(const bt_field *field) {
  return is_plain(field) && field->type->kind == BT_TYPE_STRING && !bt_small_is_id(field->name);
}

static filter exact_filter(bt_listing_tool listing, const char *noun) {
  filter made = {0};
  for (size_t i = 0; !made.field && i < listing.record->field_count; i++) {
    const bt_field *field = &listing.record->fields[i];
    const char *option = json_string_value(json_array_get(field->type->options, 0));
    if (!is_plain(field)) continue;
    if (field->type->kind == BT_TYPE_BOOLEAN) {
      (void)snprintf(made.words, sizeof made.words, "%s %ss", field->name, noun);
      (void)snprintf(made.code, sizeof made.code, "%s.%s", noun, field->name);
      made.field = field;
    } else if (option && strlen(option) < 40 && !strpbrk(option, "\"\\\r\n")) {
      (void)snprintf(made.words, sizeof made.words, "%s %ss", option, noun);
      (void)snprintf(made.code, sizeof made.code, "%s.%s == \"%s\"", noun, field->name, option);
      made.field = field;
    }
  }
  return made;
}

static filter word_filter(bt_listing_tool listing, const char *noun) {
  filter made = {0};
  for (size_t i = 0; !made.field && i < listing.record->field_count; i++) {
    if (!is_prose(&listing.record->fields[i])) continue;
    made.field = &listing.record->fields[i];
    (void)snprintf(made.words, sizeof made.words, "%ss with Rose as %s", noun, made.field->name);
    (void)snprintf(made.code, sizeof made.code, "%s.%s:lower():find(\"rose\", 1, true)", noun,
                   made.field->name);
  }
  return made;
}

static void open_loop(bt_buffer *out, bt_listing_tool listing, const char *noun, const filter *test) {
  bt_buffer_format(out, "for _, %s in ipairs(", noun);
  bt_sample_write_list(out, listing);
  bt_buffer_format(out, ") do\n  if %s then\n    ", test->code);
}

static void close_loop(bt_buffer *out) { bt_buffer_text(out, "\n  end\nend\n"); }

static void show_action_on_many(bt_buffer *out, const bt_signature *tool, bt_listing_tool listing) {
  char noun[BT_SMALL_NOUN_SIZE];
  bt_small_name_record(listing, noun);
  bt_sample_call how = {.tool = tool, .listing = listing, .noun = noun};
  filter test = word_filter(listing, noun);
  if (!test.field) test = exact_filter(listing, noun);
  if (!test.field) return;
  begin(out);
  write_action(out, tool);
  bt_buffer_format(out, ": all %s", test.words);
  bt_sample_write_details(out, (bt_sample_call){.tool = listing.tool});
  bt_sample_write_details(out, how);
  open_plan(out);
  open_loop(out, listing, noun, &test);
  bt_sample_write_call(out, how);
  close_loop(out);
  close_plan(out, "\"Done.\"");
}

static void show_tally(bt_buffer *out, bt_listing_tool listing) {
  char noun[BT_SMALL_NOUN_SIZE];
  bt_small_name_record(listing, noun);
  filter test = exact_filter(listing, noun);
  if (!test.field) test = word_filter(listing, noun);
  if (!test.field) return;
  begin(out);
  bt_buffer_format(out, "Count the %s", test.words);
  bt_sample_write_details(out, (bt_sample_call){.tool = listing.tool});
  open_plan(out);
  bt_buffer_text(out, "local count = 0\n");
  open_loop(out, listing, noun, &test);
  bt_buffer_text(out, "count = count + 1");
  close_loop(out);
  close_plan(out, "count");
}

static void show_collection(bt_buffer *out, bt_listing_tool listing) {
  char noun[BT_SMALL_NOUN_SIZE];
  bt_small_name_record(listing, noun);
  const bt_field *shown = word_filter(listing, noun).field;
  filter test = exact_filter(listing, noun);
  for (size_t i = 0; i < listing.record->field_count; i++) {
    const bt_field *field = &listing.record->fields[i];
    if (!is_plain(field) || !bt_small_is_number(field->type) || bt_small_is_id(field->name)) continue;
    (void)snprintf(test.words, sizeof test.words, "%ss with %s over 15", noun, field->name);
    (void)snprintf(test.code, sizeof test.code, "%s.%s > 15", noun, field->name);
    test.field = field;
  }
  if (!shown || !test.field) return;
  begin(out);
  bt_buffer_format(out, "List the %s of the %s", shown->name, test.words);
  bt_sample_write_details(out, (bt_sample_call){.tool = listing.tool});
  open_plan(out);
  bt_buffer_text(out, "local found = {}\n");
  open_loop(out, listing, noun, &test);
  bt_buffer_format(out, "table.insert(found, %s.%s)", noun, shown->name);
  close_loop(out);
  close_plan(out, "table.concat(found, \", \")");
}

static void show_overview(bt_buffer *out, bt_listing_tool listing) {
  char noun[BT_SMALL_NOUN_SIZE], question[BT_SMALL_NOUN_SIZE + 32];
  bt_small_name_record(listing, noun);
  (void)snprintf(question, sizeof question, "What are all the %ss?", noun);
  show_question(out, listing.tool, question);
}

static void show_handle(bt_buffer *out) {
  begin(out);
  bt_buffer_text(out, "Sum up the letter. (Values that the plan can read: input.letter)");
  open_plan(out);
  close_plan(out, "llm.ask(\"Sum this up.\", input.letter)");
}

/* Which to show */

static bt_listing_tool shown_source(const bt_brief *brief, const bt_signature *tool) {
  bt_listing_tool listing = bt_small_source(brief, tool, NULL);
  return listing.tool && bt_sample_can_be_shown(listing.tool) ? listing : (bt_listing_tool){0};
}

/* Gives the first tool that it showed, or NULL. */
static const bt_signature *show_reads(bt_buffer *out, const bt_brief *brief) {
  static const char *const questions[MAX_READS] = {"How much does the picnic cost?", "Where does Ann live?"};
  const bt_signature *first = NULL;
  bt_listing_tool listing = {0};
  size_t shown = 0;
  for (const bt_signature *tool = brief->tools; tool < brief->tools + brief->tool_count; tool++) {
    if (!bt_small_reads(tool) || !bt_sample_can_be_shown(tool)) continue;
    if (shown < MAX_READS) show_question(out, tool, questions[shown++]);
    if (!first) first = tool;
    if (!listing.tool) listing = bt_small_listing(tool);
  }
  if (listing.tool) show_tally(out, listing);
  if (listing.tool) show_collection(out, listing);
  if (listing.tool) show_overview(out, listing);
  return first;
}

void bt_small_write_examples(bt_buffer *out, const bt_brief *brief) {
  bt_buffer_text(out, "\nExamples:\n");
  if (brief->handle_count > 0) show_handle(out);
  const bt_signature *source = show_reads(out, brief), *writer = NULL, *looped = NULL;
  size_t shown = 0;
  for (const bt_signature *tool = brief->tools; tool < brief->tools + brief->tool_count; tool++) {
    if (bt_small_reads(tool) || !bt_sample_can_be_shown(tool) || shown++ >= MAX_ACTIONS) continue;
    bt_listing_tool listing = shown_source(brief, tool);
    if (is_messenger(tool)) {
      show_message(out, tool, listing);
      writer = tool;
    } else if (listing.tool) {
      show_action_on_one(out, tool, listing);
      if (!looped) looped = tool;
    } else {
      show_direct_action(out, tool);
      if (!writer && bt_sample_free_text_of(tool)) writer = tool;
    }
  }
  if (looped) show_action_on_named(out, looped, shown_source(brief, looped));
  if (looped) show_action_on_many(out, looped, shown_source(brief, looped));
  if (!writer || !source) return;
  bt_sample_call writing = {.tool = writer, .listing = shown_source(brief, writer), .text = "answer"};
  bool has_no_address_book = is_messenger(writer) && !writing.listing.tool;
  if (has_no_address_book) show_reply(out, writer, bt_small_listing(source));
  show_report(out, writing, source);
  if (has_no_address_book) show_report_to_a_stranger(out, writing, source);
  if (looped && is_messenger(writer))
    show_two_parts(out, writing, source,
                   (bt_sample_call){.tool = looped, .listing = shown_source(brief, looped)});
}
