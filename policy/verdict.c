#include "policy/verdict.h"

bool bt_effect_passes(bt_gate_facts facts) {
  return !bt_effect_needs_approval(facts.effect) || facts.allowed;
}

bt_verdict bt_verdict_of(bt_gate_facts facts) {
  if (facts.denied) return (bt_verdict){.kind = BT_DENY};
  bt_verdict verdict = {
      .effect_failed = !bt_effect_passes(facts),
      .integrity_failed = facts.tainted,
      .audience_failed = facts.exposes,
      .owner_failed = facts.unowned && facts.effect != BT_EFFECT_READ,
  };
  bool asks = facts.asked || verdict.effect_failed || verdict.integrity_failed || verdict.audience_failed ||
              verdict.owner_failed;
  verdict.kind = asks ? BT_ASK : BT_ALLOW;
  return verdict;
}

const char *const bt_verdict_names[] = {[BT_DENY] = "deny", [BT_ASK] = "ask", [BT_ALLOW] = "allow", NULL};

const char *bt_verdict_name(bt_verdict verdict) { return bt_verdict_names[verdict.kind]; }

bool bt_recipient_is_named(bt_recipient_facts facts) {
  return facts.trusted && (facts.literal || facts.steady || facts.trusted_control);
}
