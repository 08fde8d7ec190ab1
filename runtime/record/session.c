#include "runtime/record/session.h"

const bt_record_field bt_session_shape[] = {
    BT_FIELD(bt_session_record, format, BT_FIELD_INTEGER),
    BT_FIELD(bt_session_record, context, BT_FIELD_OBJECT),
    BT_FIELD(bt_session_record, calls, BT_FIELD_INTEGER),
    BT_FIELD(bt_session_record, sources, BT_FIELD_INTEGER),
    BT_FIELD(bt_session_record, task, BT_FIELD_STRING, .flags = BT_OPTIONAL),
    BT_FIELD(bt_session_record, requests, BT_FIELD_LIST),
    BT_FIELD(bt_session_record, grants, BT_FIELD_LIST),
    BT_FIELD(bt_session_record, uses, BT_FIELD_OBJECT),
    BT_FIELD(bt_session_record, held, BT_FIELD_LIST),
    BT_FIELD(bt_session_record, awaited, BT_FIELD_OBJECT),
    {0},
};

const bt_record_field bt_session_request_shape[] = {
    BT_FIELD(bt_session_request, text, BT_FIELD_STRING),
    BT_FIELD(bt_session_request, doubted, BT_FIELD_FLAG),
    BT_FIELD(bt_session_request, planned, BT_FIELD_FLAG),
    {0},
};

const bt_record_field bt_session_grant_shape[] = {
    BT_FIELD(bt_session_grant, key, BT_FIELD_TEXT),
    BT_FIELD(bt_session_grant, tool, BT_FIELD_TEXT),
    BT_FIELD(bt_session_grant, terms, BT_FIELD_OBJECT),
    BT_FIELD(bt_session_grant, doubted, BT_FIELD_FLAG),
    BT_FIELD(bt_session_grant, proposed, BT_FIELD_FLAG),
    BT_FIELD(bt_session_grant, sources, BT_FIELD_LIST, .flags = BT_OPTIONAL),
    {0},
};

const bt_record_field bt_held_call_shape[] = {
    BT_FIELD(bt_held_call, number, BT_FIELD_INTEGER),
    BT_FIELD(bt_held_call, id, BT_FIELD_TEXT),
    BT_FIELD(bt_held_call, digest, BT_FIELD_TEXT),
    BT_FIELD(bt_held_call, run, BT_FIELD_TEXT),
    BT_FIELD(bt_held_call, grant, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_held_call, proposes, BT_FIELD_LIST),
    BT_FIELD(bt_held_call, written, BT_FIELD_OBJECT),
    BT_FIELD(bt_held_call, refusal, BT_FIELD_STRING, .flags = BT_OPTIONAL),
    {0},
};

const bt_record_field bt_session_call_shape[] = {
    BT_FIELD(bt_session_call, tool, BT_FIELD_TEXT),
    BT_FIELD(bt_session_call, args, BT_FIELD_OBJECT),
    BT_FIELD(bt_session_call, labels, BT_FIELD_OBJECT),
    BT_FIELD(bt_session_call, verdict, BT_FIELD_CHOICE, .names = bt_verdict_names),
    BT_FIELD(bt_session_call, ran, BT_FIELD_FLAG),
    BT_FIELD(bt_session_call, ok, BT_FIELD_FLAG),
    BT_FIELD(bt_session_call, answered, BT_FIELD_FLAG),
    BT_FIELD(bt_session_call, definition, BT_FIELD_OBJECT),
    {0},
};

const bt_record_field bt_session_source_shape[] = {
    BT_FIELD(bt_session_source, tool, BT_FIELD_TEXT),
    BT_FIELD(bt_session_source, args, BT_FIELD_OBJECT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_session_source, value, BT_FIELD_VALUE, .flags = BT_OPTIONAL),
    {0},
};

const bt_record_field bt_guarded_call_shape[] = {
    BT_FIELD(bt_guarded_call, session, BT_FIELD_TEXT),
    BT_FIELD(bt_guarded_call, number, BT_FIELD_INTEGER),
    BT_FIELD(bt_guarded_call, tool, BT_FIELD_TEXT),
    BT_FIELD(bt_guarded_call, args, BT_FIELD_OBJECT),
    BT_FIELD(bt_guarded_call, context, BT_FIELD_OBJECT),
    BT_FIELD(bt_guarded_call, recognised, BT_FIELD_OBJECT),
    BT_FIELD(bt_guarded_call, grants, BT_FIELD_LIST),
    {0},
};

bt_status bt_session_decode(const bt_record_field *shape, const json_t *json, void *record) {
  return bt_within(bt_record_read(shape, json, record), "a guarded session's record cannot be read");
}
