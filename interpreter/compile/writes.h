/* What a stretch of a plan could write in the heap, through calls, aliases and callbacks.
 *
 * Each write is placed as exactly as it can be. One into an object made within the stretch is dropped. One
 * into an object that a variable leads to, by fields that the stretch leaves alone, has that *path*. Any
 * other is a write to every object of the sites that it could reach. */
#ifndef BT_INTERPRETER_COMPILE_WRITES_H
#define BT_INTERPRETER_COMPILE_WRITES_H

#include "interpreter/compile/aliases.h"

typedef struct {
  bt_value key;                   /* of a table's field */
  const bt_set *tables;           /* whose field it is */
  const bt_ast_variable *capture; /* or the variable that a closure holds */
} bt_write_step;

typedef struct {
  const bt_ast_variable *root; /* NULL for a place in the call being made: 0 is its function */
  uint32_t place, step_count;
  bt_write_step steps[BT_MAX_PATH];
} bt_path;

typedef struct {
  bt_change change;
  const bt_set *things;            /* the tables or iterators; NULL for a variable */
  const bt_ast_variable *variable; /* NULL, when there are no things either, for the machine's own `cell` */
  bt_cell *cell;
  bool has_path;
  bt_path path;
} bt_possible_write;

typedef struct {
  bt_possible_write *items;
  uint32_t count;
} bt_write_list;

typedef struct {
  bt_write_list writes; /* with paths from its parameters, its captures and statics */
  bool gives_old;       /* its first result may have been made before it was called */
} bt_summary;

typedef struct {
  bt_aliases *aliases;
  bt_summary *summaries; /* by function */
  const bt_ast_function *function;
  bt_position start; /* a variable declared before this is outside the stretch */
  bool whole;        /* the stretch is the whole function, as its callers see it */
  bt_write_list *list;
  uint32_t capacity; /* what the list has held before, so that its memory serves again */
} bt_stretch;

bt_summary *bt_summarise(bt_aliases *aliases);

/* Each adds to the stretch's list. */
void bt_writes_of_expression(bt_stretch *stretch, const bt_ast_expression *expression);
void bt_writes_of_block(bt_stretch *stretch, bt_ast_block block, uint32_t from);
void bt_writes_of_turns(bt_stretch *stretch, const bt_ast_statement *loop);
/* Of the call alone, with paths from its function and arguments as they stand once evaluated. */
void bt_writes_of_call(bt_stretch *stretch, const bt_ast_expression *call);
/* Of a generic `for`'s iterator. Without `in_loop` the stretch is one call of it, so its header is out of
 * date. */
void bt_writes_of_iterator(bt_stretch *stretch, const bt_ast_statement *loop, bool in_loop);
void bt_writes_add(bt_stretch *stretch, bt_possible_write write); /* by its sites */

/* How an assignment changes the table of its target number `index`. */
bt_change bt_change_of_assignment(const bt_stretch *stretch, const bt_ast_statement *statement,
                                  uint32_t index);
bool bt_changes_alike(const bt_change *a, const bt_change *b);
/* Whether nothing in the list could alter where the write's path leads. */
bool bt_path_is_stable(bt_aliases *aliases, const bt_write_list *list, const bt_possible_write *write);
#endif
