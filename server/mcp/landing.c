#include "server/mcp/landing.h"

#include "server/http.h"
#include <pthread.h>

#define DRAIN_MS 1000 /* for the browser to get its page */

static const char *const answer_keys[] = {"code", "state", "iss", "error", "error_description"};

struct mcp_landing {
  http_server *server;
  pthread_mutex_t lock; /* guards the rest */
  json_t *state, *answer;
};

static void greet_browser(void *context, http_request *request) {
  mcp_landing *page = context;
  json_auto_t *answer = json_object();
  for (size_t index = 0; index < BT_COUNT(answer_keys); index++) {
    const char *value = http_query(request, answer_keys[index]);
    if (value) json_object_set_new(answer, answer_keys[index], bt_json_string(bt_span_of(value)));
  }
  pthread_mutex_lock(&page->lock);
  bool awaited = !page->answer && json_equal(page->state, json_object_get(answer, "state"));
  if (awaited) page->answer = bt_steal(&answer);
  pthread_mutex_unlock(&page->lock);
  http_reply(
      request, awaited ? 200 : 400, "text/plain; charset=utf-8",
      bt_span_of(awaited ? "Bactrian has the answer. You can close this page, and return to the terminal.\n"
                         : "This is not the answer to a login that is under way.\n"));
}

bt_status mcp_landing_start(const char *listen, mcp_landing **out) {
  mcp_landing *page = *out = calloc(1, sizeof *page);
  if (!page) return bt_out_of_memory();
  pthread_mutex_init(&page->lock, NULL);
  return http_start(&(http_options){.listen = listen, .handle = greet_browser, .context = page},
                    &page->server);
}

void mcp_landing_free(mcp_landing **page) {
  BT_AUTO_FREE mcp_landing *held = bt_steal(page);
  if (!held) return;
  if (held->server) http_drain(held->server, bt_deadline_within((bt_deadline){0}, DRAIN_MS));
  http_free(held->server);
  pthread_mutex_destroy(&held->lock);
  json_decref(held->state);
  json_decref(held->answer);
}

const char *mcp_landing_address(const mcp_landing *page) { return http_address(page->server); }

void mcp_landing_expect(mcp_landing *page, const json_t *state) {
  pthread_mutex_lock(&page->lock);
  page->state = bt_json_share(state);
  pthread_mutex_unlock(&page->lock);
}

json_t *mcp_landing_answer(mcp_landing *page) {
  pthread_mutex_lock(&page->lock);
  json_t *answer = json_incref(page->answer);
  pthread_mutex_unlock(&page->lock);
  return answer;
}

/* libmicrohttpd decodes only the query of a request that it received, and this URL was pasted. */
static json_t *unescaped(bt_span text) {
  BT_AUTO_BUFFER bt_buffer plain = {0};
  for (size_t at = 0; at < text.length; at++) {
    char byte = text.bytes[at];
    if (byte == '+') byte = ' ';
    if (byte == '%' && at + 2 < text.length) {
      byte = (char)strtol((char[]){text.bytes[at + 1], text.bytes[at + 2], 0}, NULL, 16);
      at += 2;
    }
    bt_buffer_char(&plain, byte);
  }
  return bt_json_string(bt_buffer_span(&plain));
}

bt_status mcp_landing_read_url(const char *url, json_t **out) {
  BT_TRY(bt_json_made(json_object(), out));
  for (const char *at = strchr(url, '?'); at; at = strchr(at, '&')) {
    bt_span name = {at + 1, strcspn(at + 1, "=&")};
    at = name.bytes + name.length;
    for (size_t index = 0; *at == '=' && index < BT_COUNT(answer_keys); index++)
      if (bt_span_is(name, answer_keys[index]))
        BT_TRY(bt_json_set(*out, answer_keys[index], unescaped((bt_span){at + 1, strcspn(at + 1, "&# \r")})));
  }
  return BT_OK;
}
