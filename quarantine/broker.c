#include "quarantine/broker.h"

#include "base/embed.h"
#include "model/hosted.h"
#include "model/turns.h"
#include "quarantine/jails.h"
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

BT_EMBED(reader_program, BT_BUILD_DIR "/bactrian-reader")

#define WORKER_NAME "bactrian-reader"
#define STEP_TIMEOUT_MS 10000 /* a step takes under a second on the largest message */
#define MAX_LINE (2 * BT_HOSTED_MAX_REQUEST)
/* Together these bound the number of jails, however many questions are open. A question that finds no room
 * for its worker to wait in ends it, and has another read the response. */
#define MAX_BUSY_WORKERS 8
#define MAX_WAITING_WORKERS 16

struct bt_broker {
  bt_model *model;
  bt_turns *busy;
  sem_t waiting;
  pthread_mutex_t lock; /* for `program` */
  int program;
};

typedef struct {
  bt_broker *broker;
  const char *user;
  bt_deadline deadline;
  bt_process *worker;          /* or NULL */
  bool has_room;               /* holds one of broker->waiting */
  const bt_listener *listener; /* of the reply's text; NULL once a piece has been missed */
} errand;

bt_status bt_broker_new(bt_model *hosted, bt_broker **out) {
  bt_broker *broker = *out = malloc(sizeof *broker);
  if (!broker) return bt_out_of_memory();
  *broker = (bt_broker){.model = hosted, .program = -1};
  sem_init(&broker->waiting, 0, MAX_WAITING_WORKERS);
  pthread_mutex_init(&broker->lock, NULL);
  bt_status status = bt_turns_new(MAX_BUSY_WORKERS, &broker->busy);
  if (bt_failed(status)) bt_broker_free(bt_steal(out));
  return status;
}

void bt_broker_free(bt_broker *broker) {
  if (!broker) return;
  bt_close(&broker->program);
  bt_turns_free(broker->busy);
  sem_destroy(&broker->waiting);
  pthread_mutex_destroy(&broker->lock);
  free(broker);
}

static bt_status start_worker(bt_broker *broker, bt_process **out) {
  static const char *const argv[] = {WORKER_NAME, NULL};
  pthread_mutex_lock(&broker->lock);
  bt_status status =
      broker->program >= 0 ? BT_OK : bt_embedded_open(WORKER_NAME, reader_program(), &broker->program);
  int program = broker->program;
  pthread_mutex_unlock(&broker->lock);
  if (!bt_failed(status)) status = bt_worker_jail_spawn(program, argv, out);
  return bt_as_kind(bt_within(status, "the reader's jail could not start"), BT_MODEL);
}

static bt_status read_line(bt_process *worker, bt_deadline deadline, bt_buffer *line) {
  int output = bt_process_stream(worker, STDOUT_FILENO);
  while (line->length == 0 || line->bytes[line->length - 1] != '\n') {
    char chunk[16384];
    BT_TRY(bt_wait_for(output, POLLIN, deadline));
    ssize_t count = read(output, chunk, sizeof chunk);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return bt_fail(BT_MODEL, "its output ended");
    bt_buffer_add(line, chunk, (size_t)count);
    BT_TRY(bt_buffer_check(line));
  }
  return BT_OK;
}

static bt_status converse(errand *job, bt_span order, json_t **out) {
  if (!job->worker) BT_TRY(start_worker(job->broker, &job->worker));
  bt_deadline deadline = bt_deadline_within(job->deadline, STEP_TIMEOUT_MS);
  BT_AUTO_BUFFER bt_buffer line = {.ceiling = MAX_LINE};
  bt_status status = bt_process_write(job->worker, order, deadline);
  if (!bt_failed(status)) status = read_line(job->worker, deadline, &line);
  if (!bt_failed(status)) status = bt_json_parse(bt_buffer_span(&line), out);
  if (bt_succeeded(status)) return BT_OK;
  BT_TRY(bt_deadline_check(job->deadline));
  return bt_fail(BT_MODEL, "the jailed reader %s",
                 bt_succeeded(bt_deadline_check(deadline)) ? "died, or broke its protocol" : "hung");
}

