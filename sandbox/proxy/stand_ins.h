/* Makes the stand-ins for one sandbox. They are random, and mean nothing once its proxy has gone. */
#ifndef BT_SANDBOX_PROXY_STAND_INS_H
#define BT_SANDBOX_PROXY_STAND_INS_H

#include "sandbox/settings.h"

BT_MUST_CHECK bt_status bt_stand_ins_check_extract(const json_t *entry);

/* For each masked credential, puts its stand-in in `environment` or `files` and appends { "standIn", "real",
 * "hosts" } to `secrets`. One that gets no stand-in stays hidden, and `notes` may say why. */
BT_MUST_CHECK bt_status bt_stand_ins_make(const bt_sandbox *sandbox, json_t *environment, json_t *files,
                                          json_t *secrets, json_t *notes);
#endif
