/* For the questions of this folder that write their own query. */
#ifndef BT_QUARANTINE_QUERY_H
#define BT_QUARANTINE_QUERY_H

#include "quarantine/quarantine.h"

/* `query` is as in quarantine/message.h. The answer is not validated. */
BT_MUST_CHECK bt_status bt_quarantine_query(bt_quarantine *quarantine, const json_t *query,
                                            const json_t *media, const bt_question *question, json_t **out);
bool bt_quarantine_can_see(const bt_quarantine *quarantine); /* Whether it can be sent attachments. */
#endif
