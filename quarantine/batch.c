/* One question about each element of a list, several at once. */
#include "base/thread.h"
#include "quarantine/quarantine.h"

typedef struct {
  bt_quarantine *quarantine;
  const bt_question *question;
  const bt_type *type;
  bt_answer *answers;
  pthread_mutex_t lock; /* for what follows, and the question's usage and callback */
  size_t next;
  bool failed;
} batch;

/* False when there is none. */
static bool claim_element(batch *work, size_t *index) {
  size_t count = json_array_size(work->question->data);
  pthread_mutex_lock(&work->lock);
  while (work->next < count && work->answers[work->next].value) work->next++;
  bool claimed = !work->failed && work->next < count;
  if (claimed) *index = work->next++;
  pthread_mutex_unlock(&work->lock);
  return claimed;
}

static void report_element(batch *work, size_t index, bt_answer answer) {
  const bt_question *question = work->question;
  pthread_mutex_lock(&work->lock);
  if (question->usage) bt_usage_add(question->usage, answer.usage);
  bt_status objection = question->answered ? question->answered(question->context, index, &answer) : BT_OK;
  if (bt_failed(objection)) {
    json_decref(bt_steal(&answer.value));
    bt_status_free(answer.failure);
    answer.failure = objection;
  }
  work->failed |= bt_failed(answer.failure);
  work->answers[index] = answer;
  pthread_mutex_unlock(&work->lock);
}

static void *answer_elements(void *context) {
  batch *work = context;
  for (size_t index; claim_element(work, &index);) {
    bt_question one = *work->question;
    bt_answer answer = {0};
    one.data = json_array_get(one.data, index);
    one.usage = &answer.usage;
    answer.failure = bt_quarantine_ask(work->quarantine, &one, work->type, &answer.value);
    report_element(work, index, answer);
  }
  return NULL;
}

void bt_quarantine_ask_each(bt_quarantine *quarantine, const bt_question *question, const bt_type *type,
                            bt_answer *answers) {
  batch work = {quarantine, question, type, answers, .lock = PTHREAD_MUTEX_INITIALIZER};
  size_t wanted = json_array_size(question->data);
  if (wanted > bt_quarantine_concurrency(quarantine)) wanted = bt_quarantine_concurrency(quarantine);
  bt_threads_work_together(wanted, answer_elements, &work);
  pthread_mutex_destroy(&work.lock);
}
