#include "server/webhook.h"
#include "base/http.h"
#include "base/thread.h"
#include "server/log.h"
#include "server/webhook_message.h"
#include <pthread.h>

#define MAX_QUEUED 4096
#define MAX_QUEUED_FOR_USER 3072
/* A receiver may hang on one user's messages and take the rest, so no user has all the senders. */
#define MAX_SENDERS 64
#define MAX_SENDERS_FOR_USER 16
#define MAX_TRIES 8 /* with pauses that double from the first: about a minute in all */
#define FIRST_PAUSE_MS 500
#define TRY_MS 5000
#define CLOSING_MS 3000
#define IDLE_MS 3600000 /* that a sender sleeps with nothing to send, unless it is woken */

typedef struct delivery {
  char *id, *user, *body;
  int tries;
  int64_t due_ms;
  struct delivery *next;
} delivery;

struct webhook {
  char *url;
  bool is_slack;
  bt_buffer secret; /* empty for Slack, whose address is the secret */
  metrics *counts;
  atomic_bool abandoned; /* ends the tries that are under way */

  pthread_mutex_t lock; /* over the rest */
  pthread_cond_t wake;
  pthread_t senders[MAX_SENDERS];
  size_t sender_count, idle_count;
  delivery *queue; /* soonest first */
  delivery *sending;
  size_t queued;
  int64_t closing_ms; /* when to give up; 0 while open */
};

static void *deliver(void *context);

static void end_delivery(delivery *item, atomic_ullong *count) {
  ++*count;
  free(item->id);
  free(item->user);
  free(item->body);
  free(item);
}

static size_t count_for_user(const delivery *list, const char *user) {
  size_t count = 0;
  for (; list; list = list->next) count += !strcmp(list->user, user);
  return count;
}

static bool has_room_for(const webhook *hook, const char *user) {
  if (hook->queued < MAX_QUEUED_FOR_USER) return true;
  return hook->queued < MAX_QUEUED && count_for_user(hook->queue, user) < MAX_QUEUED_FOR_USER;
}

static void enqueue(webhook *hook, delivery *item) {
  pthread_mutex_lock(&hook->lock);
  if (has_room_for(hook, item->user)) {
    delivery **place = &hook->queue;
    while (*place && (*place)->due_ms <= item->due_ms) place = &(*place)->next;
    item->next = *place;
    *place = item;
    hook->queued++;
    pthread_cond_signal(&hook->wake);
  } else {
    end_delivery(item, &hook->counts->webhooks_lost);
  }
  pthread_mutex_unlock(&hook->lock);
}

/* The place of the soonest delivery whose user may have another sender, or the queue's end. */
static delivery **next_to_send(webhook *hook) {
  delivery **place = &hook->queue;
  for (const char *passed = NULL; *place; place = &(*place)->next) {
    if (passed && !strcmp(passed, (*place)->user)) continue;
    if (count_for_user(hook->sending, (*place)->user) < MAX_SENDERS_FOR_USER) break;
    passed = (*place)->user;
  }
  return place;
}

/* Sees to it that some sender watches the queue while this one is busy. */
static void call_relief(webhook *hook) {
  if (hook->idle_count) {
    pthread_cond_signal(&hook->wake);
    return;
  }
  if (hook->closing_ms || hook->sender_count == MAX_SENDERS) return;
  if (bt_succeeded(bt_thread_start(&hook->senders[hook->sender_count], deliver, hook))) hook->sender_count++;
}

/* Waits for a delivery to fall due. NULL once the webhook is closing and has no time or work left. */
static delivery *start_sending(webhook *hook) {
  pthread_mutex_lock(&hook->lock);
  delivery *item = NULL;
  while (!item) {
    delivery **place = next_to_send(hook);
    int64_t now = bt_monotonic_ms(), due = *place ? (*place)->due_ms : now + IDLE_MS;
    if (hook->closing_ms && (due > hook->closing_ms || now > hook->closing_ms)) break;
    if (*place && due <= now) {
      item = *place;
      *place = item->next;
      hook->queued--;
      item->next = hook->sending;
      hook->sending = item;
      call_relief(hook);
    } else {
      hook->idle_count++;
      pthread_cond_clockwait(&hook->wake, &hook->lock, CLOCK_MONOTONIC,
                             &(struct timespec){due / 1000, due % 1000 * 1000000});
      hook->idle_count--;
    }
  }
  pthread_mutex_unlock(&hook->lock);
  return item;
}

static void stop_sending(webhook *hook, const delivery *item) {
  pthread_mutex_lock(&hook->lock);
  delivery **place = &hook->sending;
  while (*place != item) place = &(*place)->next;
  *place = item->next;
  pthread_mutex_unlock(&hook->lock);
}

