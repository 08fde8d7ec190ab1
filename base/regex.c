#include "base/regex.h"

#include "base/dynlib.h"
#include "base/text.h"
#include <ctype.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* clang-format off */
#define PCRE_SYMBOLS(X)                                                                                      \
  X(pcre2_compile) X(pcre2_jit_compile) X(pcre2_code_free) X(pcre2_get_error_message) X(pcre2_match)         \
  X(pcre2_match_data_create) X(pcre2_match_data_free) X(pcre2_get_ovector_pointer)                           \
  X(pcre2_compile_context_create) X(pcre2_compile_context_free) X(pcre2_set_newline)                         \
  X(pcre2_set_compile_extra_options) X(pcre2_set_callout) X(pcre2_pattern_info)                              \
  X(pcre2_match_context_create) X(pcre2_match_context_free) X(pcre2_set_match_limit) X(pcre2_set_heap_limit)
/* clang-format on */
BT_DYNLIB(pcre, "libpcre2-8.so.0", PCRE_SYMBOLS)

#define MAX_HEAP_KIB 65536           /* for backtracking in one match */
#define STEPS_PER_CHECK 64           /* of the deadline. One step may go over the whole text */
#define QUICK_WORK ((size_t)1 << 30) /* bytes that a quick match may go over, at the worst */
#define PATTERN_BYTES_PER_WORK 64   /* A long pattern has groups to copy and branches to skip at each step. */
#define ITEM_BYTES_PER_WORK 32      /* A long class is searched for each character. */
#define CODE_BYTES_PER_WORK 4       /* in compiling */
#define WORK_PER_WIDE_RANGE 2000000 /* likewise */
#define FIRST_RATION 16             /* of steps from one place, where they cannot be counted singly */

struct bt_regex {
  pcre2_code *code;
  bool is_stoppable;
  /* The rest is for one that is counted. */
  char *source;
  bool is_rationed; /* It is too large to call out at each step. */
  uint64_t work_per_step, work_to_compile;
};

static bt_status explain(int code, const char *what) {
  PCRE2_UCHAR message[200] = {0};
  pcre.pcre2_get_error_message(code, message, sizeof message);
  return bt_fail(BT_USAGE, "the regular expression %s: %s", what, (const char *)message);
}

static uint32_t options_for(unsigned flags) {
  uint32_t options = PCRE2_UTF | (flags & BT_REGEX_CASELESS ? PCRE2_CASELESS : 0);
  if (flags & (BT_REGEX_STOPPABLE | BT_REGEX_COUNTED)) options |= PCRE2_AUTO_CALLOUT;
  if (flags & BT_REGEX_LITERAL) return options | PCRE2_LITERAL;
  if (flags & BT_REGEX_LINES) options |= PCRE2_UCP | PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX;
  if (flags & BT_REGEX_JAVASCRIPT)
    options |= PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF;
  return options | PCRE2_NEVER_BACKSLASH_C;
}

static bt_status prepare_counting(bt_regex *regex, bt_span pattern) {
  uint32_t looks_behind = 0;
  size_t code_size = 0;
  pcre.pcre2_pattern_info(regex->code, PCRE2_INFO_SIZE, &code_size);
  regex->work_to_compile = code_size / CODE_BYTES_PER_WORK;
  pcre.pcre2_pattern_info(regex->code, PCRE2_INFO_MAXLOOKBEHIND, &looks_behind);
  regex->work_per_step = BT_REGEX_WORK_PER_STEP + looks_behind + pattern.length / PATTERN_BYTES_PER_WORK;
  if (!(regex->source = calloc(pattern.length + 1, 1))) return bt_out_of_memory();
  memcpy(regex->source, pattern.bytes, pattern.length);
  return BT_OK;
}

