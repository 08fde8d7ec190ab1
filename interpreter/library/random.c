/* math.random and randomseed. The generator is Blackman and Vigna's xoshiro256**, used so that a given seed
 * yields the numbers that it does in Lua. Its state is labelled like a variable that each call assigns. */
#include "interpreter/library/library.h"

static uint64_t rotated(uint64_t word, int by) { return word << by | word >> (64 - by); }

static uint64_t draw(uint64_t *state) {
  uint64_t a = state[0], b = state[1], c = state[2], d = state[3];
  state[0] = a ^ b ^ d;
  state[1] = a ^ b ^ c;
  state[2] = a ^ c ^ b << 17;
  state[3] = rotated(b ^ d, 45);
  return rotated(b * 5, 7) * 9;
}

/* The arguments are a seed, or else decide how many numbers are drawn. */
static bt_status state_for(bt_call *call, bt_label *label, uint64_t **state) {
  bt_label arguments = bt_computed_from_arguments(call), kept;
  BT_TRY(bt_call_random(call, BT_RULE(RANDOM_ARGUMENTS, arguments), &kept, state));
  *label = bt_computed(call, bt_join(call, arguments, BT_RULE(RANDOM_HISTORY, kept)));
  return BT_OK;
}

static uint64_t draw_up_to(uint64_t *state, uint64_t most) {
  uint64_t mask = most ? UINT64_MAX >> __builtin_clzll(most) : 0, drawn;
  do drawn = draw(state) & mask;
  while (drawn > most);
  return drawn;
}

static bt_status math_random(bt_call *call) {
  bt_label label;
  uint64_t *state;
  BT_TRY(state_for(call, &label, &state));
  if (call->count > 2) return bt_fail(BT_RUNTIME, "wrong number of arguments");
  if (call->count == 0) {
    bt_push(call, bt_float((double)(draw(state) >> 11) * 0x1p-53, label));
    return BT_OK;
  }
  int64_t least = 1, most;
  if (call->count == 2) BT_TRY(bt_want_integer(call, 0, &least));
  BT_TRY(bt_want_integer(call, call->count - 1, &most));
  bool any = call->count == 1 && most == 0;
  if (least > most && !any) return bt_bad_argument(call, call->count - 1, "interval is empty");
  uint64_t drawn = any ? draw(state) : (uint64_t)least + draw_up_to(state, (uint64_t)most - (uint64_t)least);
  bt_push(call, bt_integer((int64_t)drawn, label));
  return BT_OK;
}

/* A fractional seed counts by its bits. */
static bt_status read_seed(bt_call *call, int64_t *out) {
  if (!bt_argument_is(call, 0, BT_FLOAT)) return bt_want_integer(call, 0, out);
  if (!bt_float_is_integer(call->arguments[0].as.number, out)) *out = call->arguments[0].as.integer;
  return BT_OK;
}

static bt_status math_randomseed(bt_call *call) {
  bt_label label;
  uint64_t *state;
  BT_TRY(state_for(call, &label, &state));
  int64_t first = (int64_t)draw(state), second = call->count ? 0 : (int64_t)draw(state);
  if (call->count) BT_TRY(read_seed(call, &first));
  BT_TRY(bt_allow_integer(call, 1, &second));
  memcpy(state, (uint64_t[]){(uint64_t)first, 0xff, (uint64_t)second, 0}, 4 * sizeof *state);
  for (int i = 0; i < 16; i++) draw(state);
  bt_push(call, bt_integer(first, label));
  bt_push(call, bt_integer(second, label));
  return BT_OK;
}

static const bt_native natives[] = {
    {"math.random", math_random, BT_USE_RANDOM, BT_GIVES_VALUE},
    {"math.randomseed", math_randomseed, BT_USE_RANDOM, BT_GIVES_ANY},
};

const bt_library bt_random_library = BT_LIBRARY_OF(natives);
