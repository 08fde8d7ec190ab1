/* Lets the tests call the HTTP client, the planner and the quarantine. Each line of input is a JSON order
 * {"do": NAME, ...}, and is answered with {"value" or "error", "usage"}. */
#include "base/embed.h"
#include "base/http.h"
#include "planner/planner.h"
#include "quarantine/jails.h"
#include "quarantine/quarantine.h"
#include <pthread.h>
#include <stdio.h>

typedef struct {
  bt_model *model;
  bt_quarantine *quarantine;
  bt_http *http;
  const json_t *order;
  bt_question question;
  bt_type *type;
} session;

static json_t *given(const session *work, const char *key) { return json_object_get(work->order, key); }
static const char *text(const session *work, const char *key) { return bt_json_get_text(work->order, key); }
static size_t number(const session *work, const char *key) {
  return (size_t)json_integer_value(given(work, key));
}

static json_t *outcome_take(bt_status status, json_t *value) {
  if (!bt_failed(status)) return json_pack("{so?}", "value", value);
  json_t *outcome = json_pack("{s{ss so}}", "error", "kind", bt_kind_name(status.error->kind), "message",
                              bt_json_string(bt_span_of(status.error->message)));
  if (status.error->retry_ms)
    json_object_set_new(json_object_get(outcome, "error"), "retry_ms", json_integer(status.error->retry_ms));
  bt_status_free(status);
  json_decref(value);
  return outcome;
}

static bt_status open_model(session *work, json_t **out) {
  (void)out;
  bt_quarantine_free(bt_steal(&work->quarantine));
  bt_model_free(bt_steal(&work->model));
  BT_TRY(bt_quarantine_model_new(given(work, "model"), "/", &work->model));
  if (given(work, "state")) BT_TRY(bt_quarantine_model_keep_prompts(work->model, text(work, "state")));
  return bt_quarantine_new(work->model, &work->quarantine);
}

static bt_status ask(session *work, json_t **out) {
  return bt_quarantine_ask(work->quarantine, &work->question, work->type, out);
}

static bt_status ask_each(session *work, json_t **out) {
  size_t count = json_array_size(work->question.data);
  BT_AUTO_FREE bt_answer *answers = calloc(count + 1, sizeof *answers);
  if (!answers) return bt_out_of_memory();
  for (bt_walk each = {.list = given(work, "known")}; bt_walk_next(&each);)
    answers[each.index].value = bt_json_share(each.value);
  bt_quarantine_ask_each(work->quarantine, &work->question, work->type, answers);
  *out = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append_new(*out, answers[i].value || bt_failed(answers[i].failure)
                                    ? outcome_take(answers[i].failure, answers[i].value)
                                    : json_null());
  return BT_OK;
}

static void *ask_once(void *context) {
  const session *work = context;
  bt_question question = work->question;
  question.usage = NULL;
  json_t *answer = NULL;
  bt_status status = bt_quarantine_ask(work->quarantine, &question, work->type, &answer);
  return outcome_take(status, answer);
}

/* The same question from "count" threads at once. */
static bt_status crowd(session *work, json_t **out) {
  size_t count = number(work, "count"), started = 0;
  BT_AUTO_FREE pthread_t *threads = calloc(count, sizeof *threads);
  while (threads && started < count && pthread_create(&threads[started], NULL, ask_once, work) == 0)
    started++;
  *out = json_array();
  for (size_t i = 0; i < started; i++) {
    void *outcome = NULL;
    pthread_join(threads[i], &outcome);
    json_array_append_new(*out, outcome);
  }
  return BT_OK;
}

static bt_status pick(session *work, json_t **out) {
  size_t picked = 0;
  BT_TRY(bt_quarantine_pick(work->quarantine, &work->question, given(work, "options"), &picked));
  return bt_json_made(json_integer((json_int_t)picked), out);
}

static bt_status delegate(session *work, json_t **out) {
  BT_AUTO_FREE char *source = NULL;
  BT_TRY(bt_quarantine_delegate(work->quarantine, &work->question, text(work, "signatures"),
                                given(work, "attempts"), &source));
  return bt_json_made(json_string(source), out);
}

static bt_status screen(session *work, json_t **out) {
  bool suspicious = false;
  BT_TRY(bt_quarantine_screen(work->quarantine, &work->question, &suspicious));
  return bt_json_made(json_boolean(suspicious), out);
}

static bt_status doctor(session *work, json_t **out) {
  *out = json_array();
  return bt_quarantine_doctor(work->model, "quarantine", *out);
}

static bt_status plan(session *work, json_t **out) {
  bt_brief brief = {.request = text(work, "request"), .grammar = text(work, "grammar")};
  json_auto_t *conversation = json_array();
  BT_AUTO_FREE char *source = NULL;
  BT_TRY(bt_planner_plan(work->model, &brief, conversation, work->question.deadline, work->question.usage,
                         &source));
  return bt_json_made(json_string(source), out);
}

/* A prompt as it is, without the planner's or the reader's own text. */
static bt_status complete(session *work, json_t **out) {
  json_auto_t *messages = json_pack("[{ss sO}]", "role", "user", "content", work->question.data);
  bt_prompt prompt = {.system = "Be brief.",
                      .messages = messages,
                      .grammar = text(work, "grammar"),
                      .cacheable = json_is_true(given(work, "cacheable"))};
  BT_AUTO_FREE char *reply = NULL;
  BT_TRY(bt_model_complete(work->model, &prompt, work->question.deadline, work->question.usage, &reply));
  return bt_json_made(json_string(reply), out);
}

