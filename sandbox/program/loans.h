/* Protected paths that the supervisor has lent to git, so that a checkout can change them.
 *
 * Invariant: a path is lent only after a copy of each of its files is in the supervisor's memory. The sweep
 * puts back whatever git did not replace with a commit's own content. */
#ifndef BT_SANDBOX_PROGRAM_LOANS_H
#define BT_SANDBOX_PROGRAM_LOANS_H

#include "sandbox/program/launcher.h"

typedef struct lent_file {
  struct lent_file *next;
  char *path;
  mode_t mode;
  bt_buffer content; /* or a link's text */
} lent_file;

typedef struct loan {
  struct loan *next;
  char *path;
  lent_file *files;
  bool went_with_holder; /* so nothing is put back (removal.h) */
} loan;

/* The witness is told one of these. */
typedef enum { LOAN_REFUSED, LOAN_GRANTED, LOAN_UNMOUNTED } loan_answer;

/* Keeps a way into init's namespaces. Call it before init makes itself undumpable. */
void loans_prepare(pid_t init);
bool unmount_inside(const char *path);
/* Answers one request of the witness. Closes *socket once that has gone. */
void loans_serve(request *asked, int *socket);
const loan *loans_all(void);
const loan *loan_at(const char *path);          /* or NULL */
void loans_release_beneath(const char *holder); /* once that has been removed */
/* Appends a regular file's bytes, or a link's text. */
bool read_content(int folder, const char *name, mode_t mode, bt_buffer *out);
/* Whether `name` in `folder` is just as it was when `path` was lent. */
bool loan_is_unchanged(const loan *lent, int folder, const char *name, const char *path);
/* Writes the file again where nothing is now. */
bool loan_put_back(request *asked, const lent_file *file);
/* Once the mounts have gone: removes the folders that git emptied, and that they held in place. */
void loans_tidy(request *asked);
#endif
