/* ISO 8601 text, and a format or an amount for it. */
#include "tests/fuzz/library_call.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_with_input(data, size,
                 "local fields, amount = date.parse(a), tonumber(b) "
                 "if not fields then return os.date(a, amount or 0) end "
                 "assert(date.diff(date.format(a), a) == 0, 'broken') "
                 "assert(date.parse(date.format(fields)).timestamp == fields.timestamp, 'broken') "
                 "date.format(a, b) "
                 "date.diff(date.add(a, amount, 'seconds'), date.add(a, amount, 'months'), 'years')");
  return 0;
}
