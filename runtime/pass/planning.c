/* Gets a run its plan, from the job or from the planner, and has a failed one repaired. */
#include "runtime/dialogue/turn.h"
#include "runtime/guard/guarded_run.h"
#include "runtime/pass/call.h"
#include "runtime/pass/tracing.h"

#define MAX_REPAIRS 2

static void adopt(bt_pass *pass, bt_draft *draft) {
  bt_draft_clear(&pass->plan);
  pass->plan = *draft;
  *draft = (bt_draft){0};
}

static bt_status ask_planner(const bt_pass *pass, const bt_drafting *drafting, bt_usage *usage,
                             bt_draft *out) {
  json_auto_t *request = json_string(pass->job->request);
  bt_traced_question traced = {.model = pass->engine->planner,
                               .purpose = drafting->repair ? "repair" : "plan",
                               .start_ns = bt_trace_now_ns(),
                               .input = request};
  traced.status = bt_draft_write(drafting, usage, out);
  traced.usage = *usage;
  traced.output = out->source;
  bt_trace_question(pass, &traced);
  return traced.status;
}

bt_status bt_pass_write_plan(bt_pass *pass, const json_t *repair) {
  json_t *saved = (json_t *)pass->job->plan;
  bt_drafting drafting = {.engine = pass->engine,
                          .view = &pass->view,
                          .job = pass->job,
                          .deadline = pass->deadline,
                          .repair = repair,
                          .run = pass->id};
  BT_AUTO(bt_draft_clear) bt_draft draft = {0};
  bt_usage usage = {0};
  bt_status status =
      saved ? bt_draft_saved(&pass->view, saved, &draft) : ask_planner(pass, &drafting, &usage, &draft);
  if (bt_pass_can_outwait(pass, status))
    return bt_pass_outwait(pass, status, (bt_pause_record){.planner = true, .usage = usage});
  if (bt_failed(status)) {
    bt_usage_add(&pass->history.planner_usage, usage);
    if (!repair) pass->plan.source = bt_steal(&draft.source); /* the report shows what was refused */
    return status;
  }
  adopt(pass, &draft);
  /* As with a repair, data had a say in which plan this is, so its type is kept from later planners. */
  if (pass->turn.terms.present) {
    json_decref(pass->plan.returns);
    BT_TRY(bt_json_made(json_string("any"), &pass->plan.returns));
  }
  bt_run_event event = {BT_EVENT_PLAN,
                        .plan = {pass->plan.source, pass->plan.returns, pass->plan.conversation, usage}};
  return bt_pass_record(pass, &event, saved ? BT_WRITE_BUFFERED : BT_WRITE_KEPT);
}

/* Sets pass->plan. */
static bt_status next_plan(bt_pass *pass, const json_t *repair) {
  BT_AUTO(bt_step_clear) bt_step step = {0};
  BT_TRY(bt_history_next(&pass->history, BT_EVENT_PLAN, "", &step));
  if (step.event.kind == BT_EVENT_NONE)
    return pass->driver->plan ? pass->driver->plan(pass, repair) : bt_pass_halt(pass);
  const bt_plan_record *past = &step.event.plan;
  adopt(pass, &(bt_draft){.source = bt_json_share(past->source),
                          .returns = bt_json_share(past->returns),
                          .conversation = bt_json_share(past->conversation)});
  return BT_OK;
}

/* ---- Repairs ---- */

/* The configuration's own words for the failure, where the plan's last call caused it; or NULL. */
static const char *cause_of(const bt_pass *pass, const bt_error *error, size_t first_call) {
  if (pass->turn.missed_first_call) return "It did not begin with the call that it had to";
  if (pass->call_count == first_call) return NULL;
  const bt_made_call *last = &pass->calls[pass->call_count - 1];
  bt_kind caused = last->verdict == BT_DENY ? BT_REJECTED : BT_TOOL;
  return !last->delegated && last->line == error->line && error->kind == caused
             ? json_string_value(last->cause)
             : NULL;
}

static bool is_repairable(const bt_pass *pass, const bt_error *error, size_t first_call) {
  if (pass->job->plan || pass->repairs == MAX_REPAIRS || bt_pass_has_stopped(pass)) return false;
  switch (error->kind) {
  case BT_RUNTIME:
  case BT_TOOL:
  case BT_MODEL:
  case BT_UNKNOWN:
  case BT_FLOW: return true;
  case BT_REJECTED: return cause_of(pass, error, first_call); /* by a rule that lets the run go on */
  default: return false;
  }
}

static int by_line_and_tool(const void *first, const void *second) {
  const bt_call_site *a = first, *b = second;
  return a->line != b->line ? a->line - b->line : strcmp(a->tool, b->tool);
}

/* An outsider chose a sub-plan's calls, and could spell something with their order and number. So of those
 * the planner learns only which tools had an effect. */
