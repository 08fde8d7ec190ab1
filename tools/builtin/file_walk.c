#include "tools/builtin/file_walk.h"

#include "tools/builtin/family.h"
#include "tools/builtin/file_filter.h"
#include "tools/builtin/file_labels.h"
#include "tools/content/content.h"
#include <sys/stat.h>

#define MAX_DEPTH 100 /* folders within folders */

/* The walk from one starting folder. */
typedef struct {
  const bt_file_walk *walk;
  bt_name_filter names, paths; /* from `name`, and from a glob in `path` */
  bool recursive, honours_ignore_files;
  size_t start_length;
  bt_buffer path; /* of the entry at hand */
} walker;

static void walker_free(walker *self) {
  bt_name_filter_free(&self->names);
  bt_name_filter_free(&self->paths);
  bt_buffer_free(&self->path);
}

bt_status bt_files_check_results(size_t count, size_t bytes) {
  if (count <= BT_FILES_MAX_RESULTS && bytes <= BT_TOOL_MAX_OUTPUT) return BT_OK;
  return bt_with_code(bt_fail(BT_TOOL,
                              "there are over %d results, or %zu MiB of them: narrow `path` or `name`",
                              BT_FILES_MAX_RESULTS, BT_TOOL_MAX_OUTPUT >> 20),
                      "too_large");
}

static const char *shown(const walker *self) {
  return bt_roots_shown(&self->walk->use->files->roots, self->path.bytes);
}

/* Reads the .gitignore of the folder at hand. One that cannot be used leaves nothing out. */
static bt_status read_ignore_file(walker *self, bt_ignore_rules *rules) {
  const bt_files_call *use = self->walk->use;
  BT_AUTO_BUFFER bt_buffer text = {0};
  char path[PATH_MAX];
  struct stat about;
  rules->folder_length = self->path.length;
  if (!bt_path_join(path, self->path.bytes, ".gitignore") || !bt_file_rules_may_read(use->rules, path))
    return BT_OK;
  bt_status status = BT_OK;
  if (lstat(path, &about) == 0 && S_ISREG(about.st_mode)) status = bt_files_load(use, path, &text);
  if (bt_failed(status) && status.error->kind != BT_TOOL) return status;
  if (!bt_failed(status)) status = bt_ignore_parse(&text, &rules->globs);
  if (bt_failed(status)) {
    bt_content_source source = {.name = bt_roots_shown(&use->files->roots, path),
                                .warnings = self->walk->warnings};
    bt_status warned = bt_content_warn(&source, "was not used in full: %s", status.error->message);
    bt_status_free(status);
    BT_TRY(warned);
  }
  /* The labels of all that lies under the start are read at the end. */
  return self->path.length < self->start_length ? bt_labels_read_path(use->call, path) : BT_OK;
}

static bool is_wanted(const walker *self) {
  const char *relative = self->path.bytes + self->start_length;
  relative += *relative == '/';
  return bt_name_filter_passes(&self->paths, relative) &&
         (bt_name_filter_passes(&self->names, relative) || bt_name_filter_passes(&self->names, shown(self)));
}

static bt_status walk_folder(walker *self, int folder, const bt_ignore_rules *outer, int depth);

