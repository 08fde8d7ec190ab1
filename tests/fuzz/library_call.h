/* For the library's fuzz targets: runs a plan in which `a` and `b` are the input's two halves, split at its
 * first line feed. An error is a fine outcome, unless it is the plan's own error("broken"). */
#ifndef BT_FUZZ_LIBRARY_CALL_H
#define BT_FUZZ_LIBRARY_CALL_H

#include "interpreter/interpreter.h"

static void run_with_input(const uint8_t *data, size_t size, const char *body) {
  BT_AUTO_BUFFER bt_buffer plan = {0};
  BT_AUTO_BUFFER bt_buffer output = {0};
  const uint8_t *split = size ? memchr(data, '\n', size) : NULL;
  bt_buffer_text(&plan, "local a, b = \"");
  for (size_t i = 0; i < size; i++) {
    if (data + i == split)
      bt_buffer_text(&plan, "\", \"");
    else
      bt_buffer_format(&plan, "\\%03d", data[i]);
  }
  bt_buffer_format(&plan, "\", \"\" %s", body);

  bt_heap heap = {.limit = 8 << 20};
  uint64_t steps = 200000;
  bt_label printed = BT_LITERAL;
  bt_scope scope = {0};
  bt_vm_options options = {.heap = &heap, .steps_left = &steps, .output = &output, .output_label = &printed};
  bt_vm *vm;
  const bt_request *request;
  if (!bt_succeeded(bt_labels_new(&heap, &options.labels))) abort();
  if (!bt_succeeded(bt_vm_new(bt_buffer_span(&plan), &scope, &options, &vm))) abort();
  bt_status status = bt_vm_run(vm, &request);
  if (bt_failed(status) && (status.error->kind == BT_FLOW || strcmp(status.error->message, "broken") == 0))
    abort();
  bt_status_free(status);
  bt_vm_free(vm);
  bt_labels_free(options.labels);
  if (heap.used) abort();
}
#endif
