#include "base/regex.h"

#include "base/dynlib.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* clang-format off */
#define PCRE_SYMBOLS(X)                                                                                      \
  X(pcre2_compile) X(pcre2_jit_compile) X(pcre2_code_free) X(pcre2_get_error_message) X(pcre2_match)         \
  X(pcre2_match_data_create) X(pcre2_match_data_free) X(pcre2_get_ovector_pointer)                           \
  X(pcre2_compile_context_create) X(pcre2_compile_context_free) X(pcre2_set_newline)                         \
  X(pcre2_set_compile_extra_options) X(pcre2_match_context_copy) X(pcre2_set_callout)                        \
  X(pcre2_match_context_create) X(pcre2_match_context_free) X(pcre2_set_match_limit) X(pcre2_set_heap_limit)
/* clang-format on */
BT_DYNLIB(pcre, "libpcre2-8.so.0", PCRE_SYMBOLS)

#define MAX_HEAP_KIB 65536 /* for backtracking in one match */
#define STEPS_PER_CHECK 64 /* of the deadline. One step may go over the whole text */

struct bt_regex {
  pcre2_code *code;
  pcre2_match_context *limits;
  bool is_stoppable;
};

static bt_status explain(int code, const char *what) {
  PCRE2_UCHAR message[200] = {0};
  pcre.pcre2_get_error_message(code, message, sizeof message);
  return bt_fail(BT_USAGE, "the regular expression %s: %s", what, (const char *)message);
}

static uint32_t options_for(unsigned flags) {
  uint32_t options = PCRE2_UTF | (flags & BT_REGEX_CASELESS ? PCRE2_CASELESS : 0);
  if (flags & BT_REGEX_STOPPABLE) options |= PCRE2_AUTO_CALLOUT;
  if (flags & BT_REGEX_LITERAL) return options | PCRE2_LITERAL;
  if (flags & BT_REGEX_LINES) options |= PCRE2_UCP | PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX;
  if (flags & BT_REGEX_JAVASCRIPT)
    options |= PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF;
  return options | PCRE2_NEVER_BACKSLASH_C;
}

static bt_status compile(bt_regex *regex, bt_span pattern, unsigned flags) {
  int code;
  PCRE2_SIZE offset;
  regex->is_stoppable = flags & BT_REGEX_STOPPABLE;
  regex->limits = pcre.pcre2_match_context_create(NULL);
  pcre2_compile_context *context = regex->limits ? pcre.pcre2_compile_context_create(NULL) : NULL;
  if (!context) return bt_out_of_memory();
  pcre.pcre2_set_match_limit(regex->limits, BT_REGEX_MAX_STEPS);
  pcre.pcre2_set_heap_limit(regex->limits, MAX_HEAP_KIB);
  pcre.pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
  if (flags & BT_REGEX_JAVASCRIPT) pcre.pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
  regex->code = pcre.pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.length, options_for(flags), &code,
                                   &offset, context);
  pcre.pcre2_compile_context_free(context);
  if (!regex->code) return explain(code, "is not valid");
  /* Where this is not allowed, matching is only slower. */
  if (flags & BT_REGEX_FAST) pcre.pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
  return BT_OK;
}

bt_status bt_regex_new(bt_span pattern, unsigned flags, bt_regex **out) {
  *out = NULL;
  if (pattern.length > BT_REGEX_MAX_LENGTH)
    return bt_fail(BT_USAGE, "what is searched for is at most %d bytes", BT_REGEX_MAX_LENGTH);
  BT_TRY(pcre_load());
  if (!(*out = calloc(1, sizeof **out))) return bt_out_of_memory();
  bt_status status = compile(*out, pattern, flags);
  if (bt_failed(status)) bt_regex_free(bt_steal(out));
  return status;
}

void bt_regex_free(bt_regex *regex) {
  if (!regex) return;
  pcre.pcre2_code_free(regex->code);
  pcre.pcre2_match_context_free(regex->limits);
  free(regex);
}

void bt_regex_scratch_free(bt_regex_scratch *scratch) {
  if (scratch->data) pcre.pcre2_match_data_free(bt_steal(&scratch->data));
}

static int match(const bt_regex *regex, pcre2_match_data *data, bt_span text, size_t from,
                 pcre2_match_context *limits) {
  PCRE2_SPTR bytes = (PCRE2_SPTR)text.bytes;
  int code = pcre.pcre2_match(regex->code, bytes, text.length, from, PCRE2_NO_UTF_CHECK, data, limits);
  if (code != PCRE2_ERROR_JIT_STACKLIMIT) return code;
  return pcre.pcre2_match(regex->code, bytes, text.length, from, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, data,
                          limits);
}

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

static bt_status match_in_time(const bt_regex *regex, const bt_regex_scratch *scratch, bt_span text,
                               size_t from, int *code) {
  timer self = {.deadline = scratch->deadline};
  pcre2_match_context *limits = pcre.pcre2_match_context_copy(regex->limits);
  if (!limits) return bt_out_of_memory();
  pcre.pcre2_set_callout(limits, on_step, &self);
  *code = match(regex, scratch->data, text, from, limits);
  pcre.pcre2_match_context_free(limits);
  return self.status;
}

bt_status bt_regex_find_from(const bt_regex *regex, bt_regex_scratch *scratch, bt_span text, size_t from,
                             bt_span *out) {
  *out = (bt_span){0};
  if (!scratch->data && !(scratch->data = pcre.pcre2_match_data_create(1, NULL))) return bt_out_of_memory();
  int code = PCRE2_ERROR_NOMATCH;
  if (regex->is_stoppable)
    BT_TRY(match_in_time(regex, scratch, text, from, &code));
  else
    code = match(regex, scratch->data, text, from, regex->limits);
  if (code == PCRE2_ERROR_NOMATCH) return BT_OK;
  if (code < 0) return explain(code, "needs too much work");
  const PCRE2_SIZE *ends = pcre.pcre2_get_ovector_pointer(scratch->data);
  *out = (bt_span){text.bytes + ends[0], ends[1] - ends[0]};
  return BT_OK;
}
