/* The library's own rules by which labels spread. See interpreter/rules.h. */
#ifndef BT_INTERPRETER_LIBRARY_RULES_H
#define BT_INTERPRETER_LIBRARY_RULES_H

#define BT_LIBRARY_RULES(RULE)                                                                               \
  RULE(LIBRARY_RESULT_COUNT) /* what decides the number of results labels that number */                     \
  RULE(RAWLEN_SHAPE)         /* rawlen reads the shape */                                                    \
  RULE(GMATCH_SUBJECT)       /* gmatch's iterator bears its arguments' labels */                             \
  RULE(GSUB_REPLACEMENTS)    /* gsub computes from what a table or function gives it */                      \
  RULE(GSUB_DRIVES)          /* its arguments decide how often its function runs */                          \
  RULE(GSUB_MIGHT_DRIVE)     /* a labelled replacement could have been a function */                         \
  RULE(RANGE_BOUNDS)         /* concat and unpack depend on their bounds */                                  \
  RULE(RANGE_SHAPE)          /* and on the shape, when they go to the end */                                 \
  RULE(CONCAT_ELEMENTS)      /* concat computes from the elements */                                         \
  RULE(PACK_SHAPE)           /* any argument of pack could have been nil */                                  \
  RULE(INSERT_POSITION)      /* insert selects by its position */                                            \
  RULE(INSERT_MAY_BE_NIL)    /* and what it inserts could have been nil */                                   \
  RULE(REMOVE_SHAPE)         /* remove selects by the shape */                                               \
  RULE(REMOVE_POSITION)      /* and by its position */                                                       \
  RULE(MOVE_TARGET)          /* move's last argument decides which table changes */                          \
  RULE(MOVE_RANGE)           /* it selects by its source and its positions */                                \
  RULE(MOVE_MAY_BE_NIL)      /* and what it moves could have been nil */                                     \
  RULE(SORT_SHAPE)           /* sort selects by the shape */                                                 \
  RULE(SORT_ELEMENTS)        /* by the elements that it compares */                                          \
  RULE(SORT_FUNCTION)        /* by which order function it has */                                            \
  RULE(SORT_ANSWERS)         /* and by that function's answers */                                            \
  RULE(SORT_DRIVES)          /* the shape decides how often the function runs */                             \
  RULE(SORT_ANSWERS_DRIVE)   /* and so do its earlier answers */                                             \
  RULE(RANDOM_ARGUMENTS)     /* a seed or a range changes the generator's state */                           \
  RULE(RANDOM_HISTORY)       /* a random number is computed from that state */                               \
  RULE(TIME_FIELDS)          /* a time is computed from its table's fields */                                \
  RULE(TIME_MIGHT_WRITE)     /* a labelled nil could have been a table for os.time to change */              \
  RULE(DATE_AMOUNTS)         /* and date.add from its table of amounts */                                    \
  RULE(ENCODE_CONTENTS)      /* json.encode computes from every part of a table */
#endif
