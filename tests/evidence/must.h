/* For what cannot fail unless the harness itself is broken: these end the program. */
#ifndef BT_EVIDENCE_MUST_H
#define BT_EVIDENCE_MUST_H

#include "base/status.h"
#include <stdio.h>
#include <stdlib.h>

static inline void insist(bool holds, const char *otherwise) {
  if (holds) return;
  fprintf(stderr, "evidence: %s\n", otherwise);
  abort();
}

static inline void must(bt_status status) {
  insist(!bt_failed(status), status.error ? status.error->message : "");
}
#endif
