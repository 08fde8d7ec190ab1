/* What a new turn of a client's conversation takes from the runs of earlier ones. */
#ifndef BT_RUNTIME_DIALOGUE_RECALL_H
#define BT_RUNTIME_DIALOGUE_RECALL_H

#include "runtime/engine.h"

/* Earlier runs whose plans, results and labels a turn knows one by one. Each run's label covers those before
 * it, so nothing older loses its restrictions. */
#define BT_MAX_RECALLED_RUNS 16

/* Makes the `dialogue` among a new job's keys into a bt_dialogue_record, and the input `history`. It is given
 * as {"together", "is_quoted", "history": [{"role", "content", "run", "is_answer"}], "turns": [{"request",
 * "run"}]}. `is_answer` is the caller's word that the text is that run's result. */
BT_MUST_CHECK bt_status bt_dialogue_recall(bt_engine *engine, json_t *keys);

/* The digest by which a bt_heard_record knows a result. */
BT_MUST_CHECK bt_status bt_dialogue_digest(const json_t *value, char out[BT_DIGEST_SIZE]);
#endif
