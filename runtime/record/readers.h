/* Stores a long list of readers once, however many labels have it.
 *
 * In a stored label such a list is folded to {"set": N}, its place among the sets that are stored beside it.
 */
#ifndef BT_RUNTIME_RECORD_READERS_H
#define BT_RUNTIME_RECORD_READERS_H

#include "base/json.h"

#define BT_MAX_UNFOLDED_READERS 16

/* Starts as {0}. */
typedef struct {
  json_t *lists;
} bt_reader_sets;
void bt_reader_sets_clear(bt_reader_sets *sets);
BT_MUST_CHECK bt_status bt_reader_sets_add(bt_reader_sets *sets, const json_t *readers);

/* These give a copy, or the same JSON where there is nothing to fold. */
BT_MUST_CHECK bt_status bt_readers_fold_label(bt_reader_sets *sets, const json_t *label, json_t **out);
BT_MUST_CHECK bt_status bt_readers_fold_labels(bt_reader_sets *sets, const json_t *labels, json_t **out);
BT_MUST_CHECK bt_status bt_readers_fold_calls(bt_reader_sets *sets, const json_t *calls, json_t **out);

/* These change the JSON in place. They fail with BT_STATE for what is no label, or names no set. */
BT_MUST_CHECK bt_status bt_readers_unfold_label(const bt_reader_sets *sets, json_t *label);
BT_MUST_CHECK bt_status bt_readers_unfold_labels(const bt_reader_sets *sets, json_t *labels);
BT_MUST_CHECK bt_status bt_readers_unfold_calls(const bt_reader_sets *sets, json_t *calls);
#endif