static bt_status compile(bt_regex *regex, bt_span pattern, unsigned flags) {
  int code;
  PCRE2_SIZE offset;
  regex->is_stoppable = flags & BT_REGEX_STOPPABLE;
  pcre2_compile_context *context = pcre.pcre2_compile_context_create(NULL);
  if (!context) return bt_out_of_memory();
  pcre.pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
  if (flags & BT_REGEX_JAVASCRIPT) pcre.pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
  regex->code = pcre.pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.length, options_for(flags), &code,
                                   &offset, context);
  regex->is_rationed = !regex->code && (flags & BT_REGEX_COUNTED);
  if (regex->is_rationed)
    regex->code = pcre.pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.length,
                                     options_for(flags) & ~PCRE2_AUTO_CALLOUT, &code, &offset, context);
  pcre.pcre2_compile_context_free(context);
  if (!regex->code && regex->is_rationed && code == PCRE2_ERROR_PATTERN_TOO_LARGE)
    return bt_fail(BT_LIMIT, "the regular expression is too large");
  if (!regex->code && regex->is_stoppable && code == PCRE2_ERROR_PATTERN_TOO_LARGE)
    return bt_fail(BT_USAGE, "the regular expression is too long to be held to the time limit; split it");
  if (!regex->code) return explain(code, "is not valid");
  /* Where this is not allowed, matching is only slower. */
  if (flags & BT_REGEX_FAST) pcre.pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
  return flags & BT_REGEX_COUNTED ? prepare_counting(regex, pattern) : BT_OK;
}

/* It looks for an option such as (?i), and may take other text for one. */
static bool may_ignore_case(bt_span pattern, unsigned flags) {
  bool is_in_options = false;
  for (size_t at = 1; at < pattern.length; at++) {
    char here = pattern.bytes[at];
    if (is_in_options && here == 'i') return true;
    is_in_options =
        (pattern.bytes[at - 1] == '(' && here == '?') || (is_in_options && strchr("mnsxJU^", here));
  }
  return flags & BT_REGEX_CASELESS;
}

/* Whether the character that `rest` starts with may be outside ASCII, however it is written. */
static bool may_leave_ascii(bt_span rest) {
  while (rest.length && isblank((unsigned char)rest.bytes[0])) bt_span_skip(&rest, 1);
  if (rest.length < 2) return false;
  if (rest.bytes[0] != '\\') return rest.bytes[0] & 0x80;
  return rest.bytes[1] & 0x80 || strchr("xouNQE", rest.bytes[1]);
}

/* PCRE2 looks up the other case of each character in a range, which takes 10 ms for the widest, and cannot be
 * stopped. Classes are not parsed here, so any hyphen before such a character counts. */
static size_t count_wide_ranges(bt_span pattern, unsigned flags) {
  if (flags & BT_REGEX_LITERAL || !may_ignore_case(pattern, flags)) return 0;
  size_t count = 0;
  for (size_t at = 1; at < pattern.length; at++)
    count +=
        pattern.bytes[at - 1] == '-' && may_leave_ascii((bt_span){pattern.bytes + at, pattern.length - at});
  return count;
}

static bt_status check_size(bt_span pattern, unsigned flags) {
  bt_kind kind = flags & BT_REGEX_COUNTED ? BT_LIMIT : BT_USAGE;
  if (pattern.length > BT_REGEX_MAX_LENGTH)
    return bt_fail(kind, "what is searched for is at most %d bytes", BT_REGEX_MAX_LENGTH);
  if (count_wide_ranges(pattern, flags) <= BT_REGEX_MAX_WIDE_RANGES) return BT_OK;
  return bt_fail(
      kind, "a regular expression that ignores case has at most %d hyphens before characters outside ASCII",
      BT_REGEX_MAX_WIDE_RANGES);
}

bt_status bt_regex_new(bt_span pattern, unsigned flags, bt_regex **out) {
  *out = NULL;
  BT_TRY(check_size(pattern, flags));
  BT_TRY(pcre_load());
  if (!(*out = calloc(1, sizeof **out))) return bt_out_of_memory();
  bt_status status = compile(*out, pattern, flags);
  if (bt_failed(status)) bt_regex_free(bt_steal(out));
  return status;
}

void bt_regex_free(bt_regex *regex) {
  if (!regex) return;
  pcre.pcre2_code_free(regex->code);
  free(regex->source);
  free(regex);
}

void bt_regex_scratch_free(bt_regex_scratch *scratch) {
  if (scratch->data) pcre.pcre2_match_data_free(bt_steal(&scratch->data));
  if (scratch->limits) pcre.pcre2_match_context_free(bt_steal(&scratch->limits));
}

/* `steps` is the most backtracking from one place. */
static bt_status prepare(bt_regex_scratch *scratch, uint32_t steps) {
  if (!scratch->data) scratch->data = pcre.pcre2_match_data_create(1, NULL);
  if (!scratch->limits) scratch->limits = pcre.pcre2_match_context_create(NULL);
  if (!scratch->data || !scratch->limits) return bt_out_of_memory();
  pcre.pcre2_set_match_limit(scratch->limits, steps);
  pcre.pcre2_set_heap_limit(scratch->limits, MAX_HEAP_KIB);
  return BT_OK;
}

