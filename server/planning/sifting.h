/* Decides which user's and system messages are data.
 *
 * Frameworks put tool output into such messages when they retry or summarise, sometimes in a conversation of
 * its own. A message is data if it bears a framework's mark for that, or quotes an earlier tool result or
 * answer. Words that the planner was told before data repeated them are no quote. */
#ifndef SERVER_PLANNING_SIFTING_H
#define SERVER_PLANNING_SIFTING_H

#include "server/planning/earlier.h"

#define SUMMARY_MARK "Here is a summary of the conversation to date:" /* LangChain's */

/* Sets each message's `is_data`, and gives such a one the run that it quotes, if that is known. */
BT_MUST_CHECK bt_status sift_messages(earlier_runs *earlier, conversation *talk);
#endif
