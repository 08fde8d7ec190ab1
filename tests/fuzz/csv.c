/* Text, and a separator for it. Whatever is decoded keeps its rows when it is encoded and decoded again. */
#include "tests/fuzz/library_call.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_with_input(data, size,
                 "local rows = csv.decode(b, { separator = #a == 1 and a or nil, header = tonumber(a) }) "
                 "local cells = {} "
                 "for i, row in ipairs(rows) do cells[i] = { n = i, text = select(2, next(row)) } end "
                 "local ok, again = pcall(csv.decode, csv.encode(cells), { separator = ',' }) "
                 "assert(ok and #again == #rows, 'broken') "
                 "utf8.fold(b)");
  return 0;
}
