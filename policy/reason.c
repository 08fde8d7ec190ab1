/* A verdict's reason, in words. */
#include "base/text.h"
#include "policy/gate.h"

#define NAMED_STRANGERS 3 /* the prompt lists them all */
#define NAME_BYTES 120

typedef struct {
  bt_buffer *out;
  size_t count;
} stranger_list;

static void name_stranger(void *context, bt_span name) {
  stranger_list *list = context;
  if (++list->count > NAMED_STRANGERS) return;
  if (list->count > 1) bt_buffer_text(list->out, ", ");
  if (name.length > NAME_BYTES) name.length = NAME_BYTES;
  bt_escape(list->out, name.bytes ? name : bt_span_of("the public"), false);
}

static void begin_clause(bt_buffer *out, size_t start) {
  if (out->length > start) bt_buffer_text(out, "; ");
}

static void write_exposure(const bt_gate_call *call, bt_label label, bt_buffer *out) {
  stranger_list list = {out, 0};
  bt_buffer_text(out, ", which ");
  if (bt_gate_strangers(call, label, name_stranger, &list) > NAMED_STRANGERS)
    bt_buffer_text(out, " and others");
  bt_buffer_text(out, " may not read");
}

/* False if no argument is at fault. */
static bool explain_arguments(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                              size_t start, bt_buffer *out) {
  bool any_exposed = false;
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);) {
    bt_label label = bt_gate_argument_label(call, &argument);
    bool tainted = bt_gate_is_tainted(call, rulings, &argument);
    bool exposed = verdict.audience_failed && bt_gate_strangers(call, label, NULL, NULL);
    if (!tainted && !exposed) continue;
    any_exposed |= exposed;
    begin_clause(out, start);
    bt_escape(out, argument.key, false);
    if (!tainted && bt_json_has_text(call->contract->discloses, argument.key.bytes)) {
      bt_buffer_text(out, " hands over something of the user's");
    } else {
      bt_buffer_text(out, " came from ");
      bt_label_explain(call->labels, label, out);
    }
    if (!tainted) write_exposure(call, label, out);
  }
  return any_exposed;
}

static void explain_absences(const bt_gate_call *call, const bt_rulings *rulings, size_t start,
                             bt_buffer *out) {
  const bt_type *params = call->contract->params;
  for (size_t i = 0; params && i < params->field_count; i++) {
    const char *name = params->fields[i].name;
    if (!bt_gate_is_dropped(call, rulings, name)) continue;
    begin_clause(out, start);
    bt_escape(out, bt_span_of(name), false);
    bt_buffer_text(out, " is left out, by a nil that came from ");
    bt_label_explain(call->labels, bt_marks_absent(&call->args->marks, name), out);
  }
}

void bt_gate_explain(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                     bt_buffer *out) {
  size_t start = out->length;
  if (rulings->deny || rulings->ask) bt_buffer_text(out, rulings->deny ? rulings->deny : rulings->ask);
  if (verdict.kind != BT_ASK) return;
  explain_absences(call, rulings, start, out);
  if (!explain_arguments(call, rulings, verdict, start, out) && verdict.audience_failed) {
    bool by_control = bt_gate_strangers(call, call->control, NULL, NULL);
    bt_label label = by_control
                         ? call->control
                         : bt_label_join(call->labels, call->args->marks.label, call->args->marks.shape);
    begin_clause(out, start);
    bt_buffer_text(out, by_control ? "whether this call is made depends on "
                                   : "which arguments are given depends on ");
    bt_label_explain(call->labels, label, out);
    write_exposure(call, label, out);
  }
  if (verdict.audience_failed && bt_gate_strict_source(call)) {
    begin_clause(out, start);
    bt_buffer_format(out, "%s is strict, so naming a recipient does not release its data",
                     bt_gate_strict_source(call));
  }
  if (verdict.owner_failed) {
    begin_clause(out, start);
    bt_escape(out, bt_span_of(call->requester), false);
    bt_buffer_format(out, " made the request, and %s does not give them as the owner of what it changes",
                     call->contract->name);
  }
  if (!verdict.effect_failed) return;
  begin_clause(out, start);
  bt_buffer_format(
      out, call->contract->effect == BT_EFFECT_IRREVERSIBLE ? "%s is irreversible" : "%s declares no effect",
      call->contract->name);
}
