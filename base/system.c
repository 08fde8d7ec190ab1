#include "base/system.h"
#include <fcntl.h>
#include <poll.h>
#include <sodium/crypto_hash_sha256.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>

static int64_t milliseconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t bt_monotonic_ms(void) { return milliseconds_on(CLOCK_MONOTONIC); }
int64_t bt_wall_ms(void) { return milliseconds_on(CLOCK_REALTIME); }

bt_status bt_deadline_check(bt_deadline deadline) {
  if (deadline.cancelled && atomic_load(deadline.cancelled)) return bt_fail(BT_CANCELLED, "cancelled");
  if (deadline.at_ms && bt_monotonic_ms() >= deadline.at_ms)
    return bt_fail(BT_LIMIT, "the time limit was reached");
  return BT_OK;
}

bt_deadline bt_deadline_within(bt_deadline deadline, int64_t milliseconds) {
  int64_t at_ms = bt_monotonic_ms() + milliseconds;
  if (!deadline.at_ms || at_ms < deadline.at_ms) deadline.at_ms = at_ms;
  return deadline;
}

int bt_deadline_slice(bt_deadline deadline) {
  int64_t left = deadline.at_ms ? deadline.at_ms - bt_monotonic_ms() : BT_DEADLINE_POLL_MS;
  if (left < 0) return 0;
  return left < BT_DEADLINE_POLL_MS ? (int)left : BT_DEADLINE_POLL_MS;
}

bt_status bt_sleep(int64_t milliseconds, bt_deadline deadline) {
  bt_deadline waking = bt_deadline_within(deadline, milliseconds);
  while (bt_succeeded(bt_deadline_check(waking))) poll(NULL, 0, bt_deadline_slice(waking));
  return bt_deadline_check(deadline);
}

bt_status bt_wait_for(int fd, short events, bt_deadline deadline) {
  for (;;) {
    BT_TRY(bt_deadline_check(deadline));
    int ready = poll(&(struct pollfd){.fd = fd, .events = events}, 1, bt_deadline_slice(deadline));
    if (ready > 0) return BT_OK;
    if (ready < 0 && errno != EINTR) return bt_fail_errno(BT_RUNTIME, "cannot wait");
  }
}

bt_status bt_random_bytes(void *out, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t got = getrandom((char *)out + done, length - done, 0);
    if (got < 0 && errno != EINTR) return bt_fail_errno(BT_RUNTIME, "no random bytes");
    if (got > 0) done += (size_t)got;
  }
  return BT_OK;
}

static char hex_digit(unsigned value) { return "0123456789abcdef"[value & 15]; }

bt_status bt_random_hex(char *out, size_t size) {
  BT_TRY(bt_random_bytes(out, size - 1));
  for (size_t i = 0; i + 1 < size; i++) out[i] = hex_digit((unsigned char)out[i]);
  out[size - 1] = '\0';
  return BT_OK;
}

void bt_digest(bt_span bytes, char out[BT_DIGEST_SIZE]) {
  unsigned char hash[crypto_hash_sha256_BYTES];
  crypto_hash_sha256(hash, (const unsigned char *)bytes.bytes, bytes.length);
  for (size_t i = 0; i < 2 * sizeof hash; i++) out[i] = hex_digit(hash[i / 2] >> (i % 2 ? 0 : 4));
  out[BT_DIGEST_SIZE - 1] = '\0';
}

bt_status bt_read_all(int fd, bt_buffer *out) {
  for (;;) {
    char chunk[16384];
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got == 0) return BT_OK;
    if (got < 0 && errno != EINTR) return bt_fail_errno(BT_USAGE, "cannot read");
    if (got > 0) bt_buffer_add(out, chunk, (size_t)got);
    BT_TRY(bt_buffer_check(out));
  }
}

bt_status bt_write_all(int fd, bt_span bytes) {
  for (size_t done = 0; done < bytes.length;) {
    ssize_t wrote = write(fd, bytes.bytes + done, bytes.length - done);
    if (wrote < 0 && errno != EINTR) return bt_fail_errno(BT_USAGE, "cannot write");
    if (wrote > 0) done += (size_t)wrote;
  }
  return BT_OK;
}

bt_status bt_file_read(const char *path, bt_buffer *out) {
  BT_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return bt_fail_errno(BT_USAGE, "cannot open %s", path);
  return bt_within(bt_read_all(fd, out), "%s", path);
}

bt_status bt_file_replace(const char *path, bt_span bytes, mode_t mode) {
  BT_AUTO_FREE char *draft = NULL;
  BT_TRY(bt_format(&draft, "%s.XXXXXX", path));
  BT_AUTO_FD int fd = mkostemp(draft, O_CLOEXEC);
  if (fd < 0) return bt_fail_errno(BT_USAGE, "cannot write %s", path);
  bt_status status = bt_within(bt_write_all(fd, bytes), "%s", path);
  if (!bt_failed(status) && (fchmod(fd, mode) || fsync(fd) || rename(draft, path)))
    status = bt_fail_errno(BT_USAGE, "cannot write %s", path);
  if (bt_failed(status)) unlink(draft);
  return status;
}

bt_status bt_folder_make(const char *path) {
  if (mkdir(path, 0700) == 0 || errno == EEXIST) return BT_OK;
  const char *last_slash = strrchr(path, '/');
  if (errno == ENOENT && last_slash && last_slash != path) {
    BT_AUTO_FREE char *parent = strndup(path, (size_t)(last_slash - path));
    if (!parent) return bt_out_of_memory();
    BT_TRY(bt_folder_make(parent));
    if (mkdir(path, 0700) == 0 || errno == EEXIST) return BT_OK;
  }
  return bt_fail_errno(BT_USAGE, "cannot make the folder %s", path);
}

bt_status bt_path_resolve(const char *folder, const char *path, char **out) {
  if (path[0] == '/') return bt_format(out, "%s", path);
  if (path[0] != '~' || (path[1] != '/' && path[1] != '\0')) return bt_format(out, "%s/%s", folder, path);
  const char *home = getenv("HOME");
  if (!home || home[0] != '/') return bt_fail(BT_USAGE, "%s starts with ~, but HOME is not set", path);
  return bt_format(out, "%s%s", home, path + 1);
}

static char *find_program_in(const char *folder, const char *name) {
  BT_AUTO_FREE char *absolute = NULL;
  BT_AUTO_FREE char *path = NULL;
  if (folder[0] != '/' && folder[0] != '~') return NULL;
  if (!bt_succeeded(bt_path_resolve("/", folder, &absolute))) return NULL;
  if (!bt_succeeded(bt_format(&path, "%s/%s", absolute, name))) return NULL;
  return access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
}

char *bt_program_find(const char *folders, const char *name) {
  BT_AUTO_FREE char *copy = folders ? strdup(folders) : NULL;
  char *rest = copy, *found = NULL;
  while (rest && !found) found = find_program_in(strsep(&rest, ":"), name);
  return found;
}

const char *bt_system_authorities(void) {
  static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                        "/etc/ssl/cert.pem"};
  for (size_t i = 0; i < BT_COUNT(bundles); i++)
    if (access(bundles[i], R_OK) == 0) return bundles[i];
  return NULL;
}
