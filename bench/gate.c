/* The time of one verdict, on arguments with a short history and with a long one. */
#include "policy/gate.h"
#include <stdio.h>
#include <time.h>

#define VERDICTS 2000000

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The label of a value computed in `steps` steps from a thousand places in a plan, all readable by one
 * person. */
static bt_label after_history(bt_labels *labels, int steps) {
  bt_label label = bt_label_for(labels, (bt_span[]){bt_span_of("bob@example.com")}, 1);
  for (int step = 0; step < steps; step++)
    label = bt_label_compute(
        labels, label, bt_label_from(labels, BT_UNTRUSTED, (bt_origin){"inbox", "inbox", 1 + step % 1000}));
  return label;
}

int main(void) {
  json_auto_t *notation = json_pack("{s:s,s:s}", "to", "string", "body", "string"),
              *to = json_pack("[s]", "to"), *body = json_pack("[s]", "body");
  json_auto_t *args = json_pack("{s:s,s:s}", "to", "bob@example.com", "body", "Hello");
  bt_contract send = {.name = "send",
                      .effect = BT_EFFECT_WRITE,
                      .audience = BT_AUDIENCE_PARAMETERS,
                      .recipients = to,
                      .free = body};
  bt_heap heap = {.limit = SIZE_MAX};
  bt_labels *labels;
  if (!bt_succeeded(bt_type_parse(notation, &send.params)) || !bt_succeeded(bt_labels_new(&heap, &labels)))
    return 1;
  for (int steps = 1; steps <= 1000000; steps *= 1000) {
    bt_label history = after_history(labels, steps);
    bt_marks parts[] = {{.label = bt_label_with_trust(history, BT_CHOSEN)}, {.label = history}};
    bt_gate_call call = {.contract = &send,
                         .labels = labels,
                         .args = &(bt_labelled){args, {.parts = parts, .count = 2}},
                         .control = history,
                         .user = "me@example.com"};
    double start = seconds();
    for (int i = 0; i < VERDICTS; i++)
      if (bt_gate_judge(&call, &(bt_rulings){0}).kind != BT_ALLOW) return 1;
    printf("a verdict after %7d operations: %.2f µs\n", steps, (seconds() - start) / VERDICTS * 1e6);
  }
  bt_labels_free(labels);
  bt_type_free(send.params);
  return 0;
}
