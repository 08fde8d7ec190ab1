/* The lock guards the lists and is never held while a sandbox starts, acts or ends. A busy entry belongs to
 * the thread that marked it so. */
#include "sandbox/isolation/pool.h"

#include "base/thread.h"
#include "sandbox/isolation/recipe.h"
#include <pthread.h>
#include <time.h>

#define DEFAULT_IDLE_MS (10 * 60 * 1000)
#define DEFAULT_MOST 256
#define MAX_DEMANDS 16 /* different settings that get spares */
#define TICK_MS 1000

typedef struct entry {
  struct entry *next;
  char *owner; /* NULL for a spare */
  json_t *recipe;
  bt_kept *kept; /* NULL while it starts */
  bool busy, released;
  int64_t used_ms;
} entry;

/* Settings that have been asked for lately. */
typedef struct {
  json_t *recipe;
  int spares;
  int64_t asked_ms;
} demand;

struct bt_pool {
  bt_pool_options options;
  pthread_mutex_t lock;
  pthread_cond_t freed, work; /* an entry is no longer busy; the keeper has something to do */
  entry *entries;
  demand demands[MAX_DEMANDS];
  pthread_t keeper;
  bool has_keeper, closing;
};

static void unlock(bt_pool **pool) { pthread_mutex_unlock(&(*pool)->lock); }
static bt_pool *lock(bt_pool *pool) { return pthread_mutex_lock(&pool->lock), pool; }
#define HOLD_LOCK(pool) BT_AUTO(unlock) BT_ONLY_HELD bt_pool *held = lock(pool)

static void wait_on(bt_pool *pool, pthread_cond_t *event, int64_t milliseconds) {
  int64_t until = bt_monotonic_ms() + milliseconds;
  pthread_cond_clockwait(event, &pool->lock, CLOCK_MONOTONIC,
                         &(struct timespec){until / 1000, until % 1000 * 1000000});
}

static entry *add_entry(bt_pool *pool, json_t *recipe) {
  entry *added = malloc(sizeof *added);
  if (added) *added = (entry){pool->entries, .recipe = json_incref(recipe), .busy = true};
  if (added) pool->entries = added;
  return added;
}

/* Lets go of the lock while the sandbox ends. The entry stays listed until then, so that a release waits for
 * it. */
static void end_entry(bt_pool *pool, entry *ended) {
  bt_kept *kept = bt_steal(&ended->kept);
  ended->busy = ended->released = true;
  pthread_mutex_unlock(&pool->lock);
  bt_kept_free(kept);
  pthread_mutex_lock(&pool->lock);
  entry **link = &pool->entries;
  while (*link != ended) link = &(*link)->next;
  *link = ended->next;
  json_decref(ended->recipe);
  free(ended->owner);
  free(ended);
  pthread_cond_broadcast(&pool->freed);
}

static void put_down(bt_pool *pool, entry *held) {
  held->busy = false;
  held->used_ms = bt_monotonic_ms();
  if (held->released || !held->kept || bt_kept_has_ended(held->kept)) end_entry(pool, held);
  pthread_cond_broadcast(&pool->freed);
}

/* ---- The keeper's thread: reaps the idle, and starts spares ---- */

static demand *find_demand(bt_pool *pool, const json_t *recipe) {
  for (demand *each = pool->demands; each < pool->demands + MAX_DEMANDS; each++)
    if (json_equal(each->recipe, recipe)) return each;
  return NULL;
}

static bool reap_one(bt_pool *pool) {
  int64_t before = bt_monotonic_ms() - pool->options.idle_ms;
  for (demand *each = pool->demands; each < pool->demands + MAX_DEMANDS; each++)
    if (each->asked_ms < before) json_decref(bt_steal(&each->recipe));
  for (entry *each = pool->entries; each; each = each->next) {
    if (each->busy || (each->owner ? each->used_ms >= before : find_demand(pool, each->recipe) != NULL))
      continue;
    end_entry(pool, each);
    return true;
  }
  return false;
}

