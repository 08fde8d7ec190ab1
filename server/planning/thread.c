#include "server/planning/thread.h"
#include "server/planning/reply.h"
#include "server/planning/sifting.h"
#include <strings.h>

#define MAX_OLD_NOTICES 4 /* that are looked up for a decision made since */

/* The last message that is a turn, and not a reminder that the loop has put in; or NULL. */
static message *last_turn(const conversation *talk) {
  for (size_t i = talk->count; i-- > 0;)
    if (talk->messages[i].role != ROLE_SYSTEM) return &talk->messages[i];
  return NULL;
}

/* The last reply of ours, or answer to one, that only the user's latest messages follow. All zero if none. */
static reply_id last_reply(const conversation *talk) {
  bool has_passed_other_reply = false;
  for (size_t i = talk->count; i-- > 0;) {
    const message *each = &talk->messages[i];
    if (each->role == ROLE_USER && has_passed_other_reply) break;
    if (each->role == ROLE_USER || each->role == ROLE_SYSTEM) continue;
    if (*each->origin.run) return each->origin;
    has_passed_other_reply = true;
  }
  return (reply_id){0};
}

static bool says_continue(const message *said) {
  const char *text = json_string_value(said->text);
  text += strspn(text, " \t\r\n\"");
  if (strncasecmp(text, "continue", strlen("continue"))) return false;
  text += strlen("continue");
  return !text[strspn(text, " \t\r\n\".!")];
}

/* Whether the user's latest messages are all data, so that nobody has asked for anything new. */
static bool asks_nothing(const conversation *talk) {
  for (size_t i = talk->count; i-- > 0;) {
    const message *each = &talk->messages[i];
    if (each->role == ROLE_ASSISTANT || each->role == ROLE_TOOL) break;
    if (each->role == ROLE_USER && !each->is_data) return false;
  }
  return true;
}

static bool ends_with_notice(const conversation *talk) {
  for (size_t i = talk->count; i-- > 0;)
    if (talk->messages[i].role == ROLE_ASSISTANT || talk->messages[i].role == ROLE_TOOL)
      return talk->messages[i].origin.kind == REPLY_NOTICE;
  return false;
}

/* Leaves *out NULL for a run that is gone, or is another's. */
static bt_status fetch_if_there(const earlier_runs *earlier, const char *run, json_t **out) {
  bt_status status = earlier_fetch_report(earlier, run, out);
  if (!bt_failed(status) || status.error->kind != BT_MISSING) return status;
  bt_status_free(status);
  json_decref(bt_steal(out));
  return BT_OK;
}

/* Whether the run has something to say other than that notice. */
static bt_status has_moved_on(const earlier_runs *earlier, const json_t *report, reply_id notice, bool *out) {
  json_auto_t *text = NULL;
  *out = true;
  if (json_is_object(json_object_get(report, "pending"))) return BT_OK;
  BT_TRY(reply_text(earlier->call->server, report, &text));
  *out = strcmp(reply_id_of_notice(bt_json_span(text)).digest, notice.digest) != 0;
  return BT_OK;
}

static bool was_handed_out(const conversation *talk, const json_t *report) {
  char id[ID_SIZE];
  call_id_write(report, json_object_get(report, "pending"), id);
  reply_id call = reply_id_of_call(id);
  for (const message *each = talk->messages; each < talk->messages + talk->count; each++)
    if (!strcmp(each->origin.run, call.run) && !strcmp(each->origin.digest, call.digest)) return true;
  return false;
}

/* A person may talk of other things before they approve a call. */
static bt_status find_approved_call(const earlier_runs *earlier, const conversation *talk, json_t **out) {
  for (size_t i = talk->count, looked = 0; i-- > 0 && looked < MAX_OLD_NOTICES;) {
    const reply_id *origin = &talk->messages[i].origin;
    if (origin->kind != REPLY_NOTICE) continue;
    looked++;
    json_auto_t *report = NULL;
    BT_TRY(fetch_if_there(earlier, origin->run, &report));
    if (json_is_object(json_object_get(report, "pending")) && !was_handed_out(talk, report))
      return bt_json_made(bt_steal(&report), out);
  }
  return BT_OK;
}

static bt_status find_after_user(earlier_runs *earlier, conversation *talk, json_t **out) {
  reply_id last = last_reply(talk);
  bool follows_notice = ends_with_notice(talk), goes_on = false;
  if (follows_notice && says_continue(last_turn(talk))) return earlier_fetch_report(earlier, last.run, out);
  json_auto_t *report = NULL;
  if (*last.run) BT_TRY(fetch_if_there(earlier, last.run, &report));
  if (report && follows_notice) BT_TRY(has_moved_on(earlier, report, last, &goes_on));
  if (!goes_on && (report_is(report, "waiting") || report_is_running(report))) {
    BT_TRY(sift_messages(earlier, talk));
    goes_on = asks_nothing(talk);
  }
  return goes_on ? bt_json_made(bt_steal(&report), out) : find_approved_call(earlier, talk, out);
}

/* Any call or notice of ours since the user last asked for something shows that the request has its run, even
 * if that has ended: planning it again would hand out its calls again. */
bt_status thread_find_run(earlier_runs *earlier, conversation *talk, json_t **out) {
  message *last = last_turn(talk);
  if (!last) return BT_OK;
  if (last->role == ROLE_TOOL && last->origin.kind == REPLY_ANSWER) {
    /* The loop finds fault with the final answer, and wants another. */
    *last = (message){.role = ROLE_USER, .text = last->text, .is_data = true};
    return BT_OK;
  }
  if (last->role == ROLE_USER) return find_after_user(earlier, talk, out);
  reply_id named = last_reply(talk);
  return *named.run ? earlier_fetch_report(earlier, named.run, out) : BT_OK;
}
