/* What `bactrian sandbox` is built on: the sandbox, which is usable with nothing else. It needs no engine and
 * no configuration. Like bactrian_frontend.h, this is not exported, installed or promised to other programs.
 */
#ifndef BACTRIAN_SANDBOX_H
#define BACTRIAN_SANDBOX_H

#include "bactrian_support.h"
#include "sandbox/sandbox.h"
#include "sandbox/tree.h"

/* The whole command, in cli/sandbox.c. argv[0] is "sandbox". Gives the exit status. */
int cli_sandbox(int argc, char **argv);
#endif
