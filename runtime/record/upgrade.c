#include "runtime/record/upgrade.h"

void bt_upgrade_clear(bt_upgrade *upgrade) { json_decref(bt_steal(&upgrade->unrun)); }

static bt_status finish(bt_upgrade *upgrade, bt_event_kind kind, json_t *body) {
  BT_TRY(bt_record_spell_out(bt_event_shape(kind), body));
  return upgrade->deliver(upgrade->context, kind, body);
}

static bt_status add_usage(json_t *body) {
  json_t *none;
  if (json_object_get(body, "usage")) return BT_OK;
  BT_TRY(bt_record_show(bt_usage_shape, &(bt_usage){0}, &none));
  return bt_json_set(body, "usage", none);
}

/* Format 1 kept a concern only in its words. */
static bt_status add_concern(json_t *record) {
  const char *why = bt_json_span(json_object_get(record, "why")).bytes, *concern = "none";
  if (strstr(why, "a person refused this call in this run")) concern = "was refused";
  if (strstr(why, "already had an effect before the plan was repaired")) concern = "after repair";
  if (bt_json_get_flag(record, "in_doubt")) concern = "in doubt";
  return bt_json_set(record, "concern", json_string(concern));
}

/* Only a new holder went on while a call had no outcome. */
static bt_status note_takeover(bt_upgrade *upgrade) {
  if (!upgrade->intended) return BT_OK;
  upgrade->intended = false;
  json_auto_t *body = NULL;
  BT_TRY(bt_json_made(json_object(), &body));
  return finish(upgrade, BT_EVENT_TAKEOVER, body);
}

static bt_status finish_call(bt_upgrade *upgrade, json_t *body, const char *course, bool spends_answer) {
  const json_t *place = spends_answer ? json_object_get(body, "shown_as") : NULL;
  BT_TRY(bt_json_set(body, "place", place ? bt_json_share(place) : json_integer(BT_NO_PLACE)));
  BT_TRY(bt_json_set(body, "course", json_string(course)));
  return finish(upgrade, BT_EVENT_CALL, body);
}

static bt_status upgrade_call(bt_upgrade *upgrade, json_t *body) {
  json_t *record = json_object_get(body, "record");
  const json_t *ran = json_object_get(record, "ran");
  bool again = bt_json_get_flag(body, "again"), in_doubt = bt_json_get_flag(record, "in_doubt");
  bool approved = json_object_get(body, "shown_as");
  if (!json_is_boolean(ran)) return bt_fail(BT_STATE, "its field 'ran' is missing");
  BT_TRY(note_takeover(upgrade));
  bt_upgrade_clear(upgrade);
  if (!again) upgrade->calls++;
  BT_TRY(bt_json_set(body, "call", json_integer(upgrade->calls)));
  /* Format 1 did not say which calls had effects. Only a read began again without being in doubt. */
  BT_TRY(bt_json_set(body, "effect", json_boolean(!again || in_doubt || json_is_false(ran))));
  BT_TRY(add_concern(record));
  if (bt_span_is(bt_json_span(json_object_get(record, "verdict")), "deny"))
    return finish_call(upgrade, body, "deny", false);
  if (json_is_false(ran) || (in_doubt && approved && upgrade->said_done)) {
    upgrade->unrun = json_incref(body);
    return BT_OK;
  }
  upgrade->intended = true;
  return finish_call(upgrade, body, approved ? "start approved" : "start", true);
}

/* A call that did not start is one event today, and holds its outcome. */
static bt_status finish_unrun(bt_upgrade *upgrade, json_t *outcome) {
  json_auto_t *call = bt_steal(&upgrade->unrun);
  const json_t *record = json_object_get(call, "record");
  BT_TRY(bt_json_set(call, "outcome", json_incref(outcome)));
  if (bt_json_get_flag(record, "ran")) return finish_call(upgrade, call, "take as done", true);
  if (!json_is_false(json_object_get(json_object_get(record, "decision"), "approve")))
    return finish_call(upgrade, call, "deny", false); /* its store function failed */
  return finish_call(upgrade, call, bt_json_get_flag(outcome, "stand_in") ? "skip" : "refuse", true);
}

static bt_status upgrade_outcome(bt_upgrade *upgrade, json_t *body) {
  const char *kind = NULL;
  if (json_object_get(body, "value")) kind = "value";
  if (json_object_get(body, "error")) kind = "error";
  if (bt_json_get_flag(body, "stand_in")) kind = "stand-in";
  if (!kind) return bt_fail(BT_STATE, "its field 'value' is missing");
  BT_TRY(bt_json_set(body, "kind", json_string(kind)));
  if (upgrade->unrun) return finish_unrun(upgrade, body);
  upgrade->intended = false;
  BT_TRY(bt_json_set(body, "call", json_integer(upgrade->calls)));
  return finish(upgrade, BT_EVENT_OUTCOME, body);
}

static bt_status upgrade_ask(bt_upgrade *upgrade, json_t *body) {
  BT_TRY(note_takeover(upgrade));
  for (bt_walk shown = {.of = json_object_get(body, "calls")}; bt_walk_next(&shown);) {
    BT_TRY(add_concern(shown.value));
    BT_TRY(bt_record_spell_out(bt_shown_call_shape, shown.value));
  }
  return finish(upgrade, BT_EVENT_ASK, body);
}

bt_status bt_upgrade_event(bt_upgrade *upgrade, bt_event_kind kind, json_t *body) {
  switch (kind) {
  case BT_EVENT_CALL: return upgrade_call(upgrade, body);
  case BT_EVENT_OUTCOME: return upgrade_outcome(upgrade, body);
  case BT_EVENT_ASK: return upgrade_ask(upgrade, body);
  case BT_EVENT_PENDING:
    upgrade->intended = false;
    BT_TRY(bt_json_set(body, "call", json_integer(upgrade->calls)));
    break;
  case BT_EVENT_PEEK: BT_TRY(add_concern(body)); break;
  case BT_EVENT_PLAN:
  case BT_EVENT_ANSWER:
  case BT_EVENT_AHEAD: BT_TRY(add_usage(body)); break;
  case BT_EVENT_DECISION: upgrade->said_done = bt_json_get_flag(body, "done"); break;
  default: return bt_fail(BT_STATE, "its field 'format' is missing");
  }
  return finish(upgrade, kind, body);
}
