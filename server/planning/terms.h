/* What a client offers and asks of a plan: its tools, its instructions and the form of the answer. */
#ifndef SERVER_PLANNING_TERMS_H
#define SERVER_PLANNING_TERMS_H

#include "server/planning/earlier.h"

/* Applies `tool_choice` to the conversation's tools, and sets apart those that only take the answer. */
BT_MUST_CHECK bt_status terms_sort_tools(service *server, conversation *talk);
/* {"instructions", "client_tools", "returns", "first_call", "digest"}, each only where there is one. */
BT_MUST_CHECK bt_status terms_make(earlier_runs *earlier, conversation *talk, json_t **out);
/* The same if they are not those of the run, and else NULL. */
BT_MUST_CHECK bt_status terms_if_changed(earlier_runs *earlier, conversation *talk, const char *run,
                                         json_t **out);
#endif
