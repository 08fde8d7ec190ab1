/* The interpreter's side of its requests, with this file in the runtime's place. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tests/support/plan_scope.h"
#include <cmocka.h>

typedef struct {
  bt_heap heap;
  bt_labels *labels;
  uint64_t steps;
  bt_contract contract;
  const bt_contract *tools[1];
  bt_scope scope;
  bt_vm *vm;
} machine;

static void must(bt_status status) {
  if (bt_failed(status)) fail_msg("%s", status.error->message);
}

static void start(machine *now, const char *plan) {
  *now = (machine){.heap.limit = 1 << 24,
                   .steps = 100000,
                   .contract = {.name = "find",
                                .params = quoted_type("{'n':'integer'}"),
                                .errors = quoted_json("['not_found']")},
                   .tools = {&now->contract},
                   .scope = {.tools = now->tools, .tool_count = 1}};
  must(bt_labels_new(&now->heap, &now->labels));
  bt_vm_options options = {.heap = &now->heap, .labels = now->labels, .steps_left = &now->steps};
  must(bt_vm_new(bt_span_of(plan), &now->scope, &options, &now->vm));
}

static void stop(machine *now) {
  bt_vm_free(now->vm);
  bt_labels_free(now->labels);
  bt_type_free(now->contract.params);
  json_decref(now->contract.errors);
}

static const bt_request *next_request(machine *now) {
  const bt_request *request;
  must(bt_vm_run(now->vm, &request));
  return request;
}

static void assert_json(const json_t *json, const char *expected) {
  json_auto_t *wanted = quoted_json(expected);
  assert_true(json_equal(json, wanted));
}

static void later_calls_of_call_each_can_be_seen_early(void **state) {
  (void)state;
  machine now;
  start(&now, "return call_each(find, { { n = 1 }, { n = 2 }, { n = 3 } })");
  const bt_request *request = next_request(&now), *later;
  uint64_t steps = now.steps;
  assert_int_equal(request->following, 2);
  must(bt_vm_peek(now.vm, 2, &later));
  assert_json(later->value.json, "{'n':3}");
  assert_false(bt_succeeded(bt_vm_peek(now.vm, 3, &later)));
  assert_false(bt_succeeded(bt_vm_peek(now.vm, 0, &later)));
  assert_int_equal(now.steps, steps);
  for (size_t left = 3; left-- > 0; request = next_request(&now)) {
    assert_int_equal(request->following, left);
    must(bt_vm_reply(now.vm, &(bt_labelled){.json = json_object_get(request->value.json, "n")}));
  }
  assert_json(request->value.json, "[1,2,3]");
  stop(&now);
}

static void a_failure_ends_call_each(void **state) {
  (void)state;
  machine now;
  start(&now, "call_each(find, { { n = 1 }, { n = 2 } })");
  const bt_request *request = next_request(&now);
  must(bt_vm_reply_failure(now.vm, bt_fail(BT_TOOL, "no"), BT_LITERAL));
  assert_false(bt_succeeded(bt_vm_run(now.vm, &request)));
  stop(&now);
}

static void pcall_gives_only_a_listed_code_chosen_and_as_private_as_the_failure(void **state) {
  (void)state;
  const char *const codes[] = {"not_found", "unlisted", NULL};
  for (size_t i = 0; i < BT_COUNT(codes); i++) {
    machine now;
    start(&now, "local _, _, code = pcall(find, { n = 1 }) return code");
    next_request(&now);
    must(bt_vm_reply_failure(now.vm, bt_with_code(bt_fail(BT_TOOL, "no"), codes[i]), BT_LABEL_TOP));
    const bt_request *done = next_request(&now);
    assert_json(done->value.json, i == 0 ? "'not_found'" : "null");
    assert_int_equal(bt_label_trust(done->label), BT_CHOSEN);
    assert_false(bt_label_is_public(now.labels, done->label));
    stop(&now);
  }
}

static void a_request_says_whether_its_reply_is_used(void **state) {
  (void)state;
  machine now;
  start(&now, "find{ n = 1 } pcall(find, { n = 2 }) call_each(find, { { n = 3 } })\n"
              "local ok = pcall(find, { n = 4 }) print(find{ n = 5 }) return find{ n = 6 }");
  for (int n = 1; n <= 6; n++) {
    assert_int_equal(next_request(&now)->discarded, n <= 3);
    must(bt_vm_reply(now.vm, &(bt_labelled){.json = json_null()}));
  }
  stop(&now);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(later_calls_of_call_each_can_be_seen_early),
      cmocka_unit_test(a_failure_ends_call_each),
      cmocka_unit_test(a_request_says_whether_its_reply_is_used),
      cmocka_unit_test(pcall_gives_only_a_listed_code_chosen_and_as_private_as_the_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