static size_t list_call_sites(const bt_pass *pass, size_t first_call, bt_call_site *sites) {
  size_t own = 0;
  for (size_t i = first_call; i < pass->call_count; i++)
    if (pass->calls[i].ran && !pass->calls[i].delegated)
      sites[own++] = (bt_call_site){pass->calls[i].tool, pass->calls[i].line};
  size_t all = own, count = own;
  for (size_t i = first_call; i < pass->call_count; i++)
    if (pass->calls[i].changed && pass->calls[i].delegated)
      sites[all++] = (bt_call_site){pass->calls[i].tool, pass->calls[i].line};
  qsort(sites + own, all - own, sizeof *sites, by_line_and_tool);
  for (size_t i = own; i < all; i++)
    if (count == own || by_line_and_tool(&sites[count - 1], &sites[i]) != 0) sites[count++] = sites[i];
  return count;
}

/* The planner is told the kind and line of the failure, and which calls ran: never a message or a value. */
static bt_status plan_repair(bt_pass *pass, const bt_error *error, size_t first_call) {
  BT_AUTO_FREE bt_call_site *ran = calloc(pass->call_count + 1, sizeof *ran);
  json_auto_t *conversation = json_copy(pass->plan.conversation);
  if (!ran || !conversation) return bt_out_of_memory();
  size_t count = list_call_sites(pass, first_call, ran);
  BT_TRY(bt_planner_tell_failure(conversation, error->kind, error->line, cause_of(pass, error, first_call),
                                 ran, count));
  pass->repairs++;
  return next_plan(pass, conversation);
}

/* Takes `failure`, and gives it back if no new plan comes of it. */
static bt_status repair(bt_pass *pass, bt_status failure, size_t first_call) {
  bt_status status = plan_repair(pass, failure.error, first_call);
  if (!bt_failed(status) || bt_kind_ends_pass(status.error->kind)) {
    bt_status_free(failure);
    return status;
  }
  bt_status_free(
      bt_pass_warn(pass, bt_json_format("the plan could not be repaired: %s", status.error->message)));
  bt_status_free(status);
  return failure;
}

/* The planner is told which calls ran, as for a repair. */
static bt_status plan_under_new_terms(bt_pass *pass) {
  BT_TRY(bt_turn_take_terms(pass));
  BT_AUTO_FREE bt_call_site *ran = calloc(pass->call_count + 1, sizeof *ran);
  if (!ran) return bt_out_of_memory();
  size_t count = list_call_sites(pass, 0, ran);
  BT_TRY(bt_json_made(json_array(), &pass->view.made));
  for (size_t i = 0; i < count; i++) BT_TRY(bt_json_append(pass->view.made, json_string(ran[i].tool)));
  bt_draft_clear(&pass->plan);
  return next_plan(pass, NULL);
}

/* A turn of a conversation is given its history unasked, so that counts only if the plan can name it. */
static void note_handles_read(bt_pass *pass) {
  bt_span source = bt_json_span(pass->plan.source);
  for (size_t i = 0; i < pass->view.scope.handle_count; i++) {
    const char *table = pass->view.handles[i].table;
    if (!pass->job->dialogue.present || memmem(source.bytes, source.length, table, strlen(table)))
      bt_pass_note_read(pass, bt_marks_whole(pass->labels, &pass->view.values[i].marks));
  }
}

/* Runs the pass's plan, and sees that its result is what the job asks for. */
static bt_status run_plan(bt_pass *pass, bt_label control, bt_label *failure_label) {
  bt_pass_program program = {.source = bt_json_span(pass->plan.source),
                             .scope = &pass->view.scope,
                             .tools = pass->view.tools,
                             .values = pass->view.values,
                             .control = control};
  bt_labelled_free(&pass->result);
  pass->turn.missed_first_call = false;
  note_handles_read(pass);
  BT_TRY(bt_pass_execute(pass, &program, &pass->result, failure_label));
  if (bt_pass_has_stopped(pass)) return BT_OK;
  BT_TRY(bt_turn_check_first_call(pass, NULL));
  return bt_turn_shape_result(pass, control);
}

bt_status bt_pass_run(bt_pass *pass) {
  if (pass->job->guard) return bt_pass_run_guarded(pass);
  BT_STEP(pass, next_plan(pass, NULL));
  for (bt_label control = BT_LITERAL;;) {
    size_t first_call = pass->first_call_of_plan = pass->call_count;
    bt_label failure_label;
    bt_status failure = run_plan(pass, control, &failure_label);
    if (!bt_failed(failure) && pass->turn.terms_changed) {
      control = bt_label_join(pass->labels, control, pass->turn.control);
      BT_STEP(pass, plan_under_new_terms(pass));
      continue;
    }
    if (!bt_failed(failure)) return bt_pass_has_stopped(pass) ? BT_OK : bt_pass_release_result(pass);
    if (!is_repairable(pass, failure.error, first_call)) return failure;
    /* Which calls ran may turn on anything that the run has read. */
    control = bt_label_join(pass->labels, failure_label, pass->seen);
    BT_STEP(pass, repair(pass, failure, first_call));
  }
}
