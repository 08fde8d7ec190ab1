/* llm.ask_each. Answers are journalled as they come, so a crash or an outage wastes few that were paid for.
 */
#include "runtime/pass/question.h"

#define ANSWERS_PER_EVENT 32

typedef struct {
  bt_inquiry *inquiry;
  bt_answer *answers;
  size_t count;
  json_t *unrecorded; /* as in bt_partial_record */
} asking;

static void asking_clear(asking *all) {
  for (size_t i = 0; all->answers && i < all->count; i++) {
    json_decref(all->answers[i].value);
    bt_status_free(all->answers[i].failure);
  }
  free(all->answers);
  json_decref(all->unrecorded);
}

static void recall_paid_answers(asking *all) {
  for (;;) {
    BT_AUTO(bt_run_event_clear)
    bt_run_event event =
        bt_history_take_spare(&all->inquiry->pass->history, BT_EVENT_PARTIAL, all->inquiry->digest);
    if (event.kind == BT_EVENT_NONE) return;
    for (bt_walk pair = {.of = event.partial.answers}; bt_walk_next(&pair);) {
      size_t index = (size_t)json_integer_value(json_array_get(pair.value, 0));
      if (index < all->count && !all->answers[index].value)
        all->answers[index].value = json_incref(json_array_get(pair.value, 1));
    }
  }
}

static bt_status record_partial(asking *all) {
  bt_inquiry *inquiry = all->inquiry;
  if (json_array_size(all->unrecorded) == 0) return BT_OK;
  bt_run_event event = {BT_EVENT_PARTIAL,
                        .partial = {inquiry->digest, all->unrecorded, inquiry->answer.usage}};
  inquiry->answer.usage = (bt_usage){0};
  bt_status status = bt_pass_record(inquiry->pass, &event, BT_WRITE_KEPT);
  json_array_clear(all->unrecorded);
  return status;
}

static bt_status note_answer(void *context, size_t index, const bt_answer *answer) {
  asking *all = context;
  bt_usage_add(&all->inquiry->answer.usage, answer->usage);
  if (!answer->value) return BT_OK;
  BT_TRY(bt_json_append(all->unrecorded, json_pack("[I,O]", (json_int_t)index, answer->value)));
  return json_array_size(all->unrecorded) < ANSWERS_PER_EVENT ? BT_OK : record_partial(all);
}

bt_status bt_ask_each(bt_quarantine *quarantine, bt_inquiry *inquiry, const bt_question *wording,
                      json_t **out) {
  BT_AUTO(asking_clear)
  asking all = {inquiry, .count = json_array_size(inquiry->data), .unrecorded = json_array()};
  all.answers = calloc(all.count + 1, sizeof *all.answers);
  if (!all.answers || !all.unrecorded) return bt_out_of_memory();
  recall_paid_answers(&all);
  bt_question watched = *wording;
  watched.usage = NULL;
  watched.answered = note_answer;
  watched.context = &all;
  bt_quarantine_ask_each(quarantine, &watched, inquiry->request->type, all.answers);

  json_auto_t *list = json_array();
  for (size_t i = 0; i < all.count; i++) {
    if (!all.answers[i].value) {
      BT_TRY(record_partial(&all));
      return (bt_status){bt_steal(&all.answers[i].failure.error)};
    }
    BT_TRY(bt_json_append(list, json_incref(all.answers[i].value)));
  }
  return bt_json_made(bt_steal(&list), out);
}
