/* Who is calling: bearer tokens from the environment and the configuration, kept only as hashes. */
#ifndef SERVER_TOKENS_H
#define SERVER_TOKENS_H

#include "base/json.h"
#include "base/system.h"
#include <pthread.h>

enum {
  SCOPE_RUNS = 1,      /* start, read and cancel runs */
  SCOPE_APPROVALS = 2, /* read, decide and cancel them */
  SCOPE_SANDBOXES = 4,
  SCOPE_METRICS = 8,
};

/* The strings and `tools` belong to `grant`. */
typedef struct {
  json_t *grant;
  const char *name;
  unsigned scopes;
  const char *user;          /* the only user that it may act for, or NULL for any */
  const json_t *tools;       /* patterns of the only tools that its runs may use, or NULL for any */
  const char *person;        /* whose decisions are made with it, or NULL for a token that is shared */
  const char *person_header; /* in which a sign-in proxy names that person, or NULL */
} caller;
static inline void caller_free(caller *who) { json_decref(who->grant); }

/* Start from {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct {
  pthread_mutex_t lock;
  json_t *grants; /* by the hash of their token */
} token_table;

/* Replaces the table by the environment's tokens and those in `configured`, which may be NULL. */
BT_MUST_CHECK bt_status tokens_load(token_table *tokens, const json_t *configured);
bool tokens_find(token_table *tokens, const char *token, caller *out);

/* Whether the caller may know of the run that has this report. */
bool caller_sees(const caller *who, const json_t *report);
bool caller_may_use(const caller *who, const char *tool_pattern);
#endif