static demand *find_shortage(bt_pool *pool) {
  for (demand *each = pool->demands; each < pool->demands + MAX_DEMANDS; each++) {
    int spares = 0;
    for (const entry *other = pool->entries; other; other = other->next)
      spares += !other->owner && json_equal(other->recipe, each->recipe);
    if (each->recipe && spares < each->spares) return each;
  }
  return NULL;
}

static bool start_spare(bt_pool *pool) {
  demand *wanted = find_shortage(pool);
  entry *spare = wanted ? add_entry(pool, wanted->recipe) : NULL;
  if (!spare) return false;
  bt_kept *kept = NULL;
  pthread_mutex_unlock(&pool->lock);
  bool started = bt_succeeded(bt_recipe_start(spare->recipe, true, &kept)) && !bt_kept_has_ended(kept);
  pthread_mutex_lock(&pool->lock);
  /* No more tries until the next claim, which will meet the error and report it. */
  if (!started && (wanted = find_demand(pool, spare->recipe))) wanted->spares = 0;
  spare->kept = kept;
  put_down(pool, spare);
  return true;
}

static void *keep(void *context) {
  bt_pool *pool = context;
  HOLD_LOCK(pool);
  while (!pool->closing)
    if (!reap_one(pool) && !start_spare(pool))
      wait_on(pool, &pool->work, pool->options.idle_ms < TICK_MS ? pool->options.idle_ms : TICK_MS);
  return NULL;
}

static bt_status start_keeper(bt_pool *pool) {
  if (!pool->has_keeper) BT_TRY(bt_thread_start(&pool->keeper, keep, pool));
  pool->has_keeper = true;
  return BT_OK;
}

static void note_demand(bt_pool *pool, json_t *recipe, bool certain) {
  demand *known = find_demand(pool, recipe), *place = known ? known : pool->demands;
  for (demand *each = pool->demands; !known && each < pool->demands + MAX_DEMANDS; each++)
    if (each->asked_ms < place->asked_ms) place = each;
  json_t *old = place->recipe;
  *place = (demand){json_incref(recipe), pool->options.spares ? pool->options.spares : known || certain,
                    bt_monotonic_ms()};
  json_decref(old);
  pthread_cond_signal(&pool->work);
}

/* ---- Claims ---- */

static entry *find_owned(bt_pool *pool, const char *owner, const json_t *recipe) {
  entry *each = pool->entries;
  while (each &&
         !(each->owner && strcmp(each->owner, owner) == 0 && (!recipe || json_equal(each->recipe, recipe))))
    each = each->next;
  return each;
}

/* Gives the owner a spare, or else an entry with no sandbox yet. */
static bt_status take_new(bt_pool *pool, const char *owner, json_t *recipe, entry **out) {
  size_t owned = 0;
  for (entry *each = pool->entries; each; each = each->next) {
    owned += each->owner != NULL;
    if (!each->owner && !each->busy && json_equal(each->recipe, recipe)) *out = each; /* the oldest */
  }
  if (owned >= pool->options.most)
    return bt_fail(BT_LIMIT, "%zu sandboxes are already kept, which is the limit", owned);
  BT_TRY(start_keeper(pool));
  BT_AUTO_FREE char *name = strdup(owner);
  if (!name || (!*out && !(*out = add_entry(pool, recipe)))) return bt_out_of_memory();
  (*out)->owner = bt_steal(&name);
  (*out)->busy = true;
  return BT_OK;
}

/* Whether a spare is still being started, and there is no other. To wait for it is quicker than to start
 * again. */
static bool spare_is_coming(const bt_pool *pool, const json_t *recipe) {
  bool coming = false;
  for (const entry *each = pool->entries; each; each = each->next) {
    if (each->owner || each->released || !json_equal(each->recipe, recipe)) continue;
    if (!each->busy) return false;
    coming = true;
  }
  return coming;
}

/* Marks the claim's entry busy. `recipe` is NULL for one that must exist. */
static bt_status take(bt_pool *pool, const char *owner, json_t *recipe, bt_deadline deadline, entry **out,
                      bool *is_new) {
  HOLD_LOCK(pool);
  while ((*out = find_owned(pool, owner, recipe)) ? (*out)->busy : spare_is_coming(pool, recipe)) {
    BT_TRY(bt_deadline_check(deadline));
    wait_on(pool, &pool->freed, BT_DEADLINE_POLL_MS);
  }
  *is_new = !*out;
  if (*is_new)
    return recipe ? take_new(pool, owner, recipe, out)
                  : bt_fail(BT_MISSING, "there is no such sandbox, or it has ended");
  (*out)->busy = true;
  return BT_OK;
}

