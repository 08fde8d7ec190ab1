/* The server's lines on stderr, escaped so that data cannot forge one. */
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include "base/json.h"

void log_line(const char *format, ...) BT_PRINTF(1, 2);
void log_failure(bt_status status); /* Frees it. Accepts success. */
#endif
