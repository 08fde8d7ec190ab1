/* Making and hashing strings. The hash has a random key, so data cannot be written to collide. */
#include "interpreter/core/state.h"

#define FIRST_BUCKETS 256
#define WORTH_A_STORE 1024 /* a shorter string is as quickly copied */

static inline uint64_t fold(uint64_t a, uint64_t b) {
  __uint128_t product = (__uint128_t)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t read_8(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

static inline uint64_t read_4(const char *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

/* The last bytes of `text`, up to eight; with the length, they tell short texts apart. */
static inline uint64_t read_end(bt_span text) {
  const unsigned char *bytes = (const unsigned char *)text.bytes;
  if (text.length >= 8) return read_8(text.bytes + text.length - 8);
  if (text.length >= 4) return read_4(text.bytes) << 32 | read_4(text.bytes + text.length - 4);
  if (text.length == 0) return 0;
  return (uint64_t)bytes[0] << 16 | (uint64_t)bytes[text.length / 2] << 8 | bytes[text.length - 1];
}

static inline uint32_t hash_text(uint64_t key, bt_span text) {
  const uint64_t odd = 0x9E3779B97F4A7C15U;
  uint64_t hash = key * (2 * text.length + 1);
  for (size_t at = 0; at + 8 < text.length; at += 8) hash = fold(hash ^ read_8(text.bytes + at), odd) + key;
  return (uint32_t)(fold(hash ^ read_end(text), odd) * odd >> 32);
}

uint32_t bt_string_hash(bt_vm *vm, bt_string *string) {
  if (!string->hashed) {
    string->hash = hash_text(vm->memory.hash_key, bt_string_span(string));
    string->hashed = true;
  }
  return string->hash;
}

static inline bt_string *allocate(bt_vm *vm, size_t length) {
  bt_string *string = bt_object_new(vm, BT_STRING, offsetof(bt_string, room) + length + 1);
  if (!string) return NULL;
  string->hashed = string->growing = false;
  string->bytes = string->room;
  string->length = (uint32_t)length;
  string->bytes[length] = '\0';
  return string;
}

static bool grow_buckets(bt_vm *vm) {
  bt_memory *memory = &vm->memory;
  size_t old = memory->interned ? memory->interned_mask + 1UL : 0, count = old ? old * 2 : FIRST_BUCKETS;
  bt_string **buckets = (bt_string **)bt_vm_resize(vm, (void *)memory->interned, old * sizeof(bt_string *),
                                                   count * sizeof(bt_string *));
  if (!buckets) return false;
  memset((void *)(buckets + old), 0, (count - old) * sizeof(bt_string *));
  for (size_t i = 0; i < old; i++) {
    bt_string *string = buckets[i];
    buckets[i] = NULL;
    while (string) {
      bt_string *next = string->next, **bucket = &buckets[string->hash & (count - 1)];
      string->next = *bucket;
      *bucket = string;
      string = next;
    }
  }
  memory->interned = buckets;
  memory->interned_mask = (uint32_t)(count - 1);
  return true;
}

/* Short texts are compared and copied here, since a call would cost more than the work. */
static inline bool same_bytes(const bt_string *string, bt_span text) {
  for (size_t at = 0; at + 8 < text.length; at += 8)
    if (read_8(string->bytes + at) != read_8(text.bytes + at)) return false;
  return read_end((bt_span){string->bytes, text.length}) == read_end(text);
}

static bt_status intern(bt_vm *vm, bt_span text, bt_string **out) {
  bt_memory *memory = &vm->memory;
  if (memory->interned_count >= memory->interned_mask && !grow_buckets(vm)) return bt_vm_out_of_memory(vm);
  uint32_t hash = hash_text(memory->hash_key, text);
  bt_string **bucket = &memory->interned[hash & memory->interned_mask];
  for (bt_string *known = *bucket; known; known = known->next) {
    if (known->hash == hash && known->length == text.length && same_bytes(known, text)) {
      *out = known;
      return BT_OK;
    }
  }
  bt_string *string = allocate(vm, text.length);
  if (!string) return bt_vm_out_of_memory(vm);
  if (text.length) memmove(string->bytes, text.bytes, text.length);
  string->hashed = true;
  string->hash = hash;
  string->next = *bucket;
  memory->interned_count++;
  *out = *bucket = string;
  return BT_OK;
}

bt_status bt_string_new_long(bt_vm *vm, size_t length, bt_string **out) {
  if (length > BT_STRING_MAX)
    return bt_fail(BT_LIMIT, "a string cannot be longer than %zu bytes", BT_STRING_MAX);
  if (!(*out = allocate(vm, length))) return bt_vm_out_of_memory(vm);
  return bt_vm_charge(vm, length / BT_BYTES_PER_STEP);
}

bt_status bt_string_new(bt_vm *vm, bt_span text, bt_string **out) {
  if (text.length <= BT_STRING_SHORT) return intern(vm, text, out);
  BT_TRY(bt_string_new_long(vm, text.length, out));
  memcpy((*out)->bytes, text.bytes, text.length);
  return BT_OK;
}

static bool has_room_after(const bt_string *string, size_t length) {
  return string->growing && string->bytes != string->room && length <= string->store->length;
}

/* Half as much again, unless memory is short. */
static size_t store_size(const bt_vm *vm, const bt_string *start, size_t length) {
  size_t size = length + length / 2;
  bool worthwhile = start->growing && start->length >= WORTH_A_STORE;
  return worthwhile && size <= BT_STRING_MAX && size <= bt_vm_memory_left(vm) / 4 ? size : length;
}

static bt_status place_in_store(bt_vm *vm, bt_string *store, size_t length, bt_string **out) {
  if (!(*out = allocate(vm, 0))) return bt_vm_out_of_memory(vm);
  (*out)->store = store;
  (*out)->bytes = store->bytes;
  (*out)->length = (uint32_t)length;
  store->bytes[length] = '\0';
  return BT_OK;
}

bt_status bt_string_extend(bt_vm *vm, bt_string *start, size_t length, bt_string **out) {
  if (has_room_after(start, length)) {
    BT_TRY(bt_vm_charge(vm, (length - start->length) / BT_BYTES_PER_STEP));
    BT_TRY(place_in_store(vm, start->store, length, out));
  } else {
    size_t size = store_size(vm, start, length);
    BT_TRY(bt_string_new_long(vm, size, out));
    memcpy((*out)->bytes, start->bytes, start->length);
    if (size > length) BT_TRY(place_in_store(vm, *out, length, out));
  }
  start->growing = false;
  (*out)->growing = true;
  return BT_OK;
}
