/* What a plan asks of the reader and of the clock. Each answer is journalled, so none is asked for twice. */
#ifndef BT_RUNTIME_PASS_QUESTION_H
#define BT_RUNTIME_PASS_QUESTION_H

#include "runtime/pass/pass.h"

/* Answers llm.ask, ask_each or pick, or gives the time. */
BT_MUST_CHECK bt_status bt_pass_answer(bt_pass *pass, const bt_request *request, bt_response *out);
/* The source of a sub-plan, as a string. */
BT_MUST_CHECK bt_status bt_pass_write_subplan(bt_pass *pass, const bt_request *request,
                                              const char *signatures, const json_t *attempts,
                                              bt_response *out);
/* Has the reader look at a tool's result, if the configuration asks for that. */
BT_MUST_CHECK bt_status bt_pass_screen(bt_pass *pass, const char *tool, int line, const bt_labelled *result);

/* One question, on its way to an answer. */
struct bt_inquiry {
  bt_pass *pass;
  const char *via; /* what the plan called */
  /* Puts it to the reader. NULL for the clock. */
  bt_status (*ask)(bt_quarantine *quarantine, bt_inquiry *inquiry, const bt_question *wording, json_t **out);
  const bt_request *request;
  const json_t *data, *detail; /* the options, or the earlier attempts */
  const char *signatures;
  size_t cost;   /* against limits.questions */
  void *context; /* for `ask` */

  /* These start as zero. */
  char digest[BT_DIGEST_SIZE];
  bt_answer_record answer;
  json_t *held; /* what that borrows from */
};

/* ask_each.c: the `ask` of llm.ask_each. */
BT_MUST_CHECK bt_status bt_ask_each(bt_quarantine *quarantine, bt_inquiry *inquiry,
                                    const bt_question *wording, json_t **out);

/* inquiry.c. Answers it from the journal, or else has the driver do so. */
BT_MUST_CHECK bt_status bt_inquire(bt_inquiry given, bt_response *out);
/* For the drivers. The first two set `answer`: from looking ahead, if that has one, and from the reader. */
bool bt_inquiry_use_spare(bt_inquiry *inquiry);
BT_MUST_CHECK bt_status bt_inquiry_put(bt_inquiry *inquiry);
BT_MUST_CHECK bt_status bt_inquiry_record(bt_inquiry *inquiry, bt_event_kind kind);
#endif
