/* Reading the request, and what all three processes use to report a failure. */
#include "sandbox/program/launcher.h"
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static int report_socket = BT_FD_CONTROL;

int64_t clock_ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void report_to(int socket) { report_socket = socket; }

void give_up(const char *format, ...) {
  int cause = errno;
  bt_message message = {.kind = BT_MESSAGE_FAILED};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message.text, sizeof message.text - 256, format, arguments);
  va_end(arguments);
  if (cause) snprintf(message.text + strlen(message.text), 255, ": %s", strerror(cause));
  message.length = strlen(message.text);
  bt_message_send(report_socket, &message, -1);
  _exit(1);
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) give_up("cannot allocate memory");
  return memory;
}

bool write_text(int folder, const char *name, const char *text) {
  BT_AUTO_FD int file = openat(folder, name, O_WRONLY | O_CLOEXEC);
  return file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text);
}

bool read_unshared(int folder, const char *name, char *out, size_t size) {
  struct stat facts;
  return fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 && facts.st_nlink == 1 &&
         bt_read_small(folder, name, out, size);
}

void close_between(unsigned first, unsigned last) {
  if (first > last || syscall(SYS_close_range, first, last, 0) == 0) return;
  BT_AUTO_FD int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder)) give_up("cannot close inherited descriptors");
  BT_EACH_ENTRY(entry, &listing) {
    unsigned long number = strtoul(entry->d_name, NULL, 10);
    if (number >= first && number <= last && (int)number != folder) close((int)number);
  }
}

static const char *read_entry(const char *at, bt_entry *out) {
  out->tag = (bt_entry_tag)*at++;
  out->text = at;
  out->detail = at + strlen(at) + 1;
  return out->detail + strlen(out->detail) + 1;
}

static void read_protection(request *asked) {
  asked->protection = (bt_protection){asked->launch.allow_git_config, "/",
                                      (const char *const *)request_list(asked, BT_ENTRY_OPENED)};
  size_t count = 0;
  for (size_t i = asked->mount_count; i < asked->count; i++)
    count += asked->entries[i].tag == BT_ENTRY_PATTERN;
  asked->patterns = allocate(count, sizeof *asked->patterns);
  for (size_t i = asked->mount_count; i < asked->count; i++) {
    const bt_entry *entry = &asked->entries[i];
    if (entry->tag == BT_ENTRY_START && *entry->detail) asked->protection.project = entry->detail;
    if (entry->tag != BT_ENTRY_PATTERN) continue;
    pattern *next = &asked->patterns[asked->pattern_count++];
    next->base = entry->text;
    if (!bt_succeeded(bt_glob_new(entry->detail, &next->glob))) give_up("cannot read a glob in denyWrite");
  }
}

void request_read(request *out) {
  struct stat facts;
  if (fstat(BT_FD_REQUEST, &facts) != 0) give_up("cannot read the request");
  const char *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, BT_FD_REQUEST, 0);
  if (bytes == MAP_FAILED) give_up("cannot read the request");
  close(BT_FD_REQUEST);
  *out = (request){0};
  memcpy(&out->launch, bytes, sizeof out->launch);

  const char *start = bytes + sizeof out->launch, *end = bytes + facts.st_size;
  bt_entry entry;
  for (const char *at = start; at < end; out->count++) {
    at = read_entry(at, &entry);
    out->mount_count += bt_entry_is_mount(entry.tag);
  }
  out->entries = allocate(out->count, sizeof *out->entries);
  out->roots = allocate(out->mount_count, sizeof *out->roots);
  memset(out->roots, -1, out->mount_count * sizeof *out->roots);
  size_t mounts = 0, others = out->mount_count;
  for (const char *at = start; at < end;) {
    at = read_entry(at, &entry);
    if (bt_entry_is_mount(entry.tag))
      out->entries[mounts++] = entry;
    else
      out->entries[others++] = entry;
  }
  read_protection(out);
}

const char *request_text(const request *asked, bt_entry_tag tag) {
  for (size_t i = 0; i < asked->count; i++)
    if (asked->entries[i].tag == tag) return asked->entries[i].text;
  return NULL;
}

char **request_list(const request *asked, bt_entry_tag tag) {
  char **list = allocate(asked->count, sizeof *list), **next = list;
  for (size_t i = 0; i < asked->count; i++)
    if (asked->entries[i].tag == tag) *next++ = (char *)asked->entries[i].text;
  return list;
}

const bt_entry *request_entry_at(const request *asked, bt_entry_tag tag, const char *path) {
  for (const bt_entry *entry = asked->entries + asked->mount_count; entry < asked->entries + asked->count;
       entry++)
    if (entry->tag == tag && strcmp(entry->text, path) == 0) return entry;
  return NULL;
}

const bt_entry *request_pin_at(const request *asked, const char *path) {
  return request_entry_at(asked, BT_ENTRY_PIN, path);
}

const bt_entry *request_mount_at(const request *asked, const char *path) {
  return bt_mount_at(asked->entries, asked->mount_count, path);
}

const bt_entry *request_mount_of(const request *asked, const char *path) {
  return bt_mount_of(asked->entries, asked->mount_count, path);
}

bool request_pattern_matches(const request *asked, const char *path) {
  for (size_t i = 0; i < asked->pattern_count; i++) {
    const char *rest = bt_path_beneath(asked->patterns[i].base, path);
    if (rest && bt_glob_matches(&asked->patterns[i].glob, rest)) return true;
  }
  return false;
}

bool is_swept(const bt_entry *mount) {
  return mount && (mount->tag == BT_MOUNT_WRITABLE || mount->tag == BT_MOUNT_CACHE);
}
