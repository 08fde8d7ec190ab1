/* string.gsub. The count is computed from the arguments, and the text from those and from every replacement.
 * A function given as the replacement runs under the arguments' labels, which decide how often it does. */
#include "interpreter/library/search.h"

enum { SUBJECT, PATTERN, REPLACEMENT, MOST };

/* It holds offsets, so that it can wait in the call's state while plan code runs. */
typedef struct {
  bt_buffer *out;
  size_t copied;     /* the subject before this is accounted for in `out` */
  size_t start, end; /* of the last match */
  int64_t count, most;
  bt_label arguments, replacements;
} progress;

static bt_span text_of(const bt_call *call, size_t index) {
  return bt_string_span(call->arguments[index].as.string);
}

static inline void copy_up_to(const bt_call *call, progress *work, size_t offset) {
  bt_append(work->out, text_of(call, SUBJECT).bytes + work->copied, offset - work->copied);
  work->copied = offset;
}

/* The text after a % in a replacement string. */
static bt_status expand_escape(const bt_matcher *matcher, char escaped, char room[BT_NUMERAL_SIZE],
                               bt_span *out) {
  *out =
      escaped == '%' ? (bt_span){"%", 1} : (bt_span){matcher->start, (size_t)(matcher->end - matcher->start)};
  if (escaped == '%' || escaped == '0') return BT_OK;
  if (escaped < '1' || escaped > '9') return bt_fail(BT_RUNTIME, "invalid use of '%%' in replacement string");
  if (escaped - '0' > bt_match_value_count(matcher))
    return bt_fail(BT_RUNTIME, "invalid capture index %%%c", escaped);
  return bt_match_text(matcher, escaped - '1', room, out);
}

static bt_status replace_by_text(bt_call *call, progress *work, bt_matcher *matcher) {
  bt_span rest = text_of(call, REPLACEMENT);
  copy_up_to(call, work, work->start);
  work->copied = work->end;
  matcher->work += rest.length;
  for (const char *escape; rest.length && (escape = memchr(rest.bytes, '%', rest.length));) {
    char room[BT_NUMERAL_SIZE];
    bt_span text;
    BT_TRY(expand_escape(matcher, escape[1], room, &text));
    bt_append(work->out, rest.bytes, (size_t)(escape - rest.bytes));
    bt_append(work->out, text.bytes, text.length);
    rest = (bt_span){escape + 2, rest.length - (size_t)(escape + 2 - rest.bytes)};
  }
  if (rest.length) bt_append(work->out, rest.bytes, rest.length);
  return bt_check_room(work->out);
}

static bt_status replace_by_value(bt_call *call, progress *work, bt_value value) {
  work->replacements = bt_join(call, work->replacements, BT_RULE(GSUB_REPLACEMENTS, value.label));
  if (!bt_is_true(value)) return BT_OK;
  if (value.type != BT_STRING && !bt_is_number(value))
    return bt_fail(BT_RUNTIME, "invalid replacement value (a %s)", bt_value_type_name(value));
  char room[BT_NUMERAL_SIZE];
  bt_span text = bt_value_text(value, room);
  BT_TRY(bt_pay_for_bytes(call, text.length));
  copy_up_to(call, work, work->start);
  bt_append(work->out, text.bytes, text.length);
  work->copied = work->end;
  return bt_check_room(work->out);
}

static bt_status replace_by_table(bt_call *call, progress *work, const bt_matcher *matcher) {
  bt_value key;
  BT_TRY(bt_match_value(call, matcher, 0, work->arguments, &key));
  return replace_by_value(call, work, bt_table_get(call->vm, call->arguments[REPLACEMENT], key));
}

static bt_status take_answer(bt_call *call);

static bt_status ask_function(bt_call *call, const progress *work, const bt_matcher *matcher) {
  bt_value values[BT_PATTERN_MAX_CAPTURES];
  int count = bt_match_value_count(matcher);
  for (int i = 0; i < count; i++) BT_TRY(bt_match_value(call, matcher, i, work->arguments, &values[i]));
  BT_TRY(bt_matcher_settle(call, matcher));
  return bt_call_back(call, call->arguments[REPLACEMENT], values, (size_t)count, take_answer);
}

static bt_status finish(bt_call *call, progress *work) {
  bt_label label = bt_computed(call, bt_join(call, work->arguments, work->replacements));
  if (work->copied || work->out->length) {
    copy_up_to(call, work, text_of(call, SUBJECT).length);
    BT_TRY(bt_push_buffer(call, work->out, label));
  } else {
    bt_push(call, bt_string_value(call->arguments[SUBJECT].as.string, label));
  }
  bt_push(call, bt_integer(work->count, work->arguments));
  return BT_OK;
}

/* Goes on to the end, or to the next match that needs a call. */
static bt_status carry_on(bt_call *call, progress *work) {
  bt_span subject = text_of(call, SUBJECT), pattern = text_of(call, PATTERN);
  bool anchored = bt_take_anchor(&pattern);
  int64_t most = anchored && work->most > 1 ? 1 : work->most;
  bt_matcher matcher;
  BT_TRY(bt_matcher_start(call, subject, pattern, &matcher));
  while (work->count < most) {
    const char *from = subject.bytes + work->end;
    BT_TRY(bt_pattern_search(&matcher, from, anchored, work->count ? from : NULL));
    if (!matcher.end) break;
    work->count++;
    work->start = (size_t)(matcher.start - subject.bytes);
    work->end = (size_t)(matcher.end - subject.bytes);
    if (bt_argument_is(call, REPLACEMENT, BT_STRING))
      BT_TRY(replace_by_text(call, work, &matcher));
    else if (bt_argument_is(call, REPLACEMENT, BT_TABLE))
      BT_TRY(replace_by_table(call, work, &matcher));
    else
      return ask_function(call, work, &matcher);
  }
  BT_TRY(bt_matcher_settle(call, &matcher));
  return finish(call, work);
}

static bt_status take_answer(bt_call *call) {
  BT_TRY(replace_by_value(call, call->state->data, call->answer));
  return carry_on(call, call->state->data);
}

static bt_status string_gsub(bt_call *call) {
  bt_span text;
  progress work = {.most = INT64_MAX, .arguments = bt_computed_from_arguments(call)};
  BT_TRY(bt_want_text(call, SUBJECT, &text));
  BT_TRY(bt_want_text(call, PATTERN, &text));
  BT_TRY(bt_allow_integer(call, MOST, &work.most));
  bt_value replacement = bt_argument(call, REPLACEMENT);
  if (bt_is_function(replacement)) {
    bt_call_drive(call, BT_RULE(GSUB_DRIVES, work.arguments));
    BT_TRY(bt_state_new(call, 0, sizeof work, &call->state));
    work.out = &call->state->text;
    return carry_on(call, memcpy(call->state->data, &work, sizeof work));
  }
  /* With other data, it could have been a function. */
  if (replacement.label != BT_LITERAL) bt_call_drive(call, BT_RULE(GSUB_MIGHT_DRIVE, replacement.label));
  if (bt_is_number(replacement))
    BT_TRY(bt_want_text(call, REPLACEMENT, &text));
  else if (replacement.type != BT_STRING && replacement.type != BT_TABLE)
    return bt_wrong_type(call, REPLACEMENT, "string/function/table");
  work.out = bt_vm_scratch(call->vm);
  return carry_on(call, &work);
}

static const bt_native natives[] = {{"string.gsub", string_gsub, BT_USE_REPLACES, BT_GIVES_ANY}};

const bt_library bt_replace_library = BT_LIBRARY_OF(natives);
