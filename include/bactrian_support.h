/* The general helpers that the front ends in this repository share with the library: statuses, buffers, JSON,
 * types, clocks, lazy loading, embedding and the HTTP client. None of them can reach an engine, a value or a
 * label. Like bactrian_frontend.h, this is not exported, installed or promised to other programs. */
#ifndef BACTRIAN_SUPPORT_H
#define BACTRIAN_SUPPORT_H

#include "bactrian_frontend.h"
#include "base/dynlib.h"
#include "base/embed.h"
#include "base/http.h"
#include "base/json_split.h"
#include "base/list.h"
#include "base/pace.h"
#include "base/sse.h"
#include "base/text.h"
#include "base/type.h"

/* An error of the public interface as a status, for BT_TRY. */
static inline BT_MUST_CHECK bt_status bt_status_of(bt_error *error) { return (bt_status){error}; }
#endif
