#include "runtime/pass/concurrent.h"
#include "base/thread.h"

typedef struct {
  bt_tool_request request;
  bt_tool_call call;
  bt_invocation invocation;
  char key[BT_LEDGER_TEXT_SIZE];
  pthread_t thread;
} early_read;

struct bt_early_reads {
  early_read reads[BT_MAX_CONCURRENT_READS - 1];
  size_t count, next;
};

static void early_read_clear(early_read *read) {
  bt_invocation_clear(&read->invocation);
  bt_call_clear(&read->call);
  *read = (early_read){0};
}

void bt_early_reads_free(bt_early_reads *early) {
  for (size_t i = 0; early && i < BT_COUNT(early->reads); i++) early_read_clear(&early->reads[i]);
  free(early);
}

static void free_at(bt_early_reads **early) { bt_early_reads_free(*early); }

bt_status bt_pass_drop_early_reads(bt_pass *pass) {
  BT_AUTO(free_at) bt_early_reads *early = bt_steal(&pass->early);
  for (; early && early->next < early->count; early->next++) {
    bt_run_event event = {BT_EVENT_PEEK, .peek = early->reads[early->next].call.record};
    event.peek.ran = true;
    BT_TRY(bt_pass_record(pass, &event, BT_WRITE_BUFFERED));
  }
  return BT_OK;
}

/* ---- Choosing them ---- */

static bool may_run_beside_others(const bt_tool_call *call) {
  const bt_tool *tool = call->request->tool;
  const bt_contract *contract = call->gate.contract;
  if (bt_call_has_effect(call) || bt_call_memo(call) || bt_client_tool_name(tool) ||
      json_object_get(tool->spec, "once"))
    return false;
  /* A host's callback may expect the run's own thread. */
  const json_t *concurrent = json_object_get(tool->spec, "concurrent");
  if (json_is_false(concurrent) || (bt_tool_is_hosted(tool) && !json_is_true(concurrent))) return false;
  /* What a store or the screen will say of an earlier result cannot be foreseen, and could hold a later read
   * back. That matters where someone else would learn of the read. */
  return contract->audience == BT_AUDIENCE_USER ||
         (!contract->stores && call->pass->engine->config.screen != BT_SCREEN_ASKS);
}

/* Prepares the call that comes `offset` after `first`, and says whether it may be made now. */
static bt_status foresee(const bt_tool_call *first, size_t offset, early_read *read, bool *out) {
  bt_pass *pass = first->pass;
  const bt_request *request;
  bt_tool_call *call = &read->call;
  *out = false;
  BT_TRY(bt_vm_peek(first->request->vm, offset, &request));
  if (bt_label_has_source(pass->labels, request->label, BT_STAND_IN) ||
      (double)pass->call_count >= pass->engine->config.limits.calls)
    return BT_OK;
  read->request = bt_tool_request_of(first->request->tool, request);
  *call = (bt_tool_call){.pass = pass, .request = &read->request, .foreseen = true};
  bt_status mistake = BT_OK;
  BT_TRY(bt_call_conform(call, &mistake));
  if (!bt_succeeded(mistake)) return BT_OK;
  BT_TRY(bt_call_prepare(call));
  if (!may_run_beside_others(call)) return BT_OK;
  BT_TRY(bt_call_judge(call));
  bt_proposal proposal = bt_call_proposal(call);
  bt_decision decision = bt_ledger_decide(&pass->history.ledger, &proposal);
  if (decision.course != BT_COURSE_START) return BT_OK;
  BT_TRY(bt_call_describe(call, BT_CONCERN_NONE));
  BT_TRY(bt_invocation_open(call, pass->holder->lease, &read->invocation));
  bt_call_new_key(call, decision.twins, read->key);
  *out = !bt_failed(read->invocation.reply.failure);
  return BT_OK;
}

static bt_status gather(bt_tool_call *first, bt_early_reads *early) {
  bt_pass *pass = first->pass;
  bt_tool_call *last = first;
  while (early->count < first->request->following && early->count < BT_COUNT(early->reads)) {
    early_read *read = &early->reads[early->count];
    bool allowed;
    BT_TRY(bt_call_list(last));
    bt_label unknown = bt_contract_label_unknown(last->gate.contract, pass->labels, last->request->line);
    pass->seen = bt_label_join(pass->labels, pass->seen, unknown);
    BT_TRY(foresee(first, early->count + 1, read, &allowed));
    if (!allowed) break;
    last = &read->call;
    early->count++;
  }
  return BT_OK;
}

/* Gathers them in a pass that has gone on ahead, and then puts the pass back. */
static bt_status choose(bt_tool_call *first, bt_early_reads *early) {
  bt_pass *pass = first->pass;
  size_t made = pass->call_count;
  bt_label seen = pass->seen;
  first->foreseen = true;
  bt_status status = gather(first, early);
  first->foreseen = false;
  pass->seen = seen;
  bt_pass_forget_calls(pass, made);
  return status;
}

/* ---- Making them ---- */

static void *make_early(void *context) {
  early_read *read = context;
  bt_dispatch_read(&read->invocation, read->key);
  return NULL;
}

/* Where there is no thread to be had, the remaining reads wait for their turn. */
static bt_status make_together(bt_invocation *first, bt_early_reads *early) {
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  first->lock = &lock;
  for (size_t i = 0; i < early->count; i++) {
    early->reads[i].invocation.lock = &lock;
    if (!bt_succeeded(bt_thread_start(&early->reads[i].thread, make_early, &early->reads[i])))
      early->count = i;
  }
  bt_status status = bt_dispatch_intended(first);
  for (size_t i = 0; i < early->count; i++) {
    pthread_join(early->reads[i].thread, NULL);
    early->reads[i].invocation.lock = NULL;
  }
  first->lock = NULL;
  pthread_mutex_destroy(&lock);
  return status;
}

/* An early reply is used only for the very call that it was made as. */
static bool take_early_reply(bt_invocation *invocation) {
  const bt_tool_call *call = invocation->call;
  bt_early_reads *early = call->pass->early;
  if (!early || early->next == early->count) return false;
  early_read *read = &early->reads[early->next];
  if (read->call.id != call->id || strcmp(read->call.digest, call->digest) != 0 ||
      !json_equal(read->call.args, call->args) || read->call.findings.isolation != call->findings.isolation ||
      !may_run_beside_others(call))
    return false;
  invocation->reply = read->invocation.reply;
  read->invocation.reply = (bt_tool_reply){0};
  early->next++;
  return true;
}

bt_status bt_dispatch_with_followers(bt_invocation *invocation) {
  bt_tool_call *call = invocation->call;
  bt_pass *pass = call->pass;
  if (take_early_reply(invocation)) return BT_OK;
  BT_TRY(bt_pass_drop_early_reads(pass));
  if (call->request->following == 0 || !may_run_beside_others(call)) return bt_dispatch_intended(invocation);
  BT_AUTO(free_at) bt_early_reads *early = calloc(1, sizeof *early);
  if (!early) return bt_out_of_memory();
  BT_TRY(choose(call, early));
  bt_status status = make_together(invocation, early);
  pass->early = bt_steal(&early);
  return status;
}
