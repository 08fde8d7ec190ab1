/* The gate's decision, from facts about a call.
 *
 * The gate finds the facts from the call's labels. The checker has only bounds on those labels, so it decides
 * twice: on the best facts that a run could bring, and on the worst. */
#ifndef BT_POLICY_VERDICT_H
#define BT_POLICY_VERDICT_H

#include "taint/contract.h"

/* Zero is a denial, so a verdict that was never filled in lets nothing through. */
typedef enum { BT_DENY, BT_ASK, BT_ALLOW } bt_answer_kind;

typedef struct {
  bt_answer_kind kind;
  bool effect_failed, integrity_failed, audience_failed, owner_failed;
} bt_verdict;

typedef struct {
  bt_effect effect;
  bool denied, asked; /* by a rule */
  bool allowed;       /* a rule, or a grant that a person approved, accepts its effect */
  bool tainted;       /* an outsider wrote a guarded argument, or had it left out */
  bool exposes;       /* someone in its audience may not read it, and nothing releases it to them */
  bool unowned;       /* an outsider made the request, and is not known to own what the call is about */
} bt_gate_facts;

bool bt_effect_passes(bt_gate_facts facts);
bt_verdict bt_verdict_of(bt_gate_facts facts);
extern const char *const bt_verdict_names[]; /* by bt_answer_kind, and then NULL */
const char *bt_verdict_name(bt_verdict verdict);

/* Of an argument that says who receives a call. */
typedef struct {
  bool trusted;
  bool literal;         /* it came from the plan's text alone */
  bool steady;          /* the call gives it as a steady expression, which no branch has a say in */
  bool trusted_control; /* no outsider has a say in whether the call is made */
} bt_recipient_facts;

/* Whether the user chose that recipient, which releases the call's data to them. */
bool bt_recipient_is_named(bt_recipient_facts facts);
#endif
