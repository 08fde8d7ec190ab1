/* An overlay's changes, for a person to read. */
#include "base/text.h"
#include "sandbox/overlay/changes.h"
#include "sandbox/overlay/lines.h"
#include "sandbox/tree.h"

/* Past these, a change is still listed, with its size, and the diff says that its lines are left out. */
#define MAX_SHOWN_FILE ((off_t)1 << 20)
#define MAX_SHOWN_TOTAL ((size_t)16 << 20)

static const char *verb_of(const bt_overlay_change *change) {
  if (!change->before.mode) return "added";
  return change->after.mode ? "changed" : "removed";
}

static void write_node(bt_buffer *out, const bt_node *node) {
  if (S_ISREG(node->mode))
    bt_buffer_format(out, "file %03o, %lld bytes", node->mode & ACCESSPERMS, (long long)node->size);
  else if (S_ISDIR(node->mode))
    bt_buffer_format(out, "folder %03o", node->mode & ACCESSPERMS);
  else
    bt_buffer_text(out, S_ISLNK(node->mode) ? "symbolic link" : "special file");
}

/* A link reads as its target. */
static bt_status read_text(const char *path, const bt_node *node, bt_buffer *out) {
  if (S_ISLNK(node->mode)) {
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    if (length < 0) return bt_fail_errno(BT_TOOL, "cannot read the link %s", path);
    bt_buffer_add(out, target, (size_t)length);
    bt_buffer_char(out, '\n');
  }
  if (!S_ISREG(node->mode)) return bt_buffer_check(out);
  BT_AUTO_FD int file = bt_open_exact(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
  return file < 0 ? bt_fail_errno(BT_TOOL, "cannot read %s", path) : bt_read_all(file, out);
}

/* A name is escaped, so that one with a line feed in it cannot pass for lines of the diff. */
static void write_name(bt_buffer *out, const char *before, const char *path, const char *after) {
  bt_buffer_text(out, before);
  bt_escape(out, bt_span_of(path), false);
  bt_buffer_text(out, after);
}

/* The control bytes that text never holds. A NUL alone would let a script pass for a binary file. */
static bool is_binary(const bt_buffer *bytes) {
  size_t odd = 0;
  for (size_t i = 0; i < bytes->length; i++) odd += (unsigned char)bytes->bytes[i] < '\a';
  return odd > bytes->length / 100 && (odd > 8 || !bt_utf8_valid(bt_buffer_span(bytes)));
}

static bt_status write_lines(bt_buffer *out, const bt_overlay_change *change) {
  if (change->before.size > MAX_SHOWN_FILE || change->after.size > MAX_SHOWN_FILE ||
      out->length > MAX_SHOWN_TOTAL) {
    bt_buffer_text(out, "Too large to show\n");
    return BT_OK;
  }
  BT_AUTO_BUFFER bt_buffer before = {.ceiling = 2 * MAX_SHOWN_FILE}, after = {.ceiling = 2 * MAX_SHOWN_FILE};
  BT_TRY(read_text(change->path, &change->before, &before));
  BT_TRY(read_text(change->layer_path, &change->after, &after));
  if (is_binary(&before) || is_binary(&after)) {
    bt_buffer_text(out, "Binary, so not shown\n");
    return BT_OK;
  }
  if (before.length + after.length == 0) return BT_OK;
  write_name(out, "--- ", change->before.mode ? change->path : "/dev/null", "\n");
  write_name(out, "+++ ", change->after.mode ? change->path : "/dev/null", "\n");
  return bt_lines_diff(out, bt_buffer_span(&before), bt_buffer_span(&after));
}

static bt_status write_change(bt_buffer *out, const bt_overlay_change *change) {
  bt_buffer_text(out, verb_of(change));
  write_name(out, " ", change->path, " (");
  if (change->before.mode) write_node(out, &change->before);
  if (change->before.mode && change->after.mode) bt_buffer_text(out, " -> ");
  if (change->after.mode) write_node(out, &change->after);
  bt_buffer_text(out, ")\n");
  bool differs = memcmp(change->before.hash, change->after.hash, sizeof change->after.hash) != 0;
  return differs ? write_lines(out, change) : BT_OK;
}

bt_status bt_overlay_diff(const bt_overlay *overlay, json_t **out) {
  BT_AUTO_FD int lock = -1;
  BT_AUTO(bt_changes_free) bt_changes changes = {0};
  BT_AUTO_BUFFER bt_buffer text = {0};
  json_auto_t *list = json_array();
  BT_TRY(bt_overlay_lock(overlay, &lock));
  BT_TRY(bt_changes_find(overlay, &changes));
  for (size_t i = 0; i < changes.count; i++) {
    const bt_overlay_change *change = &changes.items[i];
    BT_TRY(write_change(&text, change));
    BT_TRY(bt_json_append(list, json_pack("{s:o, s:s}", "path", bt_json_string(bt_span_of(change->path)),
                                          "change", verb_of(change))));
  }
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(json_pack("{s:O, s:o, s:s}", "changes", list, "diff",
                                bt_json_string(bt_buffer_span(&text)), "digest", changes.digest),
                      out);
}
