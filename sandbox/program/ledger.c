#include "sandbox/program/ledger.h"
#include "sandbox/program/sweep.h"
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool find(const request *asked, const char *name, char out[PATH_MAX]) {
  const char *state = safe_state(asked);
  return state && snprintf(out, PATH_MAX, "%s/commits/%s", state, name) < PATH_MAX;
}

static void unmap(bt_span *mapped) {
  if (mapped->length) munmap((void *)mapped->bytes, mapped->length);
}

static bool has_our_format(bt_span text) {
  return text.length >= sizeof LEDGER_FORMAT && memcmp(text.bytes, LEDGER_FORMAT, sizeof LEDGER_FORMAT) == 0;
}

/* Leaves *out empty if there is no ledger. False if there is one that cannot be read. */
static bool map_versions(const request *asked, bt_span *out) {
  char path[PATH_MAX];
  if (!find(asked, "versions", path)) return true;
  BT_AUTO_FD int file = open(path, O_RDONLY | O_CLOEXEC);
  struct stat facts;
  if (file < 0) return errno == ENOENT || errno == ENOTDIR;
  if (fstat(file, &facts) != 0) return false;
  if (facts.st_size == 0) return true;
  const char *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) return false;
  *out = (bt_span){bytes, (size_t)facts.st_size};
  return has_our_format(*out);
}

bool ledger_distrusts(const request *asked, const char *version) {
  BT_AUTO(unmap) bt_span ledger = {0};
  if (!map_versions(asked, &ledger)) return true;
  if (ledger.length == 0) return false;
  bool distrusted = false;
  const char *end = ledger.bytes + ledger.length;
  for (const char *at = ledger.bytes + sizeof LEDGER_FORMAT;
       (at = memmem(at, (size_t)(end - at), version, strlen(version) + 1)); at++) {
    bool is_whole_record = at[-2] == '\0'; /* and not the end of another's path */
    if (is_whole_record) distrusted = at[-1] == '+';
  }
  return distrusted;
}

bool ledger_may_list(const request *asked, const char *file_name) {
  BT_AUTO(unmap) bt_span ledger = {0};
  return map_versions(asked, &ledger) && ledger.length &&
         memmem(ledger.bytes, ledger.length, file_name, strlen(file_name) + 1);
}

static bool write_whole(int file, const bt_buffer *text) {
  return !text->state && write(file, bt_buffer_string(text), text->length) == (ssize_t)text->length;
}

static bool append(const request *asked, char sign, bt_span versions) {
  char path[PATH_MAX];
  if (!find(asked, "versions", path)) return false;
  make_parents(path);
  BT_AUTO_FD int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return false;
  flock(file, LOCK_EX); /* where there are no locks, the format may only be written twice */
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (lseek(file, 0, SEEK_END) == 0) bt_buffer_text(&text, LEDGER_FORMAT);
  bt_buffer_char(&text, '\0'); /* which also ends a record that was cut short */
  for (size_t at = 0; at < versions.length; at += strlen(versions.bytes + at) + 1)
    bt_buffer_format(&text, "%c%s%c", sign, versions.bytes + at, '\0');
  return write_whole(file, &text);
}

bool ledger_distrust(const request *asked, bt_span versions) {
  return versions.length == 0 || append(asked, '+', versions);
}

void ledger_forgive(const request *asked, const char *version) {
  append(asked, '-', (bt_span){version, strlen(version) + 1});
}

bool ledger_defer(const request *asked, commit_set *left, commit_set *before, bt_buffer *notes) {
  char path[PATH_MAX];
  if (!find(asked, "unexamined/XXXXXX", path)) return false;
  make_parents(path);
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_add(&text, LEDGER_FORMAT, sizeof LEDGER_FORMAT);
  commit_set_write(left, &text);
  bt_buffer_char(&text, '\0');
  commit_set_write(before, &text);
  bt_buffer_char(&text, '\0');
  BT_AUTO_FD int file = mkostemp(path, O_CLOEXEC);
  if (file < 0) return false;
  bt_buffer_add(notes, path, strlen(path) + 1);
  return write_whole(file, &text);
}

/* If the note names any of `known`, adds its two lists to `left` and `before`. */
static bool recall_note(const char *path, commit_set *known, commit_set *left, commit_set *before) {
  BT_AUTO_FD int file = open(path, O_RDONLY | O_CLOEXEC);
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (!bt_read_into(file, &text) || !has_our_format(bt_buffer_span(&text))) return false;
  const char *first = text.bytes + sizeof LEDGER_FORMAT, *second = first + strlen(first) + 1;
  BT_AUTO(commit_set_free) commit_set named = {0};
  commit_set_read(&named, first);
  bool applies = false;
  for (size_t i = 0; i < named.count; i++) applies |= commit_set_has(known, bt_span_of(named.ids[i].digits));
  if (!applies) return false;
  commit_set_add_all(left, &named);
  if (second < text.bytes + text.length) commit_set_read(before, second);
  return true;
}

void ledger_recall(const request *asked, commit_set *known, bt_buffer *notes) {
  char folder_path[PATH_MAX], path[PATH_MAX];
  if (!find(asked, "unexamined", folder_path)) return;
  BT_AUTO_FD int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder)) return;
  BT_AUTO(commit_set_free) commit_set left = {0}, all = {0};
  BT_EACH_ENTRY(entry, &listing) {
    if (bt_path_join(path, folder_path, entry->d_name) && recall_note(path, known, &left, &all))
      bt_buffer_add(notes, path, strlen(path) + 1);
  }
  if (left.count == 0) return;
  commit_set_add_all(&all, known);
  commit_set_free(known);
  for (size_t i = 0; i < all.count; i++) {
    bt_span commit = bt_span_of(all.ids[i].digits);
    if (!commit_set_has(&left, commit)) commit_set_add(known, commit);
  }
}

void ledger_drop_notes(const bt_buffer *notes) {
  for (size_t at = 0; at < notes->length; at += strlen(notes->bytes + at) + 1) unlink(notes->bytes + at);
}
