/* The journal's hash is the same before and after a process turns to the faster library. */
#include "base/system.h"
#include "runtime/journal/chain.h"
#include "runtime/journal/sha256.h"
#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>

#include <cmocka.h>

#define LONGEST 600

/* A build that carries its libraries gives it a prefix. */
static int is_nettle(struct dl_phdr_info *library, size_t size, void *context) {
  (void)size, (void)context;
  return strstr(library->dlpi_name, "libnettle.so.8") != NULL;
}

static bool nettle_is_loaded(void) { return dl_iterate_phdr(is_nettle, NULL) != 0; }

static void both_libraries_agree_at_every_length(void **state) {
  (void)state;
  _Static_assert(LONGEST * LONGEST / 2 > 2 * BT_SHA256_BYTES_BEFORE_NETTLE, "the change comes early on");
  assert_false(nettle_is_loaded());
  for (int round = 0; round < 2; round++) {
    BT_AUTO_BUFFER bt_buffer line = {0};
    for (int length = 0; length < LONGEST; length++) {
      BT_AUTO_FREE char *whole = NULL;
      char wanted[BT_DIGEST_SIZE];
      assert_true(bt_succeeded(bt_format(&whole, "first\n\n%s\n", bt_buffer_string(&line))));
      bt_digest(bt_span_of(whole), wanted);
      bt_span fields[] = {bt_span_of("first"), bt_span_of(""), bt_buffer_span(&line)};
      assert_string_equal(bt_hash_fields(fields, BT_COUNT(fields)).text, wanted);
      bt_buffer_char(&line, (char)('a' + length % 26));
    }
  }
  bool was_loaded = nettle_is_loaded(), is_installed = dlopen("libnettle.so.8", RTLD_NOW) != NULL;
  assert_int_equal(was_loaded, is_installed);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(both_libraries_agree_at_every_length)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
