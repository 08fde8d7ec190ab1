/* The words of a briefing, for someone who has never seen a plan. policy/reason.c writes for those who have.
 */
#include "policy/briefing.h"

#define NAMED_ORIGINS 8

void bt_briefing_name_origin(bt_origin origin, bt_buffer *out) {
  if (strncmp(origin.via, "input.", strlen("input.")) == 0)
    bt_buffer_format(out, "the input %s", origin.via + strlen("input."));
  else if (strncmp(origin.via, "earlier.", strlen("earlier.")) == 0)
    bt_buffer_text(out, "the result of an earlier run");
  else if (strcmp(origin.source, "llm") == 0)
    bt_buffer_text(out, "a model's answer");
  else if (strcmp(origin.source, origin.via) == 0)
    bt_buffer_format(out, "the result of %s", origin.via);
  else
    bt_buffer_format(out, "what %s kept from %s", origin.via, origin.source);
}

/* A label says which origins a value has, and not how they met. So they are listed, and never chained. */
void bt_briefing_name_origins(const bt_labels *labels, bt_label label, bt_buffer *out) {
  bt_buffer names[NAMED_ORIGINS + 1] = {0};
  size_t count = 0;
  for (size_t i = 0; i < bt_label_origin_count(labels, label) && count <= NAMED_ORIGINS; i++) {
    bt_buffer_truncate(&names[count], 0);
    bt_briefing_name_origin(bt_label_origin(labels, label, i), &names[count]);
    size_t same = 0;
    while (strcmp(bt_buffer_string(&names[same]), bt_buffer_string(&names[count])) != 0) same++;
    if (same == count) count++;
  }
  for (size_t i = 0; i < count; i++) {
    if (i) bt_buffer_text(out, i + 1 < count ? ", " : " and ");
    bt_buffer_text(out, i < NAMED_ORIGINS ? bt_buffer_string(&names[i]) : "more");
  }
  for (size_t i = 0; i < BT_COUNT(names); i++) bt_buffer_free(&names[i]);
}

static bt_status explain_arguments(const bt_gate_call *call, const bt_rulings *rulings, json_t *reasons) {
  BT_AUTO_BUFFER bt_buffer tainted = {0};
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    if (bt_gate_is_tainted(call, rulings, &argument))
      bt_buffer_format(&tainted, "%s\"%s\"", tainted.length ? ", " : "", argument.key.bytes);
  if (tainted.length)
    BT_TRY(bt_json_append(reasons,
                          bt_json_format("An outsider may have written what steers it: %s.", tainted.bytes)));
  const bt_type *params = call->contract->params;
  for (size_t i = 0; params && i < params->field_count; i++)
    if (bt_gate_is_dropped(call, rulings, params->fields[i].name))
      BT_TRY(bt_json_append(reasons, bt_json_format("An outsider may have caused \"%s\" to be left out.",
                                                    params->fields[i].name)));
  return BT_OK;
}

bt_status bt_briefing_reasons(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict,
                              json_t *reasons) {
  if (rulings->ask) BT_TRY(bt_json_append(reasons, bt_json_format("It was held back: %s.", rulings->ask)));
  BT_TRY(explain_arguments(call, rulings, reasons));
  bt_effect effect = call->contract->effect;
  const struct {
    bool holds;
    const char *sentence;
  } facts[] = {
      {verdict.audience_failed, "It would show data to someone who cannot see that data now."},
      {verdict.owner_failed, "An outsider made the request, and is not known to own what this changes."},
      {effect == BT_EFFECT_IRREVERSIBLE, "It cannot be undone."},
      {verdict.effect_failed && effect == BT_EFFECT_UNDECLARED,
       "Nobody has declared what this tool can change."},
  };
  for (size_t i = 0; i < BT_COUNT(facts); i++)
    if (facts[i].holds) BT_TRY(bt_json_append(reasons, json_string(facts[i].sentence)));
  if (bt_label_trust(call->control) == BT_TRUSTED) return BT_OK;
  BT_AUTO_BUFFER bt_buffer names = {0};
  bt_briefing_name_origins(call->labels, call->control, &names);
  return bt_json_append(reasons,
                        bt_json_format("Whether it is made at all depends on %s.", bt_buffer_string(&names)));
}
