/* pcall of a library function.
 *
 * Only a function that writes nothing and calls nothing back is caught, so a failure leaves no half-made
 * change behind. Whether it fails can depend on anything that its arguments reach. So all of that labels the
 * first result, selects the others, and labels how many there are. */
#include "interpreter/library/library.h"
#include "interpreter/machine/flow.h"

/* The tables that the arguments reach, in the order met. */
typedef struct {
  bt_call *call;
  bt_label label;
  json_t *met;       /* by address */
  bt_buffer pending; /* of bt_table pointers */
} survey;

static void survey_free(survey *self) {
  json_decref(self->met);
  bt_buffer_free(&self->pending);
}

static bt_status meet(survey *self, bt_value value) {
  const char *address = (const char *)&value.as.table;
  self->label = bt_join(self->call, self->label, value.label);
  if (value.type != BT_TABLE || json_object_getn(self->met, address, sizeof(void *))) return BT_OK;
  if (!self->met) self->met = json_object();
  if (json_object_setn_new_nocheck(self->met, address, sizeof(void *), json_true()))
    return bt_out_of_memory();
  bt_buffer_add(&self->pending, address, sizeof(void *));
  return bt_buffer_check(&self->pending);
}

static bt_status look_inside(survey *self, bt_table *table) {
  bt_vm *vm = self->call->vm;
  bt_value whole = bt_table_value(table, BT_LITERAL), key, *field;
  bt_table_catch_up(vm, table);
  self->label = bt_join(self->call, self->label, bt_table_shape_with_absent(vm, whole));
  for (bt_cursor_in_table cursor = {0}; (field = bt_table_next(vm, table, &cursor, &key));) {
    bt_value value = *field;
    value.label = bt_table_label(vm, table, value.label, BT_LITERAL);
    BT_TRY(bt_vm_charge(vm, 1));
    key.label = BT_LITERAL; /* The shape covers it. */
    BT_TRY(meet(self, key));
    BT_TRY(meet(self, value));
  }
  return BT_OK;
}

static bt_status label_all_reached(bt_call *call, bt_label *out) {
  BT_AUTO(survey_free) survey self = {.call = call, .label = BT_LITERAL};
  for (size_t i = 0; i < call->count; i++) BT_TRY(meet(&self, call->arguments[i]));
  for (size_t at = 0; at < self.pending.length; at += sizeof(void *)) {
    bt_table *table;
    memcpy((void *)&table, self.pending.bytes + at, sizeof(void *));
    BT_TRY(look_inside(&self, table));
  }
  *out = bt_computed(call, BT_RULE(PCALL_OUTCOME, self.label));
  return BT_OK;
}

static bt_status give_failure(bt_call *call, bt_status failure) {
  if (failure.error->kind != BT_RUNTIME) return failure;
  call->top = call->arguments + call->count;
  bt_push(call, bt_boolean(false, call->caught.label));
  bt_status status = bt_push_string(call, bt_span_of(failure.error->message), call->caught.label);
  bt_status_free(failure);
  return status;
}

static bt_status resume_caught(bt_call *call);

/* Takes `status`, which is the function's. */
static bt_status conclude(bt_call *call, bt_status status) {
  if (!bt_failed(status) && call->resume) { /* It has asked for the time. */
    call->caught.resume = call->resume;
    call->resume = resume_caught;
    return BT_OK;
  }
  call->result_count = bt_join(call, call->result_count, call->caught.label);
  if (bt_failed(status)) return give_failure(call, status);
  BT_TRY(bt_call_reserve(call, 1));
  bt_value *results = call->arguments + call->count;
  memmove(results + 1, results, (size_t)(call->top++ - results) * sizeof *results);
  *results = bt_boolean(true, call->caught.label);
  return BT_OK;
}

static bt_status resume_caught(bt_call *call) { return conclude(call, call->caught.resume(call)); }

bt_status bt_call_catching(bt_call *call) {
  BT_TRY(label_all_reached(call, &call->caught.label));
  if (call->native->use == BT_USE_REPLACES && bt_is_function(bt_argument(call, 2)))
    return bt_fail(BT_RUNTIME, "pcall cannot catch string.gsub when it is given a function");
  return conclude(call, call->native->function(call));
}