static void swap_kept(bt_pool *pool, entry *held_entry, bt_kept **kept) {
  HOLD_LOCK(pool);
  bt_kept *before = held_entry->kept;
  held_entry->kept = *kept;
  if (*kept && held_entry->released) bt_kept_interrupt(*kept);
  *kept = before;
}

static bt_status make_ready(bt_pool *pool, entry *fresh, bt_deadline deadline) {
  if (!fresh->kept || !bt_kept_is_fresh(fresh->kept)) {
    bt_kept *kept = NULL;
    bt_status status = bt_recipe_start(fresh->recipe, false, &kept);
    swap_kept(pool, fresh, &kept);
    bt_kept_free(kept);
    BT_TRY(status);
  }
  return bt_kept_ready(fresh->kept, deadline);
}

bt_status bt_pool_act(bt_pool *pool, const bt_claim *claim, const json_t *action, bt_deadline deadline,
                      json_t **out) {
  *out = NULL;
  json_auto_t *recipe = NULL;
  entry *mine;
  bool is_new = false;
  if (!claim->existing) BT_TRY(bt_recipe_of(claim, &recipe));
  BT_TRY(take(pool, claim->owner, recipe, deadline, &mine, &is_new));
  bt_status status = is_new ? make_ready(pool, mine, deadline) : BT_OK;
  bool started = is_new && !bt_failed(status);
  if (!bt_failed(status)) status = bt_last_check_make(claim->last_check);
  if (!bt_failed(status))
    status = action ? bt_kept_act(mine->kept, action, deadline, out)
                    : bt_json_made(json_pack("{s:s}", "isolation", bt_kept_isolation(mine->kept)), out);
  HOLD_LOCK(pool);
  if (started)
    note_demand(pool, recipe, false); /* only now, so that the next spare does not slow this action */
  put_down(pool, mine);
  return status;
}

bt_status bt_pool_warm(bt_pool *pool, const bt_claim *claim) {
  json_auto_t *recipe = NULL;
  BT_TRY(bt_recipe_of(claim, &recipe));
  HOLD_LOCK(pool);
  note_demand(pool, recipe, true);
  return start_keeper(pool);
}

bool bt_pool_release(bt_pool *pool, const char *owner) {
  HOLD_LOCK(pool);
  bool found = false;
  for (entry *owned; (owned = find_owned(pool, owner, NULL)); found = true) {
    if (!owned->busy) {
      end_entry(pool, owned);
      continue;
    }
    if (owned->kept && !owned->released) bt_kept_interrupt(owned->kept);
    owned->released = true;
    wait_on(pool, &pool->freed, BT_DEADLINE_POLL_MS);
  }
  return found;
}

bt_status bt_pool_new(bt_pool_options options, bt_pool **out) {
  if (!(*out = malloc(sizeof **out))) return bt_out_of_memory();
  if (options.idle_ms <= 0) options.idle_ms = DEFAULT_IDLE_MS;
  if (options.most == 0) options.most = DEFAULT_MOST;
  **out = (bt_pool){.options = options,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .freed = PTHREAD_COND_INITIALIZER,
                    .work = PTHREAD_COND_INITIALIZER};
  return BT_OK;
}

void bt_pool_free(bt_pool *pool) {
  if (!pool) return;
  pthread_mutex_lock(&pool->lock);
  pool->closing = true;
  pthread_cond_signal(&pool->work);
  pthread_mutex_unlock(&pool->lock);
  if (pool->has_keeper) pthread_join(pool->keeper, NULL);
  pthread_mutex_lock(&pool->lock);
  while (pool->entries) end_entry(pool, pool->entries);
  pthread_mutex_unlock(&pool->lock);
  for (size_t i = 0; i < MAX_DEMANDS; i++) json_decref(pool->demands[i].recipe);
  free(pool);
}
