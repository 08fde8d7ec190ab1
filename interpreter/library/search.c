/* string.find, match and gmatch. Their results, and how many there are, are computed from the arguments. */
#include "interpreter/library/search.h"

static bt_status pay(void *vm, uint64_t steps) { return bt_vm_charge(vm, steps); }

bt_status bt_matcher_start(bt_call *call, bt_span subject, bt_span pattern, bt_matcher *matcher) {
  /* The price of compiling it, cached or not, so that the cost of a call does not depend on earlier ones. */
  if (pattern.length >= BT_STRING_SHORT) BT_TRY(bt_vm_charge(call->vm, pattern.length));
  matcher->pattern = bt_vm_pattern(call->vm, pattern);
  matcher->subject = subject;
  matcher->pay = pay;
  matcher->payer = call->vm;
  matcher->work = pattern.length;
  return matcher->pattern ? BT_OK : bt_out_of_memory();
}

static bool is_position(const bt_matcher *matcher, int index) {
  return matcher->pattern->capture_count && matcher->pattern->capture_kinds[index] == BT_CAPTURE_POSITION;
}

static int64_t position_of(const bt_matcher *matcher, int index) {
  return matcher->captures[index].start - matcher->subject.bytes + 1;
}

bt_status bt_match_text(const bt_matcher *matcher, int index, char room[BT_NUMERAL_SIZE], bt_span *out) {
  *out = (bt_span){matcher->start, (size_t)(matcher->end - matcher->start)};
  if (!matcher->pattern->capture_count) return BT_OK;
  if (matcher->pattern->capture_kinds[index] == BT_CAPTURE_UNFINISHED)
    return bt_fail(BT_RUNTIME, "unfinished capture");
  const char *start = matcher->captures[index].start;
  *out = is_position(matcher, index) ? (bt_span){room, bt_integer_text(position_of(matcher, index), room)}
                                     : (bt_span){start, (size_t)(matcher->captures[index].end - start)};
  return BT_OK;
}

bt_status bt_match_value(bt_call *call, const bt_matcher *matcher, int index, bt_label label, bt_value *out) {
  if (is_position(matcher, index)) {
    *out = bt_integer(position_of(matcher, index), label);
    return BT_OK;
  }
  char room[BT_NUMERAL_SIZE];
  bt_span text;
  bt_string *string;
  BT_TRY(bt_match_text(matcher, index, room, &text));
  BT_TRY(bt_string_new(call->vm, text, &string));
  *out = bt_string_value(string, label);
  return BT_OK;
}

static bt_status push_values(bt_call *call, const bt_matcher *matcher, int count, bt_label label) {
  for (int i = 0; i < count; i++, call->top++) BT_TRY(bt_match_value(call, matcher, i, label, call->top));
  return BT_OK;
}

static bt_status push_nil(bt_call *call, bt_label label) {
  bt_push(call, bt_nil(label));
  return BT_OK;
}

static void push_range(bt_call *call, bt_span subject, const char *start, const char *end, bt_label label) {
  bt_push(call, bt_integer(start - subject.bytes + 1, label));
  bt_push(call, bt_integer(end - subject.bytes, label));
}

/* Reads (subject, pattern, position). *from is an offset, which may be past the end. */
static inline bt_status read_search(bt_call *call, bt_span *subject, bt_span *pattern, size_t *from) {
  int64_t position = 1;
  BT_TRY(bt_want_text(call, 0, subject));
  BT_TRY(bt_want_text(call, 1, pattern));
  BT_TRY(bt_allow_integer(call, 2, &position));
  position = bt_text_position(position, subject->length);
  *from = position > 0 ? (size_t)position - 1 : 0;
  return BT_OK;
}

static bt_status find_plainly(bt_call *call, bt_span subject, bt_span wanted, size_t from, bt_label label) {
  const char *start = subject.bytes + from,
             *found = memmem(start, subject.length - from, wanted.bytes, wanted.length);
  BT_TRY(bt_pay_for_bytes(call, wanted.length + (found ? (size_t)(found - start) : subject.length - from)));
  if (!found) return push_nil(call, label);
  push_range(call, subject, found, found + wanted.length, label);
  return BT_OK;
}

static inline bt_status search_once(bt_call *call, bool finding) {
  bt_span subject, pattern;
  size_t from;
  BT_TRY(read_search(call, &subject, &pattern, &from));
  bt_label label = bt_deciding_count(call, bt_computed_from_arguments(call));
  if (from > subject.length) return push_nil(call, label);
  if (finding && (bt_is_true(bt_argument(call, 3)) || bt_pattern_is_plain(pattern)))
    return find_plainly(call, subject, pattern, from, label);
  bool anchored = bt_take_anchor(&pattern);
  bt_matcher matcher;
  BT_TRY(bt_matcher_start(call, subject, pattern, &matcher));
  BT_TRY(bt_pattern_search(&matcher, subject.bytes + from, anchored, NULL));
  BT_TRY(bt_matcher_settle(call, &matcher));
  if (!matcher.end) return push_nil(call, label);
  if (finding) push_range(call, subject, matcher.start, matcher.end, label);
  return push_values(call, &matcher,
                     finding ? matcher.pattern->capture_count : bt_match_value_count(&matcher), label);
}

static bt_status string_find(bt_call *call) { return search_once(call, true); }
static bt_status string_match(bt_call *call) { return search_once(call, false); }

/* The iterator's two values are the subject and the pattern. */
typedef struct {
  size_t from;
  bool matched; /* a match ended at `from` */
} scan;

static bt_status next_match(bt_call *call) {
  bt_label position = BT_LITERAL;
  BT_TRY(bt_call_advance(call, &position));
  bt_label label = bt_deciding_count(call, bt_computed(call, position));
  scan *place = call->state->data;
  bt_span subject = bt_string_span(call->state->values[0].as.string);
  if (place->from > subject.length) return BT_OK;
  const char *from = subject.bytes + place->from;
  bt_matcher matcher;
  BT_TRY(bt_matcher_start(call, subject, bt_string_span(call->state->values[1].as.string), &matcher));
  BT_TRY(bt_pattern_search(&matcher, from, false, place->matched ? from : NULL));
  BT_TRY(bt_matcher_settle(call, &matcher));
  if (!matcher.end) return BT_OK;
  *place = (scan){(size_t)(matcher.end - subject.bytes), true};
  return push_values(call, &matcher, bt_match_value_count(&matcher), label);
}

static bt_status string_gmatch(bt_call *call) {
  bt_span subject, pattern;
  size_t from;
  bt_state *state;
  BT_TRY(read_search(call, &subject, &pattern, &from));
  BT_TRY(bt_state_new(call, 2, sizeof(scan), &state));
  state->values[0] = call->arguments[0];
  state->values[1] = call->arguments[1];
  ((scan *)state->data)->from = from;
  state->step = next_match;
  state->label = bt_join(call, state->label, BT_RULE(GMATCH_SUBJECT, bt_computed_from_arguments(call)));
  bt_push(call, bt_iterator_value(state, BT_LITERAL));
  return BT_OK;
}

static const bt_native natives[] = {
    {"string.find", string_find, BT_USE_READS, BT_GIVES_ANY},
    {"string.gmatch", string_gmatch, BT_USE_ITERATES, BT_GIVES_VALUE},
    {"string.match", string_match, BT_USE_READS, BT_GIVES_ANY},
};

const bt_library bt_search_library = BT_LIBRARY_OF(natives);