static int match_with(const bt_regex *regex, const bt_regex_scratch *scratch, bt_span text, size_t from,
                      uint32_t options) {
  return pcre.pcre2_match(regex->code, (PCRE2_SPTR)text.bytes, text.length, from,
                          PCRE2_NO_UTF_CHECK | options, scratch->data, scratch->limits);
}

static bt_span last_match(const bt_regex_scratch *scratch, bt_span text) {
  const PCRE2_SIZE *ends = pcre.pcre2_get_ovector_pointer(scratch->data);
  return (bt_span){text.bytes + ends[0], ends[1] - ends[0]};
}

/* Returns PCRE2's code, and sets *out only if there is a match. */
static int match(const bt_regex *regex, const bt_regex_scratch *scratch, bt_span text, size_t from,
                 bt_span *out) {
  int code = match_with(regex, scratch, text, from, 0);
  if (code == PCRE2_ERROR_JIT_STACKLIMIT) code = match_with(regex, scratch, text, from, PCRE2_NO_JIT);
  if (code >= 0) *out = last_match(scratch, text);
  return code;
}

static bool is_answer(int code) { return code >= 0 || code == PCRE2_ERROR_NOMATCH; }

typedef struct {
  bt_deadline deadline;
  size_t steps;
  bt_status status;
} timer;

static int on_step(pcre2_callout_block *step, void *context) {
  (void)step;
  timer *self = context;
  if (++self->steps % STEPS_PER_CHECK == 0) self->status = bt_deadline_check(self->deadline);
  return bt_failed(self->status) ? PCRE2_ERROR_CALLOUT : 0;
}

bt_status bt_regex_find_from(const bt_regex *regex, bt_regex_scratch *scratch, bt_span text, size_t from,
                             bt_span *out) {
  *out = (bt_span){0};
  BT_TRY(prepare(scratch, BT_REGEX_MAX_STEPS));
  timer self = {.deadline = scratch->deadline};
  if (regex->is_stoppable) pcre.pcre2_set_callout(scratch->limits, on_step, &self);
  int code = match(regex, scratch, text, from, out);
  pcre.pcre2_set_callout(scratch->limits, NULL, NULL);
  BT_TRY(self.status);
  return is_answer(code) ? BT_OK : explain(code, "needs too much work");
}

/* PCRE2 counts steps anew at each place, and one step may go over the whole text. */
bt_status bt_regex_find_if_quick(const bt_regex *regex, bt_regex_scratch *scratch, bt_span text, size_t from,
                                 bt_span *out, bool *was_quick) {
  *out = (bt_span){0};
  *was_quick = false;
  size_t places = text.length + 1, steps = QUICK_WORK / places / places;
  if (steps == 0) return BT_OK;
  BT_TRY(prepare(scratch, steps < BT_REGEX_MAX_STEPS ? (uint32_t)steps : BT_REGEX_MAX_STEPS));
  *was_quick = is_answer(match(regex, scratch, text, from, out));
  return BT_OK;
}

typedef struct {
  const bt_regex *regex;
  uint64_t work, most;
  size_t place;           /* in the text, before the last step */
  uint64_t work_per_byte; /* of that step */
} meter;

/* The n of {n} or {n,m}, or 0. A group's repeats are steps of their own, and \u{...} is one character. */
static uint64_t least_repeats(bt_span item) {
  uint64_t least = 0;
  if (item.length < strlen("a{1}") || item.bytes[0] == ')') return 0;
  for (size_t at = 0; at < item.length; at++) {
    uint64_t count = item.bytes[at] == '{' ? strtoull(item.bytes + at + 1, NULL, 10) : 0;
    if (count > least && count <= UINT16_MAX) least = count;
    if (item.bytes[at] == '\\') at += bt_starts_with(item.bytes + at, "\\u{") ? 2 : 1;
  }
  return least;
}

static bool refers_to_group(bt_span item) {
  if (item.length < 2) return false;
  if (item.bytes[0] == '(') return strncmp(item.bytes, "(?P=", 4) == 0;
  return item.bytes[0] == '\\' && (isdigit((unsigned char)item.bytes[1]) || strchr("gk", item.bytes[1]));
}

