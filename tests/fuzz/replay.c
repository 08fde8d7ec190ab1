/* Gives each named file to a fuzz target, so that a corpus can be replayed without libFuzzer. */
#include "base/system.h"
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    BT_AUTO_BUFFER bt_buffer input = {0};
    if (!bt_succeeded(bt_file_read(argv[i], &input))) return 1;
    /* A copy of the exact size, so that a sanitizer sees a read past the end. */
    BT_AUTO_FREE uint8_t *exact = malloc(input.length ? input.length : 1);
    if (!exact) return 1;
    LLVMFuzzerTestOneInput(memcpy(exact, bt_buffer_string(&input), input.length), input.length);
  }
  printf("%d\n", argc - 1);
  return 0;
}
