/* The result of anything that can fail.
 *
 * A status is either success or an owned error. Whoever receives a failed status returns it, or ends it
 * with bt_status_free. It is a struct so that it cannot pass for a number or a truth value. */
#ifndef BT_BASE_STATUS_H
#define BT_BASE_STATUS_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BT_MUST_CHECK __attribute__((warn_unused_result))
#define BT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define BT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The `kind` of a report's error. */
typedef enum {
  BT_USAGE,
  BT_CONFIG,
  BT_SYNTAX,
  BT_CHECK,
  BT_RUNTIME,
  BT_TOOL,
  BT_MODEL,
  BT_UNKNOWN, /* the reader found no answer in the data */
  BT_REJECTED,
  BT_LIMIT,
  BT_FLOW,
  BT_STATE,     /* the journal could not be read or written */
  BT_CANCELLED, /* the caller stopped the run */
  BT_MISSING,   /* no such run or approval */
  BT_CONFLICT,  /* already decided, expired, or in another process's hands */
} bt_kind;

typedef struct bt_error {
  bt_kind kind;
  int line;      /* 0 when there is none */
  char *message; /* may quote data, so escape it for wherever it is shown */
  char *key;     /* the configuration key at fault, or NULL; it helps to find the line */
  char *code; /* a tool's own name for its failure, or NULL. It counts only if the tool's `errors` lists it */
  int64_t retry_ms; /* above 0 if the cause may pass, as a rate limit does: how long to leave it */
} bt_error;

typedef struct {
  bt_error *error;
} bt_status;

#define BT_OK ((bt_status){NULL})

static inline bool bt_failed(bt_status status) { return status.error != NULL; }

/* Returns from the calling function if `call` fails. */
#define BT_TRY(call)                                                                                         \
  do {                                                                                                       \
    bt_status bt_tried = (call);                                                                             \
    if (bt_failed(bt_tried)) return bt_tried;                                                                \
  } while (0)

BT_MUST_CHECK bt_status bt_fail(bt_kind kind, const char *format, ...) BT_PRINTF(2, 3);
BT_MUST_CHECK bt_status bt_failv(bt_kind kind, const char *format, va_list arguments) BT_PRINTF(2, 0);
/* As bt_fail, followed by ": " and the text of errno. */
BT_MUST_CHECK bt_status bt_fail_errno(bt_kind kind, const char *format, ...) BT_PRINTF(2, 3);
/* A BT_LIMIT error that needs no allocation. */
BT_MUST_CHECK bt_status bt_out_of_memory(void);

/* These pass success through, and take and return a failure. */
BT_MUST_CHECK bt_status bt_within(bt_status status, const char *format, ...)
    BT_PRINTF(2, 3); /* "what: why" */
BT_MUST_CHECK bt_status bt_as_kind(bt_status status, bt_kind kind);
BT_MUST_CHECK bt_status bt_at_line(bt_status status, int line); /* keeps a line that is already set */
BT_MUST_CHECK bt_status bt_at_key(bt_status status, const char *key);
BT_MUST_CHECK bt_status bt_with_code(bt_status status, const char *code); /* Accepts a NULL code. */
BT_MUST_CHECK bt_status bt_as_passing(bt_status status, int64_t retry_ms);

void bt_status_free(bt_status status); /* Accepts success. */
/* Frees `status`, and says whether it was a success. */
BT_MUST_CHECK bool bt_succeeded(bt_status status);

/* Whether a failure is about the run's journal or its holder, and not its plan. Nothing catches or repairs
 * it. */
bool bt_kind_ends_pass(bt_kind kind);
extern const char *const bt_kind_names[]; /* by kind, and then NULL */
const char *bt_kind_name(bt_kind kind);
bt_kind bt_kind_named(const char *name); /* BT_RUNTIME for a name that is not known */
#endif