static bt_status walk_entry(walker *self, int folder, const struct dirent64 *entry,
                            const bt_ignore_rules *rules, int depth) {
  const bt_file_walk *walk = self->walk;
  bool is_folder = entry->d_type == DT_DIR;
  BT_TRY(bt_buffer_check(&self->path));
  if (!bt_file_rules_may_read(walk->use->rules, self->path.bytes) ||
      bt_is_ignored(rules, self->path.bytes, is_folder))
    return BT_OK;
  if (is_wanted(self)) BT_TRY(walk->visit(walk->context, self->path.bytes, entry->d_type));
  if (!self->recursive || !is_folder || strcmp(entry->d_name, ".git") == 0) return BT_OK;
  BT_AUTO_FD int inner = openat(folder, entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (inner >= 0) return walk_folder(self, inner, rules, depth + 1);
  if (errno == ENOENT) return BT_OK;
  if (errno != EACCES) return bt_files_fail(shown(self));
  return bt_content_warn(&(bt_content_source){.name = shown(self), .warnings = walk->warnings},
                         "was left out, since it may not be read");
}

static int by_name(const void *one, const void *other) {
  return strcmp((*(const struct dirent64 *const *)one)->d_name,
                (*(const struct dirent64 *const *)other)->d_name);
}

static bt_status walk_folder(walker *self, int folder, const bt_ignore_rules *outer, int depth) {
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  BT_AUTO(bt_ignore_rules_free) bt_ignore_rules rules = {.outer = outer};
  size_t count = 0;
  bool has_ignore_file = false;
  BT_TRY(bt_deadline_check(self->walk->use->call->deadline));
  if (depth > MAX_DEPTH) return bt_fail(BT_TOOL, "folders are nested more than %d deep", MAX_DEPTH);
  if (!bt_listing_read(&listing, folder)) return bt_files_fail(shown(self));
  BT_EACH_ENTRY(entry, &listing) count++;
  BT_AUTO_FREE const struct dirent64 **entries = calloc(count + 1, sizeof(void *));
  if (!entries) return bt_out_of_memory();
  count = 0;
  BT_EACH_ENTRY(entry, &listing) {
    entries[count++] = entry;
    has_ignore_file |= strcmp(entry->d_name, ".gitignore") == 0;
  }
  qsort(entries, count, sizeof(void *), by_name);
  if (has_ignore_file && self->honours_ignore_files) BT_TRY(read_ignore_file(self, &rules));
  for (size_t i = 0; i < count; i++) {
    size_t before = bt_path_push(&self->path, entries[i]->d_name);
    BT_TRY(walk_entry(self, folder, entries[i], &rules, depth));
    bt_buffer_truncate(&self->path, before);
  }
  return BT_OK;
}

/* Goes down from the folder at hand to `start`, gathering the ignore files on the way. */
static bt_status descend_to(walker *self, const char *start, const bt_ignore_rules *outer) {
  if (self->path.length == self->start_length) {
    BT_AUTO_FD int folder = bt_open_resolved(start, O_RDONLY | O_DIRECTORY);
    return folder < 0 ? bt_files_fail(shown(self)) : walk_folder(self, folder, outer, 0);
  }
  BT_AUTO(bt_ignore_rules_free) bt_ignore_rules rules = {.outer = outer};
  BT_TRY(read_ignore_file(self, &rules));
  const char *rest = start + self->path.length;
  bt_buffer_add(&self->path, rest, 1 + strcspn(rest + 1, "/"));
  BT_TRY(bt_buffer_check(&self->path));
  return descend_to(self, start, &rules);
}

/* The outermost root that holds `real`. */
static const char *root_of(const bt_roots *roots, const char *real) {
  const char *found = real;
  for (bt_walk root = {.of = roots->real}; bt_walk_next(&root);)
    if (bt_path_is_within(found, json_string_value(root.value))) found = json_string_value(root.value);
  return found;
}

static bt_status walk_resolved(walker *self, const char *real) {
  const bt_file_walk *walk = self->walk;
  struct stat about;
  if (lstat(real, &about) == 0 && !S_ISDIR(about.st_mode))
    return walk->visit(walk->context, real, IFTODT(about.st_mode));
  self->start_length = strlen(real);
  bt_buffer_truncate(&self->path, 0);
  bt_buffer_text(&self->path, self->honours_ignore_files ? root_of(&walk->use->files->roots, real) : real);
  BT_TRY(bt_buffer_check(&self->path));
  return descend_to(self, real, NULL);
}

static bt_status walk_from(walker *self, const char *path) {
  const bt_file_walk *walk = self->walk;
  BT_AUTO_FREE char *real = NULL;
  BT_TRY(bt_files_locate(walk->use, path, &real));
  bt_status status = walk_resolved(self, real);
  if (!bt_failed(status) && walk->finish) status = walk->finish(walk->context);
  bt_status labelled = bt_labels_read_tree(walk->use->call, real);
  if (!bt_failed(labelled)) return status;
  bt_status_free(status);
  return labelled;
}

/* Where the glob in `path` starts, or NULL if it has none. A name such as app/[id] is taken as it is. */
static const char *glob_in(const bt_roots *roots, const char *path) {
  BT_AUTO_FREE char *real = NULL;
  const char *glob = strpbrk(path, "*?[{");
  if (!glob || (bt_succeeded(bt_roots_resolve(roots, path, &real)) && access(real, F_OK) == 0)) return NULL;
  while (glob > path && glob[-1] != '/') glob--;
  return glob;
}

bt_status bt_files_walk(const bt_file_walk *walk) {
  const bt_tool_input *call = walk->use->call;
  const bt_roots *roots = &walk->use->files->roots;
  BT_AUTO(walker_free) walker self = {.walk = walk};
  BT_AUTO_FREE char *folder = NULL;
  const char *path, *name;
  BT_TRY(bt_family_text(call, "path", NULL, &path));
  BT_TRY(bt_family_text(call, "name", NULL, &name));
  const char *glob = path ? glob_in(roots, path) : NULL;
  if (name) BT_TRY(bt_name_filter_new(name, strchr(name, '/') != NULL, &self.names));
  if (glob) {
    BT_TRY(bt_name_filter_new(glob, true, &self.paths));
    BT_TRY(bt_format(&folder, "%.*s", (int)(glob - path), path));
    path = *folder ? folder : NULL;
  }
  self.recursive = walk->recursive || self.names.by_path || self.paths.by_path;
  self.honours_ignore_files = self.recursive && !bt_json_get_flag(call->args, "ignored");
  if (path) return walk_from(&self, path);
  for (bt_walk root = {.of = roots->real}; bt_walk_next(&root);)
    BT_TRY(walk_from(&self, json_string_value(root.value)));
  return BT_OK;
}
