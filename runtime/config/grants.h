/* The configuration's `grants`, which hold for every session of a guarded agent. */
#ifndef BT_RUNTIME_CONFIG_GRANTS_H
#define BT_RUNTIME_CONFIG_GRANTS_H

#include "runtime/config/config.h"

/* Checks one declaration, and adds its grants to config->grants. */
BT_MUST_CHECK bt_status bt_config_add_grants(bt_config *config, const json_t *spec);
/* Parts a grant as it is written into its tool's name, which it lends, and the rest. */
BT_MUST_CHECK bt_status bt_grant_take_apart(const json_t *written, const char **tool, json_t **terms);
#endif