static bt_status refuse_address(void *context, const struct sockaddr *address) {
  (void)context;
  return bt_fail(BT_TOOL, "refused an address of family %d", address->sa_family);
}

static bt_status stop_at_once(void *context, bt_http_response *response, bool *enough) {
  (void)context;
  *enough = response->code == 200;
  return BT_OK;
}

static bt_status withhold(void *context) {
  (void)context;
  return bt_fail(BT_CONFLICT, "withheld");
}

static bt_status send_http(session *work, json_t **out) {
  bt_http_request request = {.method = text(work, "method"),
                             .url = text(work, "url"),
                             .headers = given(work, "headers"),
                             .body = given(work, "body") ? bt_json_span(given(work, "body")) : (bt_span){0},
                             .max_body = number(work, "max_body"),
                             .deadline = work->question.deadline,
                             .failure = BT_TOOL,
                             .proxy = text(work, "proxy"),
                             .repeatable = json_is_true(given(work, "repeatable")),
                             .confirm = given(work, "withhold") ? withhold : NULL,
                             .on_body = given(work, "stop") ? stop_at_once : NULL,
                             .vet_address = given(work, "refuse") ? refuse_address : NULL};
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  bt_status status = bt_http_send(work->http, &request, &response);
  if (bt_failed(status)) return bt_within(status, response.sent ? "sent" : "unsent");
  return bt_json_made(json_pack("{si sO so sI}", "code", response.code, "headers", response.headers, "body",
                                bt_json_string(bt_buffer_span(&response.body)), "retry_after",
                                (json_int_t)bt_http_retry_after(&response)),
                      out);
}

/* Runs "program" in a worker's jail, and gives its exit status. */
static bt_status run_as_worker(session *work, json_t **out) {
  const char *const argv[] = {"probe", text(work, "deed"), NULL};
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  BT_AUTO_FD int program = -1;
  BT_TRY(bt_file_read(text(work, "program"), &bytes));
  BT_TRY(bt_embedded_open("probe", bt_buffer_span(&bytes), &program));
  bt_process *process = NULL;
  bt_exit ending = {0};
  BT_TRY(bt_worker_jail_spawn(program, argv, &process));
  bt_status status = bt_process_wait(process, (bt_deadline){0}, &ending);
  bt_process_free(process);
  BT_TRY(status);
  return bt_json_made(json_integer(ending.code), out);
}

static bt_status obey(session *work, json_t **out) {
  static const struct {
    const char *name;
    bt_status (*run)(session *work, json_t **out);
  } orders[] = {{"open", open_model}, {"ask", ask},           {"each", ask_each},  {"crowd", crowd},
                {"pick", pick},       {"delegate", delegate}, {"screen", screen},  {"doctor", doctor},
                {"plan", plan},       {"complete", complete}, {"http", send_http}, {"worker", run_as_worker}};
  if (given(work, "type")) BT_TRY(bt_type_parse(given(work, "type"), &work->type));
  if (given(work, "deadline_ms"))
    work->question.deadline = bt_deadline_within((bt_deadline){0}, (int64_t)number(work, "deadline_ms"));
  for (size_t i = 0; i < BT_COUNT(orders); i++)
    if (bt_span_is(bt_json_span(given(work, "do")), orders[i].name)) return orders[i].run(work, out);
  return bt_fail(BT_USAGE, "no such order");
}

static bt_status answer(session *work, bt_span line) {
  json_auto_t *order = NULL;
  BT_TRY(bt_json_parse(line, &order));
  bt_usage usage = {0};
  work->order = order;
  work->question = (bt_question){
      .instruction = bt_json_span(given(work, "instruction")), .data = given(work, "data"), .usage = &usage};
  json_t *value = NULL;
  bt_status status = obey(work, &value);
  bt_type_free(bt_steal(&work->type));
  work->order = NULL;
  work->question = (bt_question){0};

  json_auto_t *outcome = outcome_take(status, value);
  BT_TRY(bt_json_set(outcome, "usage",
                     json_pack("{sI sI sI sI}", "input", (json_int_t)usage.input, "output",
                               (json_int_t)usage.output, "cached", (json_int_t)usage.cached, "requests",
                               (json_int_t)usage.requests)));
  BT_AUTO_BUFFER bt_buffer reply = {0};
  bt_json_write(&reply, outcome, 0);
  bt_buffer_char(&reply, '\n');
  return bt_write_all(STDOUT_FILENO, bt_buffer_span(&reply));
}

int main(void) {
  session work = {0};
  BT_AUTO_FREE char *line = NULL;
  size_t capacity = 0;
  bool well = bt_succeeded(bt_http_new(&work.http));
  for (ssize_t length; well && (length = getline(&line, &capacity, stdin)) > 0;)
    well = bt_succeeded(answer(&work, (bt_span){line, (size_t)length}));
  bt_quarantine_free(work.quarantine);
  bt_model_free(work.model);
  bt_http_free(work.http);
  return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
