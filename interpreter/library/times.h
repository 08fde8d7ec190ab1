/* Moments as plans see them: as text by a format, and as tables of fields. */
#ifndef BT_INTERPRETER_LIBRARY_TIMES_H
#define BT_INTERPRETER_LIBRARY_TIMES_H

#include "base/calendar.h"
#include "interpreter/library/library.h"

/* Reads an argument that counts seconds since 1970. */
BT_MUST_CHECK bt_status bt_want_seconds(bt_call *call, size_t index, bt_moment *out);
/* Reads a table of year, month, day, hour, min, sec and offset, and joins their labels into *label. */
BT_MUST_CHECK bt_status bt_read_time_fields(bt_call *call, bt_value table, int64_t default_hour,
                                            bt_moment *out, bt_label *label);

/* `format` is argument `index`, or the end of it. */
BT_MUST_CHECK bt_status bt_push_formatted_time(bt_call *call, bt_moment moment, size_t index, bt_span format,
                                               bt_label label);
/* The table of os.date("*t"). With `zoned`, it also has `offset` and `timestamp`. */
BT_MUST_CHECK bt_status bt_push_time_fields(bt_call *call, bt_moment moment, bool zoned, bt_label label);
#endif
