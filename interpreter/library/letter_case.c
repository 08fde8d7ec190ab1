/* utf8.lower, utf8.upper and utf8.fold: Unicode's full case mappings, by ICU, in no particular language. */
#include "base/dynlib.h"
#include "interpreter/library/library.h"
#include <unicode/ucasemap.h>

/* clang-format off */
#define CASE_SYMBOLS(X)                                                                                      \
  X(ucasemap_open) X(ucasemap_close) X(ucasemap_utf8ToLower) X(ucasemap_utf8ToUpper) X(ucasemap_utf8FoldCase)
/* clang-format on */
BT_DYNLIB(icu, "libicuuc.so." U_ICU_VERSION_SHORT, CASE_SYMBOLS)

#define BYTES_PER_STEP 4

typedef enum { LOWER, UPPER, FOLD } mapping;

static bool is_ascii(bt_span text) {
  for (size_t i = 0; i < text.length; i++)
    if (text.bytes[i] & 0x80) return false;
  return true;
}

static void close_map(UCaseMap **map) { icu.ucasemap_close(*map); }

static bt_status map_case(bt_call *call, mapping wanted) {
  bt_span text;
  bt_string_draft draft;
  UErrorCode error = U_ZERO_ERROR;
  BT_TRY(bt_want_text(call, 0, &text));
  BT_TRY(bt_vm_charge(call->vm, text.length / BYTES_PER_STEP));
  if (is_ascii(text)) return bt_push_ascii_case(call, text, wanted == UPPER);
  BT_TRY(icu_load());
  __typeof__(ucasemap_utf8ToLower) *const functions[] = {[LOWER] = icu.ucasemap_utf8ToLower,
                                                         [UPPER] = icu.ucasemap_utf8ToUpper,
                                                         [FOLD] = icu.ucasemap_utf8FoldCase};
  BT_AUTO(close_map) UCaseMap *map = icu.ucasemap_open("", 0, &error);
  int32_t length = functions[wanted](map, NULL, 0, text.bytes, (int32_t)text.length, &error);
  if (error != U_BUFFER_OVERFLOW_ERROR) return bt_out_of_memory();
  BT_TRY(bt_draft_start(call, (size_t)length, &draft));
  error = U_ZERO_ERROR;
  functions[wanted](map, draft.bytes, length, text.bytes, (int32_t)text.length, &error);
  if (U_FAILURE(error)) return bt_out_of_memory();
  return bt_draft_push(call, &draft, bt_computed_from_arguments(call));
}

static bt_status utf8_lower(bt_call *call) { return map_case(call, LOWER); }
static bt_status utf8_upper(bt_call *call) { return map_case(call, UPPER); }
static bt_status utf8_fold(bt_call *call) { return map_case(call, FOLD); }

static const bt_native natives[] = {
    {"utf8.fold", utf8_fold, BT_USE_READS, BT_GIVES_VALUE},
    {"utf8.lower", utf8_lower, BT_USE_READS, BT_GIVES_VALUE},
    {"utf8.upper", utf8_upper, BT_USE_READS, BT_GIVES_VALUE},
};

const bt_library bt_case_library = BT_LIBRARY_OF(natives);
