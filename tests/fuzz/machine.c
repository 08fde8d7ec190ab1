/* Any text that compiles runs without a fault, never meets the `flow` stop, and gives back all of its memory.
 */
#include "tests/support/plan_scope.h"

#define MOST_REQUESTS 50

/* A tool gives the plainest value of its type, privately; all else fails. */
static bt_status answer(bt_vm *vm, bt_labels *labels, const bt_request *request) {
  if (request->kind != BT_REQUEST_TOOL) return bt_vm_reply_failure(vm, bt_fail(BT_MODEL, "no"), BT_LITERAL);
  const bt_contract *tool = plan_scope()->tools[request->tool];
  bt_label origin = bt_label_from(labels, tool->trusted ? BT_TRUSTED : BT_UNTRUSTED,
                                  (bt_origin){tool->name, tool->name, request->line});
  BT_AUTO(bt_labelled_free) bt_labelled reply = {.marks = bt_marks_uniform(bt_label_private(labels, origin))};
  if (tool->returns) BT_TRY(bt_type_blank(tool->returns, &reply.json));
  return bt_vm_reply(vm, &reply);
}

static bt_status run(bt_vm *vm, bt_labels *labels) {
  for (int i = 0; i < MOST_REQUESTS; i++) {
    const bt_request *request;
    BT_TRY(bt_vm_run(vm, &request));
    if (request->kind == BT_REQUEST_DONE) break;
    BT_TRY(answer(vm, labels, request));
  }
  return BT_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  bt_heap heap = {.limit = 2 << 20};
  uint64_t steps = 50000;
  bt_vm_options options = {.heap = &heap, .steps_left = &steps};
  bt_vm *vm = NULL;
  if (!bt_succeeded(bt_labels_new(&heap, &options.labels))) abort();
  bt_status status = bt_vm_new((bt_span){(const char *)data, size}, plan_scope(), &options, &vm);
  if (!bt_failed(status)) status = run(vm, options.labels);
  if (bt_failed(status) && status.error->kind == BT_FLOW) abort();
  bt_status_free(status);
  bt_vm_free(vm);
  bt_labels_free(options.labels);
  if (heap.used) abort();
  return 0;
}
