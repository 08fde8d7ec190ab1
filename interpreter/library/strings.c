/* The string functions that need no pattern or format. Each computes from its arguments. */
#include "interpreter/library/library.h"

/* The bytes from position `first` to `last`, as far as they exist. */
static bt_span slice(bt_span text, int64_t first, int64_t last) {
  first = bt_text_position(first, text.length);
  last = bt_text_position(last, text.length);
  if (first < 1) first = 1;
  if (last > (int64_t)text.length) last = (int64_t)text.length;
  return first > last ? (bt_span){text.bytes, 0}
                      : (bt_span){text.bytes + first - 1, (size_t)(last - first + 1)};
}

static bt_status string_len(bt_call *call) {
  bt_span text;
  BT_TRY(bt_want_text(call, 0, &text));
  bt_push(call, bt_integer((int64_t)text.length, bt_computed_from_arguments(call)));
  return BT_OK;
}

static bt_status string_sub(bt_call *call) {
  bt_span text;
  int64_t first, last = -1;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_want_integer(call, 1, &first));
  BT_TRY(bt_allow_integer(call, 2, &last));
  return bt_push_part(call, call->arguments[0].as.string, slice(text, first, last),
                      bt_computed_from_arguments(call));
}

static bt_status string_byte(bt_call *call) {
  bt_span text;
  int64_t first = 1;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_allow_integer(call, 1, &first));
  int64_t last = first;
  BT_TRY(bt_allow_integer(call, 2, &last));
  text = slice(text, first, last);
  bt_label label = bt_deciding_count(call, bt_computed_from_arguments(call));
  if (text.length > BT_CALL_ROOM) {
    BT_TRY(bt_vm_charge(call->vm, text.length));
    BT_TRY(bt_call_reserve(call, text.length));
  }
  for (size_t i = 0; i < text.length; i++) bt_push(call, bt_integer((unsigned char)text.bytes[i], label));
  return BT_OK;
}

static bt_status string_char(bt_call *call) {
  bt_string_draft draft;
  BT_TRY(bt_draft_start(call, call->count, &draft));
  for (size_t i = 0; i < call->count; i++) {
    int64_t code;
    BT_TRY(bt_want_integer(call, i, &code));
    if (code < 0 || code > 255) return bt_bad_argument(call, i, "value out of range");
    draft.bytes[i] = (char)code;
  }
  return bt_draft_push(call, &draft, bt_computed_from_arguments(call));
}

bt_status bt_push_ascii_case(bt_call *call, bt_span text, bool upper) {
  char first = upper ? 'a' : 'A', last = upper ? 'z' : 'Z';
  int shift = upper ? 'A' - 'a' : 'a' - 'A';
  bt_string_draft draft;
  BT_TRY(bt_draft_start(call, text.length, &draft));
  char *out = draft.bytes;
  for (size_t i = 0; i < text.length; i++) {
    char byte = text.bytes[i];
    out[i] = (char)(byte >= first && byte <= last ? byte + shift : byte);
  }
  return bt_draft_push(call, &draft, bt_computed_from_arguments(call));
}

static bt_status change_case(bt_call *call, bool upper) {
  bt_span text;
  BT_TRY(bt_want_text(call, 0, &text));
  return bt_push_ascii_case(call, text, upper);
}

static bt_status string_lower(bt_call *call) { return change_case(call, false); }
static bt_status string_upper(bt_call *call) { return change_case(call, true); }

static bt_status string_reverse(bt_call *call) {
  bt_span text;
  bt_string_draft draft;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_draft_start(call, text.length, &draft));
  for (size_t i = 0; i < text.length; i++) draft.bytes[i] = text.bytes[text.length - 1 - i];
  return bt_draft_push(call, &draft, bt_computed_from_arguments(call));
}

static bt_status string_rep(bt_call *call) {
  bt_span text, between = {"", 0};
  int64_t times;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_want_integer(call, 1, &times));
  BT_TRY(bt_allow_text(call, 2, &between));
  size_t period = text.length + between.length;
  if (times <= 0 || period == 0)
    return bt_push_string(call, (bt_span){"", 0}, bt_computed_from_arguments(call));
  if ((uint64_t)times > BT_STRING_MAX / period) return bt_fail(BT_LIMIT, "resulting string too large");
  bt_string_draft draft;
  BT_TRY(bt_draft_start(call, period * (size_t)times - between.length, &draft));
  memcpy(draft.bytes, text.bytes, text.length);
  if (times > 1) memcpy(draft.bytes + text.length, between.bytes, between.length);
  for (size_t done = period; done < draft.length; done *= 2)
    memcpy(draft.bytes + done, draft.bytes, done < draft.length - done ? done : draft.length - done);
  return bt_draft_push(call, &draft, bt_computed_from_arguments(call));
}

static const bt_native natives[] = {
    {"string.byte", string_byte, BT_USE_READS, BT_GIVES_ANY},
    {"string.char", string_char, BT_USE_READS, BT_GIVES_VALUE},
    {"string.len", string_len, BT_USE_READS, BT_GIVES_VALUE},
    {"string.lower", string_lower, BT_USE_READS, BT_GIVES_VALUE},
    {"string.rep", string_rep, BT_USE_READS, BT_GIVES_VALUE},
    {"string.reverse", string_reverse, BT_USE_READS, BT_GIVES_VALUE},
    {"string.sub", string_sub, BT_USE_READS, BT_GIVES_VALUE},
    {"string.upper", string_upper, BT_USE_READS, BT_GIVES_VALUE},
};

const bt_library bt_string_library = BT_LIBRARY_OF(natives);
