#include "server/planning/sifting.h"
#include "server/log.h"
#include "server/planning/quotes.h"

/* What frameworks write round text that no person typed. */
static const char *const marks[] = {
    "<pyai:validation_errors",
    "<pyai:retry_feedback",
    "<pyai:tool_result",
    "<pyai:data", /* Pydantic AI */
    "<pyai:conversation_summary",
    "\n\nFix the errors and try again.",
    SUMMARY_MARK,
    "Context Extraction Assistant", /* LangChain */
    "<CONVERSATION HISTORY>",       /* the Agents SDK */
};

/* A source of quotes is numbered: first the conversation's messages, then the earlier runs. */
typedef struct {
  earlier_runs *earlier;
  conversation *talk;
  quote_index index;
  json_t *runs;         /* the ids of those earlier runs */
  json_t *withheld;     /* by digest, the run of each message that was already taken as data */
  json_t *consulted;    /* the runs whose planner's words have been excused */
  size_t start, judged; /* the first message after the instructions, and the one in question */
} sieve;

static void sieve_clear(sieve *work) {
  quote_index_clear(&work->index);
  json_decref(work->runs);
  json_decref(work->withheld);
  json_decref(work->consulted);
}

static bt_status add_value(sieve *work, const json_t *value, int source) {
  if (json_is_string(value)) return quotes_add(&work->index, bt_json_span(value), PASSAGE_LONG, source);
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, value, 0);
  BT_TRY(bt_buffer_check(&text));
  return quotes_add(&work->index, bt_buffer_span(&text), PASSAGE_LONG, source);
}

static bt_status add_run(sieve *work, const json_t *report) {
  int source = (int)(work->talk->count + json_array_size(work->runs));
  json_t *run = json_object_get(report, "run");
  BT_TRY(bt_json_append(work->runs, json_incref(run)));
  for (bt_walk result = {.of = json_object_get(report, "results")}; bt_walk_next(&result);)
    BT_TRY(add_value(work, result.value, source));
  for (bt_walk digest = {.of = json_object_get(report, "withheld")}; bt_walk_next(&digest);)
    BT_TRY(bt_json_set(work->withheld, bt_json_span(digest.value).bytes, json_incref(run)));
  if (result_is_public(report)) return BT_OK;
  BT_TRY(add_value(work, json_object_get(report, "output"), source));
  BT_TRY(add_value(work, json_object_get(json_object_get(report, "error"), "message"), source));
  return add_value(work, json_object_get(report, "result"), source);
}

static bt_status add_sources(sieve *work) {
  for (size_t i = 0; i < work->talk->count; i++) {
    const message *each = &work->talk->messages[i];
    if (each->role == ROLE_TOOL || (each->role == ROLE_ASSISTANT && !each->is_public))
      BT_TRY(quotes_add(&work->index, bt_json_span(each->text), PASSAGE_SHORT, (int)i));
  }
  for (bt_walk report = {.of = work->earlier->reports}; bt_walk_next(&report);)
    if (json_is_object(report.value)) BT_TRY(add_run(work, report.value));
  return BT_OK;
}

static const char *run_of_source(const sieve *work, int source) {
  size_t count = work->talk->count;
  if ((size_t)source < count) return work->talk->messages[source].origin.run;
  return json_string_value(json_array_get(work->runs, (size_t)source - count));
}

/* Instructions are written anew for each request, so they can quote what stands after them. But an answer of
 * another model's may well repeat them. */
static bool came_first(const void *context, int source) {
  const sieve *work = context;
  if ((size_t)source >= work->talk->count) return true;
  if (work->judged >= work->start) return (size_t)source < work->judged;
  const message *quoted = &work->talk->messages[source];
  return quoted->role == ROLE_TOOL || *quoted->origin.run;
}

/* Excuses all that a run's planner was told. *out says whether that is news. */
static bt_status consult(sieve *work, const char *run, bool *out) {
  *out = earlier_report(work->earlier, run) && !json_object_get(work->consulted, run);
  if (!*out) return BT_OK;
  const json_t *dialogue;
  BT_TRY(bt_json_set(work->consulted, run, json_true()));
  BT_TRY(earlier_dialogue(work->earlier, run, &dialogue));
  const json_t *terms = json_object_get(dialogue, "terms");
  BT_TRY(quotes_excuse(&work->index, bt_json_span_at(terms, "instructions")));
  for (bt_walk turn = {.of = json_object_get(dialogue, "turns")}; bt_walk_next(&turn);)
    BT_TRY(quotes_excuse(&work->index, bt_json_span_at(turn.value, "request")));
  return quotes_excuse(&work->index, bt_json_span_at(dialogue, "request"));
}

static const char *latest_run(const conversation *talk) {
  for (size_t i = talk->count; i-- > 0;)
    if (*talk->messages[i].origin.run) return talk->messages[i].origin.run;
  return "";
}

static bt_status find_quote(sieve *work, bt_span text, int *source) {
  for (bool learned = true; learned;) {
    BT_TRY(quotes_find(&work->index, text, came_first, work, source));
    if (*source == NO_SOURCE) return BT_OK;
    BT_TRY(consult(work, latest_run(work->talk), &learned));
    if (!learned) BT_TRY(consult(work, run_of_source(work, *source), &learned));
  }
  return BT_OK;
}

static bool is_marked(bt_span text) {
  for (size_t i = 0; i < BT_COUNT(marks); i++)
    if (memmem(text.bytes, text.length, marks[i], strlen(marks[i]))) return true;
  return has_call_id(text);
}

static bt_status judge(sieve *work, message *judged) {
  bt_span text = bt_json_span(judged->text);
  char digest[BT_DIGEST_SIZE];
  int source = NO_SOURCE;
  bt_digest(text, digest);
  const char *run = bt_json_get_text(work->withheld, digest);
  if (!judged->is_known) BT_TRY(find_quote(work, text, &source));
  if (source != NO_SOURCE) run = run_of_source(work, source);
  /* Instructions may explain a mark to the model. */
  judged->is_data |= !judged->is_known && (run || (work->judged >= work->start && is_marked(text)));
  if (!judged->is_data) return quotes_excuse(&work->index, text);
  if (judged->role == ROLE_SYSTEM) log_line("a system message quotes data, so the planner is not given it");
  if (run) judged->origin = reply_id_new(run, REPLY_UNKNOWN, bt_span_of(""));
  return BT_OK;
}

bt_status sift_messages(earlier_runs *earlier, conversation *talk) {
  if (talk->is_sifted) return BT_OK;
  talk->is_sifted = true;
  BT_TRY(earlier_load(earlier, talk));
  BT_AUTO(sieve_clear)
  sieve work = {.earlier = earlier,
                .talk = talk,
                .runs = json_array(),
                .withheld = json_object(),
                .consulted = json_object(),
                .start = conversation_start(talk)};
  BT_TRY(add_sources(&work));
  for (; work.judged < talk->count; work.judged++) {
    message *each = &talk->messages[work.judged];
    if (each->role == ROLE_SYSTEM || each->role == ROLE_USER) BT_TRY(judge(&work, each));
  }
  return BT_OK;
}
