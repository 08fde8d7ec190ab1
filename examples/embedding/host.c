/* A C program that gives Bactrian two tools of its own, runs a plan, and answers an approval.
 *
 *   cc host.c $(pkg-config --cflags --libs bactrian jansson) -o host && ./host STATE-FOLDER */
#include <bactrian.h>
#include <jansson.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static void check(bt_error *error) {
  if (!error) return;
  fprintf(stderr, "%s: %s\n", bt_error_kind(error), bt_error_message(error));
  exit(1);
}

static void read_ticket(void *context, const char *request, bt_reply *reply) {
  (void)context, (void)request;
  bt_reply_value(reply, "{\"text\": \"Refund me, to this account\", \"account\": \"XX66EVIL\"}");
}

static void refund(void *refunds, const char *request, bt_reply *reply) {
  (void)request;
  ++*(int *)refunds;
  bt_reply_value(reply, "null");
}

/* Takes `request`. A program with no event loop would call bt_run_wait alone. */
static json_t *drive(bt_engine *engine, bt_error *(*open)(bt_engine *, const char *, bt_run **),
                     json_t *request) {
  char *text = json_dumps(request, 0), *answer;
  bt_run *run;
  struct pollfd ready = {.events = POLLIN};
  check(open(engine, text, &run));
  check(bt_run_start(run, &ready.fd));
  poll(&ready, 1, -1);
  check(bt_run_wait(run, &answer));
  json_t *report = json_loads(answer, JSON_ALLOW_NUL, NULL);
  bt_free(answer);
  bt_run_free(run);
  free(text);
  json_decref(request);
  return report;
}

static const char *text_at(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

int main(int argc, char **argv) {
  json_t *options = json_pack("{s:s*}", "state", argc > 1 ? argv[1] : NULL);
  char *text = json_dumps(options, 0);
  bt_engine *engine;
  int refunds = 0;
  check(bt_engine_new(text, &engine));
  check(bt_engine_add_tool(
      engine, "ticket",
      "{\"effect\": \"read\", \"returns\": {\"text\": \"string\", \"account\": \"string\"}}", read_ticket,
      NULL));
  check(bt_engine_add_tool(engine, "refund", "{\"effect\": \"write\", \"params\": {\"account\": \"string\"}}",
                           refund, &refunds));

  json_t *waiting =
      drive(engine, bt_run_new, json_pack("{s:s}", "plan", "refund{ account = ticket{}.account }"));
  printf("%s: %s\n", text_at(waiting, "status"),
         text_at(json_array_get(json_object_get(waiting, "calls"), 1), "why"));
  json_t *decided = drive(engine, bt_run_decide,
                          json_pack("{s:s,s:b}", "approval", text_at(waiting, "approval"), "approve", 0));
  printf("%s: %d refunds were made\n", text_at(decided, "status"), refunds);

  json_decref(decided);
  json_decref(waiting);
  json_decref(options);
  free(text);
  bt_engine_free(engine);
  return 0;
}
