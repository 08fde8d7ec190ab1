/* Matching a compiled pattern. Each function gives the end of the match, or NULL; after a NULL, the matcher's
 * `failure` says whether to go on looking. */
#include "interpreter/pattern/pattern.h"

#define WORK_BETWEEN_PAYMENTS 65536
#define WORK_PER_ITEM 4

static const char *match_from(bt_matcher *matcher, const bt_pattern_item *item, const char *at, int depth);

static const char *subject_end(const bt_matcher *matcher) {
  return matcher->subject.bytes + matcher->subject.length;
}

static bool pay_up(bt_matcher *matcher) {
  matcher->failure = matcher->pay(matcher->payer, matcher->work / BT_PATTERN_WORK_PER_STEP);
  matcher->work = 0;
  return !bt_failed(matcher->failure);
}

/* The first place from `at` whose byte is not in the item's set. */
static inline const char *end_of_run(bt_matcher *matcher, const bt_pattern_item *item, const char *at) {
  const char *end = subject_end(matcher), *past = at;
  if (item->stop == 256) return end;
  if (item->stop >= 0) {
    past = memchr(at, item->stop, (size_t)(end - at));
    if (!past) past = end;
  } else {
    while (past < end && bt_byte_set_has(&item->set, *past)) past++;
  }
  matcher->work += (size_t)(past - at);
  return past;
}

static inline bool rest_may_start(const bt_pattern_item *item, const char *at, const char *end) {
  return !item->ahead || (at < end && bt_byte_set_has(&item[item->ahead].set, *at));
}

/* Tries the rest of the pattern at `longest`, and then at each place back to `shortest`. */
static const char *give_back(bt_matcher *matcher, const bt_pattern_item *item, const char *shortest,
                             const char *longest, int depth) {
  for (const char *at = longest, *end = subject_end(matcher);; at--) {
    matcher->work++;
    const char *found = rest_may_start(item, at, end) ? match_from(matcher, item + 1, at, depth + 1) : NULL;
    if (found || bt_failed(matcher->failure) || at == shortest) return found;
  }
}

static const char *take_more(bt_matcher *matcher, const bt_pattern_item *item, const char *at, int depth) {
  for (const char *end = subject_end(matcher);; at++) {
    matcher->work++;
    const char *found = rest_may_start(item, at, end) ? match_from(matcher, item + 1, at, depth + 1) : NULL;
    if (found || bt_failed(matcher->failure) || at == end || !bt_byte_set_has(&item->set, *at)) return found;
  }
}

static const char *match_text(bt_matcher *matcher, const char *text, size_t length, const char *at) {
  if ((size_t)(subject_end(matcher) - at) < length) return NULL;
  size_t same = 0;
  while (same < length && at[same] == text[same]) same++;
  matcher->work += same;
  return same == length ? at + length : NULL;
}

static const char *match_repeat(bt_matcher *matcher, int capture, const char *at) {
  if (matcher->pattern->capture_kinds[capture] == BT_CAPTURE_POSITION) return NULL;
  const char *start = matcher->captures[capture].start;
  return match_text(matcher, start, (size_t)(matcher->captures[capture].end - start), at);
}

static const char *match_balanced(bt_matcher *matcher, char open, char close, const char *at) {
  const char *end = subject_end(matcher);
  if (at == end || *at != open) return NULL;
  size_t unclosed = 1;
  for (at++; at < end && unclosed; at++, matcher->work++) {
    if (*at == close)
      unclosed--;
    else if (*at == open)
      unclosed++;
  }
  return unclosed ? NULL : at;
}

static bool at_frontier(const bt_matcher *matcher, const bt_byte_set *set, const char *at) {
  return !bt_byte_set_has(set, at == matcher->subject.bytes ? '\0' : at[-1]) &&
         bt_byte_set_has(set, at == subject_end(matcher) ? '\0' : *at);
}

static const char *fail(bt_matcher *matcher, const char *message, int digit) {
  matcher->failure = bt_fail(BT_RUNTIME, "%s%s", message, (char[]){(char)digit, '\0'});
  return NULL;
}

static const char *match_from(bt_matcher *matcher, const bt_pattern_item *item, const char *at, int depth) {
  const char *end = subject_end(matcher);
  if (depth > BT_PATTERN_MAX_DEPTH) return fail(matcher, "pattern too complex", 0);
  for (; at; item++) {
    if ((matcher->work += WORK_PER_ITEM) > WORK_BETWEEN_PAYMENTS && !pay_up(matcher)) return NULL;
    switch (item->kind) {
    case BT_ITEM_DONE: return at;
    case BT_ITEM_ONE: at = at < end && bt_byte_set_has(&item->set, *at) ? at + 1 : NULL; break;
    case BT_ITEM_TEXT: at = match_text(matcher, item->text, item->length, at); break;
    case BT_ITEM_OPTIONAL:
      if (at == end || !bt_byte_set_has(&item->set, *at)) break;
      if (!item->final) return give_back(matcher, item, at, at + 1, depth);
      at++;
      break;
    case BT_ITEM_LONGEST: {
      const char *past = end_of_run(matcher, item, at);
      if (past - at < item->least) return NULL;
      if (!item->final && past - at > item->least)
        return give_back(matcher, item, at + item->least, past, depth);
      at = past;
      break;
    }
    case BT_ITEM_SHORTEST:
      if (at < end && bt_byte_set_has(&item->set, *at)) return take_more(matcher, item, at, depth);
      break;
    case BT_ITEM_OPEN: matcher->captures[item->capture].start = at; break;
    case BT_ITEM_CLOSE: matcher->captures[item->capture].end = at; break;
    case BT_ITEM_REPEAT: at = match_repeat(matcher, item->capture, at); break;
    case BT_ITEM_BALANCED: at = match_balanced(matcher, item->text[0], item->text[1], at); break;
    case BT_ITEM_FRONTIER: at = at_frontier(matcher, &item->set, at) ? at : NULL; break;
    case BT_ITEM_END: at = at == end ? at : NULL; break;
    case BT_ITEM_FAULT: return fail(matcher, item->text, item->capture);
    }
  }
  return NULL;
}

bt_status bt_pattern_search(bt_matcher *matcher, const char *from, bool anchored, const char *not_ending) {
  const char *end = subject_end(matcher);
  const bt_byte_set *first = anchored ? NULL : matcher->pattern->first;
  matcher->failure = BT_OK;
  for (const char *at = from;; at++) {
    const char *skipped = at;
    while (first && at < end && !bt_byte_set_has(first, *at)) at++;
    matcher->work += (size_t)(at - skipped);
    matcher->start = at;
    matcher->end = match_from(matcher, matcher->pattern->items, at, 0);
    if (matcher->end == not_ending) matcher->end = NULL;
    if (matcher->end || bt_failed(matcher->failure) || anchored || at == end) return matcher->failure;
  }
}
