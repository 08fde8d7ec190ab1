/* What each declaration of the configuration means. */
#ifndef BT_RUNTIME_CONFIG_SETTINGS_H
#define BT_RUNTIME_CONFIG_SETTINGS_H

#include "runtime/config/config.h"

BT_MUST_CHECK bt_status bt_config_defaults(bt_config *config);
/* Checks one declaration, and applies it. */
BT_MUST_CHECK bt_status bt_config_apply(bt_config *config, const json_t *declaration);
#endif