/* Gives the worker one order, which it takes, and reads the result. */
static bt_status step(errand *job, json_t *order_taken, json_t **out) {
  json_auto_t *order = order_taken;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_LINE};
  if (!order) return bt_out_of_memory();
  bt_json_write(&text, order, 0);
  bt_buffer_char(&text, '\n');
  if (text.state == BT_BUFFER_FULL)
    return bt_fail(BT_MODEL, "the text is too long for the model: over %zu bytes", BT_HOSTED_MAX_REQUEST);
  BT_TRY(bt_buffer_check(&text));

  BT_TRY(bt_turn_take(job->broker->busy, job->user, job->deadline));
  bt_status status = converse(job, bt_buffer_span(&text), out);
  if (!job->has_room) job->has_room = sem_trywait(&job->broker->waiting) == 0;
  if (!job->has_room) bt_process_free(bt_steal(&job->worker));
  bt_turn_end(job->broker->busy, job->user);
  return status;
}

static void errand_end(errand *job) {
  bt_process_free(job->worker);
  if (job->has_room) sem_post(&job->broker->waiting);
}

static bt_status build_request(errand *job, const json_t *query, json_t **out) {
  const bt_dialect *dialect = bt_hosted_dialect(job->broker->model);
  BT_TRY(step(job,
              json_pack("{sO si ss sI}", "query", query, "provider", (int)dialect->provider, "model",
                        dialect->model, "max_tokens", (json_int_t)dialect->max_tokens),
              out));
  return bt_wire_is_plain(dialect, *out, json_object_get(query, "turns"))
             ? BT_OK
             : bt_fail(BT_MODEL, "the jailed reader built a request that is not allowed");
}

static bt_status read_response(void *context, int code, bt_span body, json_t **out) {
  errand *job = context;
  int provider = (int)bt_hosted_dialect(job->broker->model)->provider;
  return step(job, json_pack("{si so si}", "code", code, "body", bt_json_string(body), "provider", provider),
              out);
}

static void begin_stream(void *context) {
  const errand *job = context;
  if (job->listener) job->listener->begin(job->listener->context);
}

/* A worker that has no room to wait in would be started again for each piece, so its reply comes whole. */
static void read_stream(void *context, bt_span lines) {
  errand *job = context;
  json_auto_t *read = NULL;
  if (!job->listener || !job->has_room) return;
  int provider = (int)bt_hosted_dialect(job->broker->model)->provider;
  if (bt_succeeded(
          step(job, json_pack("{so si}", "lines", bt_json_string(lines), "provider", provider), &read))) {
    job->listener->hear(job->listener->context, bt_json_span(read));
    return;
  }
  job->listener = NULL;
  bt_process_free(bt_steal(&job->worker));
}

bt_status bt_broker_ask(bt_broker *broker, const json_t *query, const json_t *media,
                        const bt_question *question, json_t **out) {
  BT_AUTO(errand_end)
  errand job = {.broker = broker,
                .user = question->user,
                .deadline = question->deadline,
                .listener = question->listener};
  json_auto_t *body = NULL, *reading = NULL;
  BT_TRY(build_request(&job, query, &body));
  bt_exchange exchange = {.body = body,
                          .media = media,
                          .user = job.user,
                          .deadline = job.deadline,
                          .usage = question->usage,
                          .read = read_response,
                          .context = &job};
  bt_listener of_bytes = {begin_stream, read_stream, &job};
  if (job.listener) exchange.listener = &of_bytes;
  BT_TRY(bt_hosted_exchange(broker->model, &exchange, &reading));
  *out = bt_json_share(json_object_get(reading, "answer"));
  return *out ? BT_OK : bt_fail(BT_MODEL, "the jailed reader gave no answer");
}

bt_status bt_broker_try_jail(bt_broker *broker) {
  BT_AUTO(errand_end) errand job = {.broker = broker};
  json_auto_t *query = json_object(), *body = NULL;
  return build_request(&job, query, &body);
}
