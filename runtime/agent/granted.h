/* Calls that an agent makes under a mandate, and the approval of its wide grants. */
#ifndef BT_RUNTIME_AGENT_GRANTED_H
#define BT_RUNTIME_AGENT_GRANTED_H

#include "policy/mandate.h"
#include "runtime/pass/call.h"

typedef struct {
  bt_pass *pass;
  bt_mandate mandate;
  const bt_contract **contracts; /* of all that it may call */
  size_t contract_count;
} bt_grantee;

/* Puts the wide grants from number `first` on before a person, as one call. If they refuse, those stay out of
 * force. */
BT_MUST_CHECK bt_status bt_grantee_seek_approval(bt_grantee *grantee, size_t first, bt_label control);

/* A call as the agent wrote it. */
typedef struct {
  const bt_tool *tool;
  bool listed; /* among its `tools` */
  const json_t *args;
  bt_label context;   /* when it wrote the call */
  bool after_refusal; /* of a call that it wrote in the same step */
} bt_chosen_call;

/* Makes the call, and spends the use of the grant that covers it. The response is labelled in full. */
BT_MUST_CHECK bt_status bt_grantee_call(bt_grantee *grantee, const bt_chosen_call *chosen, bt_response *out);
/* As the interpreter does for a plan: makes a response bear its call's arguments and control. */
void bt_label_response(bt_labels *labels, const bt_tool_request *request, bt_response *response);
#endif
