/* Takes images and scanned documents out of a question's data, to be shown to the model beside it. */
#ifndef BT_QUARANTINE_ATTACHMENTS_H
#define BT_QUARANTINE_ATTACHMENTS_H

#include "base/json.h"

#define BT_MAX_ATTACHMENTS 100 /* in one question: the most that every provider takes */

/* Appends each media value in `data`, at any depth, to `media`. Gives `data` with "[attachment N]" in their
 * places, counted from 1. NULL gives NULL. */
BT_MUST_CHECK bt_status bt_attachments_detach(const json_t *data, json_t *media, json_t **out);
#endif
