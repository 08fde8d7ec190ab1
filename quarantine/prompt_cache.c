#include "quarantine/prompt_cache.h"

#include "sandbox/tree.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define FORMAT 1                        /* part of each name's digest */
#define MAX_KEPT_BYTES ((off_t)1 << 30) /* a 3B model takes 70 MB for a thousand tokens */
#define PARTIAL_NAME_SIZE 17

static void describe_file(bt_buffer *out, const char *path) {
  struct stat facts = {0};
  (void)stat(path, &facts);
  bt_buffer_format(out, "%s %lld %lld.%ld\n", path, (long long)facts.st_size, (long long)facts.st_mtim.tv_sec,
                   facts.st_mtim.tv_nsec);
}

static bt_status key_of(const bt_llama_settings *settings, const json_t *tokens, bt_prompt_key *out) {
  BT_AUTO_FREE char *program = NULL;
  BT_AUTO_FREE char *model_file = NULL;
  BT_TRY(bt_llama_locate(settings, &program, &model_file));
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_format(&text, "%d %zu\n", FORMAT, json_array_size(settings->devices));
  describe_file(&text, program);
  describe_file(&text, model_file);
  bt_json_write(&text, tokens, 0);
  BT_TRY(bt_buffer_check(&text));
  bt_digest(bt_buffer_span(&text), out->digest);
  return BT_OK;
}

/* Removes the least recently used file if there are too many bytes. False if it removed none. */
static bool evict_one(const char *path) {
  BT_AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder)) return false;
  const char *oldest = NULL;
  time_t oldest_time = 0;
  off_t bytes = 0;
  BT_EACH_ENTRY(entry, &listing) {
    struct stat facts;
    if (fstatat(folder, entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
    bytes += facts.st_size;
    if (oldest && facts.st_mtime >= oldest_time) continue;
    oldest = entry->d_name;
    oldest_time = facts.st_mtime;
  }
  return oldest && bytes > MAX_KEPT_BYTES && unlinkat(folder, oldest, 0) == 0;
}

static bool transfer(const bt_prompt_cache *cache, const char *path, const char *name) {
  json_auto_t *reply = NULL;
  return bt_succeeded(
      bt_llama_post(cache->server, path, json_pack("{ss}", "filename", name), cache->deadline, &reply));
}

static bool restore(const bt_prompt_cache *cache, int folder, const char *name) {
  if (utimensat(folder, name, NULL, AT_SYMLINK_NOFOLLOW) != 0) return false;
  if (transfer(cache, "/slots/0?action=restore", name)) return true;
  unlinkat(folder, name, 0);
  return false;
}

/* The file gets its name once it is whole, since other processes share the folder. */
static void save(const bt_prompt_cache *cache, int folder, const char *name) {
  char partial[PARTIAL_NAME_SIZE];
  if (!bt_succeeded(bt_random_hex(partial, sizeof partial))) return;
  if (!transfer(cache, "/slots/0?action=save", partial) || renameat(folder, partial, folder, name) != 0)
    unlinkat(folder, partial, 0);
  while (evict_one(cache->folder)) continue;
}

bt_status bt_prompt_cache_load(const bt_prompt_cache *cache, const json_t *tokens, size_t length,
                               bt_prompt_key *held, size_t *read_now) {
  json_auto_t *start = json_array(), *reply = NULL;
  for (size_t i = 0; i < length; i++) BT_TRY(bt_json_append(start, bt_json_share(json_array_get(tokens, i))));
  bt_prompt_key key;
  BT_TRY(key_of(cache->settings, start, &key));
  if (strcmp(key.digest, held->digest) == 0) return BT_OK;
  *held = (bt_prompt_key){0};
  BT_AUTO_FD int folder = open(cache->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (!restore(cache, folder, key.digest)) {
    BT_TRY(bt_llama_post(cache->server, "/completion",
                         json_pack("{sO si sb}", "prompt", start, "n_predict", 0, "cache_prompt", true),
                         cache->deadline, &reply));
    *read_now = length;
    save(cache, folder, key.digest);
  }
  *held = key;
  return BT_OK;
}
