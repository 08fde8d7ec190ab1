/* The ledger: the state machine that decides whether a call may start.
 *
 * It is pure. Entries go in, typed state comes out, and there is no I/O, no clock and no JSON. A run's holder
 * builds its ledger from the journal, asks it what to do with each call, and enters what it does before doing
 * it.
 *
 *     new ---> intended ---> done          intended ---> with a client ---> done
 *      |        ^    |
 *      v        |    v                     new, awaiting or in doubt ---> refused
 *     awaiting -+-- in doubt               awaiting ---> done, when a person says that it was
 *
 * Invariants, which bt_ledger_enter checks in every build:
 *   - A call that is refused, done or with a client never starts.
 *   - A call with an effect starts a second time only from doubt, under the same key, and only if a person
 * who was told of the doubt accepted it, or its tool honours the key.
 *   - Each answer of a person is spent once, on a call with the arguments that they were shown, or wrote. */
#ifndef BT_RUNTIME_LEDGER_LEDGER_H
#define BT_RUNTIME_LEDGER_LEDGER_H

#include "base/status.h"

#define BT_LEDGER_TEXT_SIZE 65 /* of a digest or an idempotency key, and a NUL */
/* Times that a call is sent under one key before a person is asked, even if its tool honours the key. */
#define BT_MAX_SENDS 3
#define BT_LEDGER_BUCKETS 256

/* A call's place in its run, from 1. Zero is no call. */
typedef int64_t bt_call_id;

typedef enum {
  BT_CALL_NEW,
  BT_CALL_AWAITING, /* a person's decision */
  BT_CALL_INTENDED, /* it may be under way */
  BT_CALL_WITH_CLIENT,
  BT_CALL_DONE,
  BT_CALL_IN_DOUBT, /* it started, and nobody knows whether it had its effect */
  BT_CALL_REFUSED,
} bt_call_state;

/* What is to be done with a call. Zero waits, so a course that was never filled in starts nothing. */
typedef enum {
  BT_COURSE_WAIT,   /* for a person */
  BT_COURSE_RECALL, /* it has been dealt with, or is being: the journal has the rest */
  BT_COURSE_DENY,
  BT_COURSE_REFUSE,       /* a person refused it, and the plan is told */
  BT_COURSE_SKIP,         /* a person refused it, and the plan goes on without knowing */
  BT_COURSE_TAKE_AS_DONE, /* a person says that it has had its effect */
  BT_COURSE_START,        /* the gate allows it */
  BT_COURSE_START_APPROVED,
  BT_COURSE_RETRY,  /* once, after the same call failed and changed nothing */
  BT_COURSE_RESEND, /* it is in doubt, and its tool honours the key */
} bt_course;
bool bt_course_starts(bt_course course);

/* Why the run's own past calls for a person, whatever the gate says. */
typedef enum {
  BT_CONCERN_NONE,
  BT_CONCERN_IN_DOUBT,
  BT_CONCERN_REPEATS_DOUBT, /* an earlier call with the same arguments is in doubt */
  BT_CONCERN_WAS_REFUSED,
  BT_CONCERN_AFTER_SKIP,   /* the plan takes a call that was skipped to have happened */
  BT_CONCERN_AFTER_REPAIR, /* an earlier plan had an effect with this tool */
} bt_concern;
bool bt_concern_is_doubt(bt_concern concern);

/* How a call that started came to its end. */
typedef enum {
  BT_ENDED_UNSURE,
  BT_ENDED_WELL,
  BT_ENDED_BADLY,
  BT_ENDED_UNCHANGED, /* it failed with a code by which its tool promises that it changed nothing */
} bt_call_ending;

/* ---- State. Only bt_ledger_enter changes it. ---- */

typedef struct {
  bt_call_state state;
  char *tool;
  char digest[BT_LEDGER_TEXT_SIZE]; /* of the tool's name and the arguments. Calls that share it are twins */
  char key[BT_LEDGER_TEXT_SIZE];
  bool has_effect;
  bool started;       /* at least once, or a person said that it was done */
  bool approved;      /* by a person, itself or in the twin that it repeats */
  bool unsure;        /* whether it, or the twin that it repeats, had its effect */
  bool unchanged;     /* it is known to have changed nothing */
  bool was_retry;     /* so it earns no other */
  int sends;          /* under its key */
  bt_call_id key_of;  /* the call that first used its key */
  int64_t twins;      /* how many earlier twins started */
  int plan;           /* which of the run's plans made it, from 1 */
  bt_call_id similar; /* the previous call in its bucket */
} bt_ledger_call;

