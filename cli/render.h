/* Reports, for a person. */
#ifndef BT_CLI_RENDER_H
#define BT_CLI_RENDER_H

#include "cli/terminal.h"

/* Whether the call is one of those that the run waits on. */
static inline bool cli_is_awaited(const json_t *call) { return json_object_get(call, "parts"); }

void cli_render_plan(FILE *stream, const json_t *report);
/* A line for each call from `first` on that is not awaited, with its labels if `labels`. */
void cli_render_calls(FILE *stream, const json_t *report, size_t first, bool labels);
/* All that a person needs in order to decide the awaited calls. */
void cli_render_awaited(FILE *stream, const json_t *report);
/* The warnings, and then the result, the error or how to carry on. */
void cli_render_ending(FILE *stream, const json_t *report);
void cli_render_warnings(FILE *stream, const json_t *warnings);
/* The strings of `list`, escaped, in `out`. */
const char *cli_joined(const json_t *list, const char *joint, bt_buffer *out);
/* A time of the journal's, in the local zone. */
const char *cli_time(const json_t *milliseconds, char out[static 32]);
#endif
