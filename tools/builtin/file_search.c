/* files.search. It searches what files.read would give, so the two agree on a line's number.
 *
 * The calling thread finds the files, a batch at a time, and other threads search them meanwhile. Only the
 * calling thread uses the run's services, and it puts the results in order. */
#include "base/crew.h"
#include "base/text.h"
#include "tools/builtin/family.h"
#include "tools/builtin/file_labels.h"
#include "tools/builtin/file_walk.h"
#include "tools/builtin/matching/line_matcher.h"
#include "tools/content/content.h"
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>

#define MAX_LINE 2000       /* bytes of a matching line that are given */
#define BATCH_FILES 8192    /* whose results are collected together */
#define MAX_THREADS 8       /* for one call */
#define FILES_PER_THREAD 32 /* fewer are not worth starting one */
#define HEAD_BYTES 65536    /* that are read first, to see whether a large file is worth reading */

typedef struct {
  char *real;
  bt_inode inode; /* its number is 0 unless the file was opened */
  json_t *lines, *warnings;
  json_t *shown; /* its path, which all of its lines share; NULL until there is one */
  bt_status status;
} candidate;

typedef struct {
  bt_files_call use;
  bt_line_matcher *matcher;
  bt_tool_outcome *out;
  bt_inodes searched;
  candidate *batch;
  size_t count;
  bt_crew crew;                      /* whose jobs are the batch's files */
  atomic_size_t results, bytes_kept; /* in the whole call */
} search;

/* One thread's part. */
typedef struct {
  search *search;
  candidate *file;
  char *bytes; /* reused from file to file */
  size_t capacity;
} searcher;

static void clear_batch(search *self) {
  for (candidate *file = self->batch; self->count > 0; self->count--, file++) {
    free(file->real);
    json_decref(file->lines);
    json_decref(file->shown);
    json_decref(file->warnings);
    bt_status_free(file->status);
  }
}

static void search_free(search *self) {
  if (self->count) { /* the walk failed */
    bt_crew_stop(&self->crew);
    bt_crew_finish(&self->crew);
  }
  clear_batch(self);
  free(self->batch);
  bt_inodes_free(&self->searched);
  bt_line_matcher_free(self->matcher);
  bt_files_end(&self->use);
}

static bt_content_source source_of(const searcher *self) {
  const bt_files_call *use = &self->search->use;
  return (bt_content_source){.name = bt_roots_shown(&use->files->roots, self->file->real),
                             .deadline = use->call->deadline};
}

/* Takes `why`. A file that cannot be searched does not lose the others. */
static bt_status skip(const searcher *self, bt_status why) {
  if (why.error->kind != BT_TOOL) return why;
  bt_content_source source = source_of(self);
  source.warnings = &self->file->warnings;
  bt_status warned = bt_content_warn(&source, "was not searched: %s", why.error->message);
  bt_status_free(why);
  return warned;
}

static bt_status add_line(void *context, size_t number, bt_span line) {
  const searcher *self = context;
  candidate *file = self->file;
  line.length = bt_utf8_length_within(line, MAX_LINE);
  if (!file->lines) {
    BT_TRY(bt_json_made(bt_json_string(bt_span_of(source_of(self).name)), &file->shown));
    BT_TRY(bt_json_made(json_array(), &file->lines));
  }
  self->search->results++;
  self->search->bytes_kept += json_string_length(file->shown) + line.length;
  BT_TRY(bt_files_check_results(self->search->results, self->search->bytes_kept));
  json_auto_t *match = json_object();
  if (json_object_set_nocheck(match, "path", file->shown) ||
      json_object_set_new_nocheck(match, "line", json_integer((json_int_t)number)) ||
      json_object_set_new_nocheck(match, "text", json_stringn_nocheck(line.bytes, line.length)))
    return bt_out_of_memory();
  return bt_json_append(file->lines, bt_steal(&match));
}

static bt_status search_document(searcher *self, bt_span bytes) {
  bt_content_source source = source_of(self);
  json_auto_t *text = NULL;
  bt_status status = bt_content_read(bytes, &source, &text);
  if (!bt_failed(status) && !json_is_string(text)) status = bt_fail(BT_TOOL, "it is a scan, with no text");
  if (bt_failed(status)) return skip(self, status);
  return bt_match_lines(self->search->matcher, bt_json_span(text), add_line, self);
}

static bt_status search_bytes(searcher *self, bt_span bytes) {
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  bt_format_found format = bt_format_of(bytes, self->file->real, NULL);
  if (bt_format_promises_text(format, self->file->real)) return search_document(self, bytes);
  if (format.kind != BT_FORMAT_PLAIN) return BT_OK;
  bt_status status = bt_decode_text(bytes, NULL, &decoded);
  if (bt_failed(status)) return skip(self, status);
  return decoded.encoding ? bt_match_lines(self->search->matcher, decoded.text, add_line, self) : BT_OK;
}

/* Reads on from *length, until there are `wanted` bytes or the file ends. */
static bt_status read_to(searcher *self, int file, size_t wanted, size_t *length) {
  if (wanted >= self->capacity) {
    char *larger = realloc(self->bytes, 2 * wanted + 1);
    if (!larger) return bt_out_of_memory();
    self->bytes = larger;
    self->capacity = 2 * wanted + 1;
  }
  while (*length < wanted) {
    ssize_t count = read(file, self->bytes + *length, wanted - *length);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return bt_fail_errno(BT_TOOL, "it cannot be read");
    if (count > 0) *length += (size_t)count;
  }
  self->bytes[*length] = 0;
  return BT_OK;
}