typedef enum { BT_UNANSWERED, BT_ACCEPTED, BT_REFUSED, BT_SAID_DONE } bt_consent;

/* One of the calls that a person was shown. All but the first are forecasts, so they have no id. */
typedef struct {
  char digest[BT_LEDGER_TEXT_SIZE];
  bool in_doubt;
  bt_consent consent;
  bool spent;
} bt_question_to_person;

/* Starts as {0}. */
typedef struct {
  bt_ledger_call *calls; /* call N is at N - 1 */
  size_t call_count;
  bt_call_id buckets[BT_LEDGER_BUCKETS]; /* the latest call for each hash of a digest */
  int plans;
  bt_call_id last_skipped;

  /* The latest approval. A new one, or a new plan, ends it. */
  struct {
    bt_question_to_person *shown;
    size_t count; /* 0 when there is none */
    bt_call_id first;
    int64_t expires_ms, decided_ms;
    bool decided, goes_on;
  } approval;

  char (*refused)[BT_LEDGER_TEXT_SIZE]; /* the digest of every call that a person has refused in this run */
  size_t refused_count;
} bt_ledger;
void bt_ledger_clear(bt_ledger *ledger);
/* Clear `out` whether or not this succeeds. */
BT_MUST_CHECK bt_status bt_ledger_copy(const bt_ledger *ledger, bt_ledger *out);

/* NULL for a call that is new. */
const bt_ledger_call *bt_ledger_find(const bt_ledger *ledger, bt_call_id id);
/* The call whose past bears on this one: itself if it has started, or else the latest twin that has. Or 0. */
bt_call_id bt_ledger_precedent(const bt_ledger *ledger, bt_call_id id, const char *digest);
bool bt_ledger_has_intent(const bt_ledger *ledger); /* Whether any call may be under way. */

/* ---- Entries: what happened ---- */

#define BT_NO_PLACE (-1)

typedef struct {
  enum {
    BT_ENTRY_PLAN,
    BT_ENTRY_CALL,
    BT_ENTRY_HANDED, /* to a client */
    BT_ENTRY_ENDED,
    BT_ENTRY_TAKEOVER, /* by a new holder, who cannot know what became of the calls that were intended */
    BT_ENTRY_ASKED,
    BT_ENTRY_DECIDED,
  } kind;
  bt_call_id id; /* when asking, of the first call shown */
  union {
    struct {
      const char *tool, *digest, *key;
      bool has_effect;
      bt_course course;
      int64_t place;      /* among the calls shown, of the answer that it spends; or BT_NO_PLACE */
      bool ignored_twins; /* it was made by a release in which no doubt passed from one call to another */
    } call;
    bt_call_ending ending;
    struct {
      const bt_question_to_person *shown;
      size_t count;
      int64_t expires_ms;
    } asked;
    struct {
      const bt_consent *consents; /* one for each call shown */
      size_t count;
      int64_t time_ms;
      bool goes_on;               /* the person approved the batch, though they may have left calls out */
      const char *const *digests; /* of each call as the person corrected it; NULL if they corrected none */
    } decided;
  };
} bt_ledger_entry;

/* An entry that would break an invariant fails with BT_STATE, and changes nothing. */
BT_MUST_CHECK bt_status bt_ledger_enter(bt_ledger *ledger, const bt_ledger_entry *entry);

/* ---- Decisions: what may happen ---- */

typedef struct {
  bt_call_id id;
  const char *tool, *digest;
  bool has_effect, idempotent;
  bool catchable; /* the plan would learn of a refusal, and could go on */
  enum { BT_GATE_DENIES, BT_GATE_ASKS, BT_GATE_ALLOWS } gate;
  /* Making it now would tell its audience something that its precedent did not, such as a secret that decided
   * whether to try again; or a rule asks about it, and no person accepted its precedent. Then it inherits no
   * leave from that. */
  bool tells_more;
  int64_t oldest_ms; /* a decision made before this has lapsed */
} bt_proposal;

bt_concern bt_ledger_concern(const bt_ledger *ledger, const bt_proposal *proposal);

typedef struct {
  bt_course course;
  int64_t place;   /* as in the entry */
  const char *key; /* the key that it must be sent under, borrowed until the next entry; NULL for a new one */
  bt_call_id key_of; /* the call that first used the key, which for a new one is this call */
  int64_t twins;     /* how many earlier twins started: with the digest, that makes a new key */
} bt_decision;
bt_decision bt_ledger_decide(const bt_ledger *ledger, const bt_proposal *proposal);
#endif
