#include "base/schema/patterns.h"

#include "base/text.h"

#define MAX_WORK ((uint64_t)BT_SCHEMA_MAX_PATTERN_STEPS * BT_REGEX_WORK_PER_STEP)

void bt_patterns_free(bt_patterns *patterns) {
  for (size_t i = 0; i < patterns->count && i < BT_KEPT_PATTERNS; i++) bt_regex_free(patterns->kept[i].regex);
  bt_regex_scratch_free(&patterns->scratch);
}

bt_status bt_patterns_check_work(const bt_patterns *patterns) {
  if (patterns->work <= MAX_WORK) return BT_OK;
  return bt_fail(BT_USAGE,
                 "its schema's patterns need over %d million steps to check it; use a shorter value or a "
                 "simpler pattern",
                 BT_SCHEMA_MAX_PATTERN_STEPS / 1000000);
}

/* PCRE2 knows Unicode's general categories only by their short names. */
static void respell(bt_span pattern, bt_buffer *out) {
  static const char *const names[][2] = {{"{Letter}", "{L}"},
                                         {"{Lowercase_Letter}", "{Ll}"},
                                         {"{Uppercase_Letter}", "{Lu}"},
                                         {"{Mark}", "{M}"},
                                         {"{Number}", "{N}"},
                                         {"{Decimal_Number}", "{Nd}"},
                                         {"{digit}", "{Nd}"},
                                         {"{Punctuation}", "{P}"},
                                         {"{Symbol}", "{S}"},
                                         {"{Space_Separator}", "{Zs}"},
                                         {"{Separator}", "{Z}"},
                                         {"{Currency_Symbol}", "{Sc}"}};
  for (size_t at = 0; at < pattern.length; at++) {
    bt_buffer_char(out, pattern.bytes[at]);
    if (at == 0 || pattern.bytes[at - 1] != '\\' || (pattern.bytes[at] | 0x20) != 'p') continue;
    for (size_t i = 0; i < BT_COUNT(names); i++) {
      if (!bt_starts_with(pattern.bytes + at + 1, names[i][0])) continue;
      bt_buffer_text(out, names[i][1]);
      at += strlen(names[i][0]);
      break;
    }
  }
}

/* *out is NULL if the pattern is not valid. One that is only too large must not pass for that. */
static bt_status compile_counted(bt_span pattern, bt_regex **out) {
  bt_status status = bt_regex_new(pattern, BT_REGEX_JAVASCRIPT | BT_REGEX_COUNTED, out);
  if (!bt_failed(status)) return status;
  bool is_too_large = status.error->kind == BT_LIMIT;
  if (!is_too_large && status.error->kind != BT_USAGE) return status;
  bt_status_free(status);
  return is_too_large
             ? bt_fail(BT_USAGE, "its schema has a pattern that is too long, or repeats a group too often")
             : BT_OK;
}

/* *out is NULL if the pattern is not valid. */
static bt_status find_or_compile(bt_patterns *patterns, bt_span pattern, const bt_regex **out) {
  for (size_t i = 0; i < patterns->count && i < BT_KEPT_PATTERNS; i++) {
    *out = patterns->kept[i].regex;
    if (patterns->kept[i].text == pattern.bytes) return BT_OK;
  }
  BT_AUTO_BUFFER bt_buffer respelt = {0};
  bt_regex *regex = NULL;
  respell(pattern, &respelt);
  BT_TRY(bt_buffer_check(&respelt));
  patterns->work += bt_regex_work_to_read(bt_buffer_span(&respelt));
  BT_TRY(bt_patterns_check_work(patterns));
  BT_TRY(compile_counted(bt_buffer_span(&respelt), &regex));
  patterns->work += bt_regex_work_to_compile(regex);
  size_t slot = patterns->count++ % BT_KEPT_PATTERNS;
  bt_regex_free(patterns->kept[slot].regex);
  patterns->kept[slot].text = pattern.bytes;
  *out = patterns->kept[slot].regex = regex;
  return BT_OK;
}

bt_status bt_patterns_match(bt_patterns *patterns, bt_span pattern, bt_span text, bool *matches) {
  const bt_regex *regex;
  bt_span match = {0};
  bt_status status = BT_OK;
  BT_TRY(find_or_compile(patterns, pattern, &regex));
  if (!regex) return BT_OK;
  if (bt_utf8_valid(text))
    status = bt_regex_find_counted(regex, &patterns->scratch, text, MAX_WORK, &patterns->work, &match);
  *matches = match.bytes != NULL;
  if (patterns->work <= MAX_WORK) return status;
  bt_status_free(status);
  return bt_patterns_check_work(patterns);
}