static bool may_have_text(bt_span head, const char *name) {
  bt_format_found format = bt_format_of(head, name, NULL);
  if (format.kind == BT_FORMAT_PLAIN) return bt_may_start_text(head);
  return bt_format_promises_text(format, name) || bt_format_is_container(head);
}

/* Leaves *out empty for a file that plainly has no text. */
static bt_status load_directly(searcher *self, bt_span *out) {
  candidate *file = self->file;
  BT_AUTO_FD int opened = bt_open_resolved(file->real, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (opened < 0 && errno == ENOENT) return BT_OK;
  if (opened < 0 || !bt_inode_of(opened, &file->inode)) return bt_fail_errno(BT_TOOL, "it cannot be opened");
  size_t size = file->inode.is_regular ? file->inode.size : 0, length = 0;
  BT_TRY(read_to(self, opened, size < HEAD_BYTES ? size : HEAD_BYTES, &length));
  if (size > HEAD_BYTES) {
    if (!may_have_text((bt_span){self->bytes, length}, file->real)) return BT_OK;
    if (size > BT_FILES_MAX_SIZE) return bt_fail(BT_TOOL, "it is over %zu MiB", BT_FILES_MAX_SIZE >> 20);
    BT_TRY(read_to(self, opened, size, &length));
  }
  *out = (bt_span){self->bytes, length};
  return BT_OK;
}

static bt_status search_file(searcher *self) {
  const search *whole = self->search;
  BT_AUTO_BUFFER bt_buffer passed = {0};
  bt_span bytes = {0};
  BT_TRY(bt_deadline_check(whole->use.call->deadline));
  BT_TRY(bt_files_check_results(whole->results, whole->bytes_kept));
  bt_status status =
      whole->use.direct ? load_directly(self, &bytes) : bt_files_load(&whole->use, self->file->real, &passed);
  if (bt_failed(status)) return skip(self, status);
  if (!whole->use.direct) bytes = bt_buffer_span(&passed);
  return bytes.length > 0 ? search_bytes(self, bytes) : BT_OK;
}

static void *take_files(void *context) {
  searcher self = {.search = context};
  for (size_t index; bt_crew_take(&self.search->crew, &index);) {
    self.file = &self.search->batch[index];
    self.file->status = search_file(&self);
    if (bt_failed(self.file->status)) bt_crew_stop(&self.search->crew);
  }
  free(self.bytes);
  return NULL;
}

static size_t threads_for(const search *self) {
  cpu_set_t processors;
  if (!self->use.direct || sched_getaffinity(0, sizeof processors, &processors) != 0) return 1;
  size_t count = (size_t)CPU_COUNT(&processors);
  return count < MAX_THREADS ? count : MAX_THREADS;
}

static bt_status collect(search *self) {
  for (size_t i = 0; i < self->count; i++)
    if (self->batch[i].inode.number) BT_TRY(bt_inodes_add(&self->searched, self->batch[i].inode));
  for (candidate *file = self->batch; file < self->batch + self->count; file++) {
    BT_TRY((bt_status){bt_steal(&file->status.error)});
    if (file->lines && json_array_extend(self->out->value, file->lines)) return bt_out_of_memory();
    for (bt_walk warning = {.of = file->warnings}; bt_walk_next(&warning);)
      BT_TRY(bt_content_add_warning(&self->out->warnings, bt_json_span(warning.value)));
  }
  return BT_OK;
}

static bt_status search_batch(void *context) {
  search *self = context;
  bt_crew_finish(&self->crew);
  bt_status status = collect(self);
  clear_batch(self);
  return status;
}

static bt_status add_file(void *context, const char *real, unsigned char type) {
  search *self = context;
  if (type != DT_REG) return BT_OK;
  self->batch[self->count] = (candidate){.real = strdup(real)};
  if (!self->batch[self->count].real) return bt_out_of_memory();
  bt_crew_offer(&self->crew);
  return ++self->count == BATCH_FILES ? search_batch(self) : BT_OK;
}

static bt_status make_matcher(const bt_tool_input *call, bt_line_matcher **out) {
  const char *text, *pattern;
  BT_TRY(bt_family_text(call, "text", NULL, &text));
  BT_TRY(bt_family_text(call, "pattern", NULL, &pattern));
  if (!text == !pattern) return bt_fail(BT_TOOL, "give either `text` or `pattern`");
  bt_span wanted = bt_span_of(text ? text : pattern);
  if (wanted.length == 0) return bt_fail(BT_TOOL, "`%s` is empty", text ? "text" : "pattern");
  return bt_line_matcher_new((bt_matcher_options){.wanted = wanted,
                                                  .is_pattern = pattern != NULL,
                                                  .ignore_case = bt_json_get_flag(call->args, "ignore_case"),
                                                  .deadline = call->deadline},
                             out);
}

bt_status bt_files_search(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  BT_AUTO(search_free) search self = {.out = out, .batch = malloc(BATCH_FILES * sizeof(candidate))};
  if (!self.batch) return bt_out_of_memory();
  BT_TRY(make_matcher(call, &self.matcher));
  BT_TRY(bt_files_begin(tool, call, &self.use, out));
  BT_TRY(bt_json_made(json_array(), &out->value));
  self.crew = BT_CREW(.work = take_files, .context = &self, .most_threads = threads_for(&self),
                      .jobs_per_thread = FILES_PER_THREAD);
  bt_status status = bt_files_walk(&(bt_file_walk){.use = &self.use,
                                                   .recursive = true,
                                                   .visit = add_file,
                                                   .finish = search_batch,
                                                   .context = &self,
                                                   .warnings = &out->warnings});
  return bt_labels_read_inodes(call, &self.searched, status);
}
