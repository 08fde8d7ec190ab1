#include "runtime/record/dialogue.h"

const bt_record_field bt_terms_shape[] = {
    BT_FIELD(bt_terms, instructions, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_terms, client_tools, BT_FIELD_LIST),
    BT_FIELD(bt_terms, returns, BT_FIELD_VALUE, .flags = BT_OPTIONAL),
    BT_FIELD(bt_terms, first_call, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_terms, digest, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    {0},
};

const bt_record_field bt_dialogue_shape[] = {
    BT_FIELD(bt_dialogue_record, together, BT_FIELD_FLAG),
    BT_FIELD(bt_dialogue_record, is_quoted, BT_FIELD_FLAG),
    BT_FIELD(bt_dialogue_record, labels, BT_FIELD_LIST),
    BT_FIELD(bt_dialogue_record, context, BT_FIELD_LIST),
    BT_FIELD(bt_dialogue_record, turns, BT_FIELD_LIST),
    {0},
};

const bt_record_field bt_heard_shape[] = {
    BT_FIELD(bt_heard_record, seen, BT_FIELD_OBJECT),
    BT_FIELD(bt_heard_record, results, BT_FIELD_OBJECT),
    BT_FIELD(bt_heard_record, withheld, BT_FIELD_LIST),
    {0},
};
