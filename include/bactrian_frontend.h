/* What the front ends in this repository (cli/ and server/) use beyond bactrian.h.
 *
 * They link the static library. Nothing here is exported, installed or promised to other programs. */
#ifndef BACTRIAN_FRONTEND_H
#define BACTRIAN_FRONTEND_H

#include "bactrian.h"
#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

bt_error *bt_error_new(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* JSON by the library's own rules (base/json.h). Written text is safe for a terminal, and NULL means no
 * memory. */
bt_error *bt_front_parse(const char *bytes, size_t length, json_t **out);
char *bt_front_write(const json_t *value, bool pretty);
json_t *bt_front_string(const char *bytes, size_t length); /* invalid bytes become U+FFFD */
/* `bytes` with control, direction and invisible characters made visible; NULL means no memory. */
char *bt_front_escape(const char *bytes, size_t length, bool keep_lines);

/* A file's bytes as text or media, by the rule of tools/content/content.h. *warnings starts as NULL, and may
 * become a list of sentences. */
bt_error *bt_front_read(const char *bytes, size_t length, const char *name, json_t **out, json_t **warnings);

/* bt_engine_query on values, with the further operations listed in runtime/operations.c. */
bt_error *bt_front_call(bt_engine *engine, const char *name, const json_t *arguments, json_t **out);

/* A report for a run that never began, with `error` in it. */
json_t *bt_front_refusal(const bt_error *error);
#endif
