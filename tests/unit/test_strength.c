#include "sandbox/isolation/strength.h"

#include <setjmp.h>

#include <cmocka.h>

/* A NULL `expected` means that it is refused. */
static void expect_raised(const char *given, const char *at_least, const char *expected) {
  json_auto_t *settings = NULL, *raised = NULL;
  BT_AUTO_FREE char *text = NULL;
  assert_true(bt_succeeded(bt_json_parse(bt_span_of(given), &settings)));
  assert_int_equal(bt_succeeded(bt_isolation_raise(settings, at_least, &raised)), expected != NULL);
  if (!expected) return;
  assert_true(bt_succeeded(bt_json_text(raised, BT_JSON_SORTED, &text)));
  assert_string_equal(text, expected);
}

static void a_demand_raises_and_never_lowers(void **state) {
  (void)state;
  expect_raised("[]", NULL, "{}");
  expect_raised("{}", "gvisor", "{\"isolation\":\"gvisor\"}");
  expect_raised("{\"isolation\":\"landlock\"}", "native", "{\"isolation\":\"native\"}");
  expect_raised("{\"isolation\":\"microvm\"}", "gvisor", "{\"isolation\":\"microvm\"}");
  expect_raised("{\"isolation\":\"wasm\"}", "gvisor", "{\"isolation\":\"wasm\"}");
}

static void the_weaker_kinds_runtime_is_not_used(void **state) {
  (void)state;
  expect_raised("{\"isolation\":{\"kind\":\"container\",\"rootfs\":\"r\",\"runtime\":\"runc\"}}", "gvisor",
                "{\"isolation\":{\"kind\":\"gvisor\",\"rootfs\":\"r\"}}");
}

static void what_cannot_be_met_is_refused(void **state) {
  (void)state;
  expect_raised("{}", "gviser", NULL);
  expect_raised("{\"isolation\":\"docker\"}", "gvisor", NULL);
  expect_raised("{\"isolation\":\"wasm\"}", "microvm", NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_demand_raises_and_never_lowers),
      cmocka_unit_test(the_weaker_kinds_runtime_is_not_used),
      cmocka_unit_test(what_cannot_be_met_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
