/* Asks git whether a protected file is just what a commit holds that the command did not write.
 *
 * The repository is the command's to forge, so git runs inside the sandbox, on verifier.bash. It is started
 * at the first question. Whatever goes wrong, and after a minute, the answer is no. */
#ifndef BT_SANDBOX_PROGRAM_VERIFIER_H
#define BT_SANDBOX_PROGRAM_VERIFIER_H

#include "sandbox/program/launcher.h"

typedef enum {
  IS_CHECKED_OUT = 'o',  /* such a commit holds this file at this path, or two merge to it */
  IS_CHECKED_AWAY = 'a', /* one holds the path, and the one that HEAD is built on does not */
} question;

typedef struct {
  const request *asked;
  int init;   /* the socket on which to ask for it; -1 once that is done, or if it cannot be */
  int socket; /* to the script, or -1 */
  int64_t deadline_ms;
} verifier;

/* For the supervisor. */
verifier verifier_new(const request *asked, int init);
bool verifier_ask(verifier *self, question asked, const char *path);
void verifier_close(verifier *self);

/* For init: starts the script on `socket`. */
void verifier_start(const request *asked, int ruleset, int socket);
#endif
