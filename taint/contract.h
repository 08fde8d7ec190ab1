/* What a tool declares about itself: all that the checker, the interpreter and the gate know of it. */
#ifndef BT_TAINT_CONTRACT_H
#define BT_TAINT_CONTRACT_H

#include "base/type.h"
#include "taint/labelled.h"

typedef enum { BT_EFFECT_UNDECLARED, BT_EFFECT_READ, BT_EFFECT_WRITE, BT_EFFECT_IRREVERSIBLE } bt_effect;
typedef enum {
  BT_AUDIENCE_USER,
  BT_AUDIENCE_PUBLIC,
  BT_AUDIENCE_PARAMETERS,
  BT_AUDIENCE_COMPUTED
} bt_audience;
typedef enum { BT_READERS_USER, BT_READERS_PUBLIC, BT_READERS_LISTED, BT_READERS_COMPUTED } bt_readers;

/* The json_t members are lists of strings, or NULL for none. */
typedef struct {
  char *name;        /* as a plan writes it: "send", or "server.tool" */
  char *description; /* never NULL */
  bt_type *params;   /* a record; never NULL */
  bt_type *returns;  /* NULL when undeclared: the result is then whatever the tool gives */
  bt_effect effect;
  bt_audience audience;
  json_t *recipients; /* the parameters that name them, for BT_AUDIENCE_PARAMETERS */
  json_t *discloses;
  json_t *free;
  bool trusted;          /* the whole result */
  json_t *trusted_paths; /* otherwise these, such as "id" and "owner.email" */
  bool trusted_computed; /* or those that a function gives for each element */
  bool lookup;
  bt_readers readers;
  bool same_readers;    /* computed once, and not for each element of a list */
  json_t *reader_names; /* for BT_READERS_LISTED */
  bool strict;          /* naming a recipient does not release its data */
  /* A redactor gives back what came from these sources readable by these readers, or by "public". */
  json_t *releases_from, *releases_to;
  json_t *public_sources; /* for a redactor: the tools that keep nothing from anyone */
  bool stores;            /* a result may also bear labels kept from earlier writes */
  json_t *errors;         /* the codes that it can fail with, having changed nothing */
  bool names;      /* an agent may use the addresses and URLs in its results as it could trusted ones */
  bool idempotent; /* it honours the idempotency key */
} bt_contract;

const char *bt_effect_name(bt_effect effect); /* NULL for BT_EFFECT_UNDECLARED */

/* Whether a call only reads, and tells nobody but the user of it. An outsider gains nothing by steering one.
 */
static inline bool bt_is_private_read(bt_effect effect, bt_audience audience) {
  return effect == BT_EFFECT_READ && audience == BT_AUDIENCE_USER;
}
/* Whether an outsider must not write the parameter. `audience` is the contract's, or what it computed. */
bool bt_contract_guards(const bt_contract *contract, bt_audience audience, const char *parameter);
/* Whether the effect is, or may be, one that cannot be undone. */
static inline bool bt_effect_needs_approval(bt_effect effect) {
  return effect != BT_EFFECT_READ && effect != BT_EFFECT_WRITE;
}

/* The label of whatever the tool produces besides its result, such as an error's text. */
bt_label bt_contract_label_unknown(const bt_contract *contract, bt_labels *labels, int line);

/* What a call's arguments bring to its result: the label of them all, less what a redactor releases. */
bt_label bt_contract_label_arguments(const bt_contract *contract, bt_labels *labels,
                                     const bt_marks *arguments);

static inline bool bt_contract_writes_a_store(const bt_contract *contract) {
  return contract->stores && contract->effect != BT_EFFECT_READ;
}
/* What decides whether a call writes to a store, and to which place: control, and the guarded arguments. */
bt_label bt_contract_label_place(const bt_contract *contract, bt_labels *labels, const bt_labelled *arguments,
                                 bt_label control);
/* What that label, of writes to other places, brings to a result. A tool that computes its readers says
 * itself who may know what each place holds, so only the trust counts. */
static inline bt_label bt_contract_label_neighbours(const bt_contract *contract, bt_label place) {
  return contract->readers == BT_READERS_COMPUTED ? (bt_label)bt_label_trust(place) : place;
}

/* Gives the readers of one value, as a trusted label. */
typedef bt_status (*bt_readers_function)(void *context, const json_t *value, bt_label *out);

/* Gives which parts of one value are trusted, for the caller to free: true, or a list of paths. */
typedef bt_status (*bt_trusted_function)(void *context, const json_t *value, json_t **out);

/* Each is needed only if the contract says that its answer is computed. */
typedef struct {
  bt_readers_function readers;
  bt_trusted_function trusted;
  void *context;
} bt_result_functions;

/* The labels that the contract declares for `result`, before its arguments and control are counted.
 *
 * A reference on the way to a trusted path is trusted (chosen, inside a list), though its shape is not. Where
 * readers are computed for each element of a list, all of an element has that element's readers, the list's
 * own reference is public, and its shape is the user's alone. The reference is the user's alone too if the
 * declared type allows anything but a list, since it then tells which the tool gave. */
BT_MUST_CHECK bt_status bt_contract_mark(const bt_contract *contract, bt_labels *labels, const json_t *result,
                                         int line, const bt_result_functions *functions, bt_marks *out);
BT_MUST_CHECK bt_status bt_contract_label(const bt_contract *contract, bt_labels *labels,
                                          const json_t *result, int line, bt_readers_function readers,
                                          void *context, bt_marks *out);
#endif