/* Each try has a new connection. On one that it had kept, libcurl would send a message again by itself. */
static bt_status post(const webhook *hook, const delivery *item) {
  json_auto_t *headers = NULL;
  BT_TRY(webhook_headers(bt_buffer_span(&hook->secret), item->id, item->body, &headers));
  bt_http_request request = {.url = hook->url,
                             .headers = headers,
                             .body = bt_span_of(item->body),
                             .max_body = 1 << 20,
                             .deadline = {.at_ms = bt_monotonic_ms() + TRY_MS, .cancelled = &hook->abandoned},
                             .failure = BT_TOOL};
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  BT_TRY(bt_http_send(NULL, &request, &response));
  return response.code / 100 == 2 ? BT_OK : bt_fail(BT_TOOL, "the answer was %d", response.code);
}

static void *deliver(void *context) {
  webhook *hook = context;
  for (delivery *item; (item = start_sending(hook));) {
    bt_status status = post(hook, item);
    stop_sending(hook, item);
    if (!bt_failed(status)) {
      end_delivery(item, &hook->counts->webhooks_sent);
    } else if (++item->tries == MAX_TRIES) {
      log_failure(bt_within(status, "gave up on the webhook for %s", item->id));
      end_delivery(item, &hook->counts->webhooks_lost);
    } else {
      bt_status_free(status);
      item->due_ms = bt_monotonic_ms() + (FIRST_PAUSE_MS << (item->tries - 1));
      enqueue(hook, item);
    }
  }
  return NULL;
}

void webhook_send(webhook *hook, const waiting_run *waiting) {
  json_auto_t *message = hook->is_slack ? webhook_slack_message(waiting) : webhook_standard_message(waiting);
  delivery *item = calloc(1, sizeof *item);
  if (!item) return;
  *item = (delivery){.id = strdup(waiting->approval ? waiting->approval : waiting->run),
                     .user = strdup(waiting->user),
                     .due_ms = bt_monotonic_ms()};
  if (item->id && item->user && message && bt_succeeded(bt_json_text(message, BT_JSON_ESCAPED, &item->body)))
    enqueue(hook, item);
  else
    end_delivery(item, &hook->counts->webhooks_lost);
}

static bt_status start(webhook *hook, const json_t *settings) {
  static const bt_key keys[] = {
      {"url", BT_IS_TEXT | BT_IS_REQUIRED}, {"secret", BT_IS_TEXT}, {"format", BT_IS_TEXT}, {0}};
  BT_TRY(bt_json_check_keys(settings, keys, BT_CONFIG));
  const json_t *secret = json_object_get(settings, "secret");
  const char *format = bt_json_get_text(settings, "format");
  hook->is_slack = format && !strcmp(format, "slack");
  if (format && !hook->is_slack && strcmp(format, "standard"))
    return bt_fail(BT_CONFIG, "'format' must be \"standard\" or \"slack\"");
  if (!secret && !hook->is_slack) return bt_fail(BT_CONFIG, "'secret' is missing");
  hook->url = strdup(json_string_value(json_object_get(settings, "url")));
  if (!hook->url) return bt_out_of_memory();
  json_auto_t *parts = NULL;
  BT_TRY(bt_http_url_parse(NULL, hook->url, &parts));
  if (secret) BT_TRY(webhook_read_secret(bt_json_span(secret), &hook->secret));
  pthread_mutex_lock(&hook->lock);
  call_relief(hook);
  bool started = hook->sender_count > 0;
  pthread_mutex_unlock(&hook->lock);
  return started ? BT_OK : bt_fail(BT_LIMIT, "cannot start a thread");
}

bt_status webhook_new(const json_t *settings, metrics *counts, webhook **out) {
  webhook *hook = *out = malloc(sizeof *hook);
  if (!hook) return bt_out_of_memory();
  *hook = (webhook){.counts = counts, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
  bt_status status = start(hook, settings);
  if (bt_failed(status)) webhook_free(bt_steal(out));
  return status;
}

void webhook_free(webhook *hook) {
  if (!hook) return;
  pthread_mutex_lock(&hook->lock);
  hook->closing_ms = bt_monotonic_ms() + CLOSING_MS;
  pthread_cond_broadcast(&hook->wake);
  pthread_mutex_unlock(&hook->lock);
  struct timespec until = {.tv_sec = (bt_wall_ms() + CLOSING_MS) / 1000 + 1};
  for (size_t i = 0; i < hook->sender_count; i++) {
    if (!pthread_timedjoin_np(hook->senders[i], NULL, &until)) continue;
    hook->abandoned = true;
    pthread_join(hook->senders[i], NULL);
  }
  if (hook->queued) log_line("%zu webhooks were not delivered", hook->queued);
  for (delivery *item = hook->queue, *next; item; item = next) {
    next = item->next;
    end_delivery(item, &hook->counts->webhooks_lost);
  }
  bt_buffer_free(&hook->secret);
  free(hook->url);
  free(hook);
}