static uint64_t longest_group(const pcre2_callout_block *step) {
  uint64_t longest = 0;
  for (size_t group = 1; group < step->capture_top; group++) {
    const PCRE2_SIZE *ends = &step->offset_vector[2 * group];
    if (ends[1] > ends[0] && ends[1] - ends[0] > longest) longest = ends[1] - ends[0];
  }
  return longest;
}

/* How far an item may go before it fails, which the next step's place would not show. */
static uint64_t unseen_bytes(const pcre2_callout_block *step, bt_span item) {
  uint64_t bytes = least_repeats(item), left = step->subject_length - step->current_position;
  if (refers_to_group(item)) bytes = (bytes + 1) * longest_group(step);
  if (bytes > 1 && strncmp(item.bytes, "\\X", 2) == 0) return left; /* a grapheme has any length */
  return bytes < left ? bytes : left;
}

static int count_step(pcre2_callout_block *step, void *context) {
  meter *self = context;
  bt_span item = {self->regex->source + step->pattern_position, step->next_item_length};
  if (step->current_position > self->place)
    self->work += (step->current_position - self->place) * self->work_per_byte;
  self->place = step->current_position;
  self->work_per_byte = 1 + item.length / ITEM_BYTES_PER_WORK;
  self->work += self->regex->work_per_step + unseen_bytes(step, item) * self->work_per_byte;
  return self->work > self->most ? PCRE2_ERROR_CALLOUT : 0;
}

static int match_counting(meter *self, const bt_regex_scratch *scratch, bt_span text, bt_span *out) {
  pcre.pcre2_set_callout(scratch->limits, count_step, self);
  int code = match(self->regex, scratch, text, 0, out);
  pcre.pcre2_set_callout(scratch->limits, NULL, NULL);
  return code;
}

/* Doubles PCRE2's own limit on steps until it is enough. Each step is paid for as if it went over all the
 * text. */
static int match_at_on_ration(meter *self, const bt_regex_scratch *scratch, bt_span text, size_t place) {
  int code = PCRE2_ERROR_MATCHLIMIT;
  for (uint32_t steps = FIRST_RATION; code == PCRE2_ERROR_MATCHLIMIT && steps <= BT_REGEX_MAX_STEPS;
       steps *= 2) {
    self->work += steps * (self->regex->work_per_step + text.length * self->work_per_byte);
    if (self->work > self->most) break;
    pcre.pcre2_set_match_limit(scratch->limits, steps);
    code = match_with(self->regex, scratch, text, place, PCRE2_ANCHORED);
  }
  return code;
}

static int match_on_ration(meter *self, const bt_regex_scratch *scratch, bt_span text, bt_span *out) {
  uint32_t options = 0;
  pcre.pcre2_pattern_info(self->regex->code, PCRE2_INFO_ALLOPTIONS, &options);
  size_t last_place = options & PCRE2_ANCHORED ? 0 : text.length;
  self->work_per_byte = 1 + strlen(self->regex->source) / ITEM_BYTES_PER_WORK;
  int code = PCRE2_ERROR_NOMATCH;
  for (size_t place = 0; code == PCRE2_ERROR_NOMATCH && place <= last_place; place++) {
    if (place == text.length || !bt_utf8_continues(text.bytes[place]))
      code = match_at_on_ration(self, scratch, text, place);
  }
  if (code >= 0) *out = last_match(scratch, text);
  return code;
}

uint64_t bt_regex_work_to_read(bt_span pattern) {
  return pattern.length * BT_REGEX_WORK_PER_STEP + count_wide_ranges(pattern, 0) * WORK_PER_WIDE_RANGE;
}

uint64_t bt_regex_work_to_compile(const bt_regex *regex) { return regex ? regex->work_to_compile : 0; }

bt_status bt_regex_find_counted(const bt_regex *regex, bt_regex_scratch *scratch, bt_span text, uint64_t most,
                                uint64_t *work, bt_span *out) {
  *out = (bt_span){0};
  BT_TRY(prepare(scratch, BT_REGEX_MAX_STEPS));
  /* PCRE2 may scan the whole text for a place to start, and take no step. */
  meter self = {.regex = regex, .work = *work + text.length, .most = most};
  int code = PCRE2_ERROR_CALLOUT;
  if (self.work <= most)
    code = regex->is_rationed ? match_on_ration(&self, scratch, text, out)
                              : match_counting(&self, scratch, text, out);
  *work = self.work;
  if (self.work > most) return bt_fail(BT_USAGE, "the regular expression needs too much work");
  return is_answer(code) ? BT_OK : explain(code, "needs too much work");
}
