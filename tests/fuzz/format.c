/* A format for string.format or string.pack, and data for it. The first byte says which. */
#include "tests/fuzz/library_call.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const bodies[] = {
      "local n = tonumber(b) or #b; string.format(a, n, b, -n, 1e308, math.mininteger, nil, {})",
      "local n = tonumber(b) or #b; string.unpack(a, string.pack(a, n, b, 0, -n, b))",
      "string.unpack(a, b); string.packsize(a)",
      "if utf8.len(a, 1, -1, true) then "
      "  assert(utf8.char(utf8.codepoint(a, 1, -1, true)) == a, 'broken') "
      "end "
      "utf8.offset(a, tonumber(b) or -1); for _ in utf8.codes(a) do end",
  };
  if (size) run_with_input(data + 1, size - 1, bodies[data[0] % BT_COUNT(bodies)]);
  return 0;
}
