/* What the rest of the quarantine may know of a local model. */
#ifndef BT_QUARANTINE_LOCAL_H
#define BT_QUARANTINE_LOCAL_H

#include "model/model.h"
#include "quarantine/server.h"

const bt_llama_settings *bt_local_settings(const bt_model *model); /* NULL for any other kind of model */
#endif
