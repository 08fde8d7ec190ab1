/* A pattern, and a subject that is also the replacement. */
#include "tests/fuzz/library_call.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_with_input(data, size,
                 "local first, last = b:find(a) "
                 "assert(not first or (first >= 1 and last <= #b and last >= first - 1), 'broken') "
                 "local same, count = b:gsub(a, '%0') "
                 "assert(same == b and (count > 0 or not b:match(a)), 'broken') "
                 "if a:sub(1, 1) ~= '^' then "
                 "  for _ in b:gmatch(a) do count = count - 1 end "
                 "  assert(count == 0, 'broken') "
                 "end "
                 "b:gsub(a, function(capture) return capture end) "
                 "b:gsub(a, b)");
  return 0;
}
