#include "tools/content/parsers.h"

#include "base/embed.h"
#include "tools/content/content.h"
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

BT_EMBED(html_program, BT_BUILD_DIR "/parsers/html")
BT_EMBED(mail_program, BT_BUILD_DIR "/parsers/mail")
BT_EMBED(office_program, BT_BUILD_DIR "/parsers/office")
BT_EMBED(old_excel_program, BT_BUILD_DIR "/parsers/old_excel")

#define CANNOT_START 127 /* the exit status of a program whose library is missing */
#define QUOTED_BYTES 300 /* of a parser's last words */
#define MAX_WORDS 16
#define MAX_FILES 16
#define DOCUMENT_PATH "/proc/self/fd/3"
#define SYSTEM_FILES "/{lib,lib64,usr/lib,usr/lib64,etc/ld.so.cache,usr/share/poppler,usr/share/antiword}"

typedef struct {
  const char *reads;
  const char *packages;      /* Debian's and Ubuntu's names for what it needs */
  bt_span (*embedded)(void); /* NULL for a program on the PATH */
  const char *argv[MAX_WORDS];
  bool needs_path; /* it opens DOCUMENT_PATH, where the others read their standard input */
} parser_facts;

static const parser_facts parsers[] = {
    [BT_PARSER_HTML] = {"HTML", "libgumbo1", html_program, {"bactrian-html"}, false},
    [BT_PARSER_MAIL] = {"mail", "libgmime-3.0-0", mail_program, {"bactrian-mail"}, false},
    [BT_PARSER_OFFICE] = {"Word and Excel", "libzip4 libxml2", office_program, {"bactrian-office"}, false},
    [BT_PARSER_OLD_EXCEL] = {".xls", "libfreexl1", old_excel_program, {"bactrian-xls", DOCUMENT_PATH}, true},
    [BT_PARSER_OLD_WORD] =
        {".doc", "antiword", NULL, {"antiword", "-m", "UTF-8.txt", "-w", "0", DOCUMENT_PATH}, true},
    [BT_PARSER_PDF] =
        {"PDF", "poppler-utils", NULL, {"pdftotext", "-layout", "-enc", "UTF-8", "-", "-"}, false},
    [BT_PARSER_PDF_BOXES] =
        {"PDF", "poppler-utils", NULL, {"pdftotext", "-raw", "-bbox", "-enc", "UTF-8", "-", "-"}, false},
    [BT_PARSER_PDF_DRAWING] = {"PDF",
                               "poppler-utils",
                               NULL,
                               {"pdftops", "-level3", "-rasterize", "never", "-nocrop", "-noshrink",
                                "-nocenter", "-passfonts", "-noembt1", "-noembtt", "-noembcidps",
                                "-noembcidtt", "-", "-"},
                               false},
    [BT_PARSER_PDF_FACTS] = {"PDF", "poppler-utils", NULL, {"pdfinfo", "-"}, false},
};

/* clang-format off */
static const char *const allowed_calls[] = {
    /* Loading libraries and their tables. */
    "open", "openat", "close", "read", "pread64", "lseek", "fstat", "stat", "lstat", "newfstatat", "statx",
    "access", "faccessat", "readlink", "readlinkat", "getcwd", "getdents64", "fcntl", "writev",
    /* Memory, and the C library's start and abort(). */
    "brk", "mmap", "mremap", "munmap", "mprotect", "madvise", "futex", "arch_prctl", "set_tid_address",
    "set_robust_list", "rseq", "rt_sigaction", "rt_sigprocmask", "tgkill",
    /* Time, and facts about itself. */
    "clock_gettime", "gettimeofday", "time", "getrandom", "getpid", "gettid", "getuid", "geteuid", "getgid",
    "getegid", "prlimit64",
    NULL};
/* The libraries try these, and manage without them. */
static const char *const failing_calls[] = {
    "ioctl", "prctl", "statfs", "fstatfs", "faccessat2", "fadvise64", "uname", "sysinfo", "sched_getaffinity",
    "getrusage", "socket", "mkdir", "mkdirat", "chmod", "fchmodat", "unlink", "unlinkat", "pipe2", "eventfd2",
    "getresuid", "getresgid", "getppid", "umask",
    NULL};
/* clang-format on */

static bt_status missing(const parser_facts *parser, const char *what) {
  return bt_fail(BT_TOOL, "the %s parser needs %s, which is missing. On Debian or Ubuntu: apt install %s",
                 parser->reads, what, parser->packages);
}

static bt_status explain(const parser_facts *parser, const bt_capture *ran) {
  bt_span words = bt_buffer_span(&ran->errors);
  while (words.length > 0 && words.bytes[words.length - 1] == '\n') words.length--;
  const char *feed = memrchr(words.bytes, '\n', words.length), *last = feed ? feed + 1 : words.bytes;
  int length = (int)strcspn(last, "\n");
  if (length > QUOTED_BYTES) length = QUOTED_BYTES;
  if (ran->exit.code == CANNOT_START) return bt_within(missing(parser, "a library"), "%.*s", length, last);
  if (ran->exit.ending == BT_END_OUTPUT)
    return bt_fail(BT_TOOL, "its text is over %zu MiB", BT_CONTENT_MAX_TEXT >> 20);
  if (ran->exit.signal == SIGSYS)
    return bt_fail(BT_TOOL, "the %s parser made a system call that its jail forbids", parser->reads);
  if (ran->exit.ending != BT_END_EXITED)
    return bt_fail(BT_TOOL, "the %s parser crashed on it, or needed over %d MiB", parser->reads,
                   (int)(BT_PARSER_MEMORY >> 20));
  if (parser->embedded) return bt_fail(BT_TOOL, "%.*s", length, last);
  return bt_fail(BT_TOOL, "%s could not read it: %.*s", parser->argv[0], length, last);
}

static bt_status run_jailed(const parser_facts *parser, bt_jail jail, bt_command command, bt_span document,
                            bt_deadline deadline, bt_capture *out) {
  BT_AUTO_FD int file = -1;
  if (parser->needs_path) {
    file = memfd_create("document", MFD_CLOEXEC);
    if (file < 0) return bt_fail_errno(BT_TOOL, "cannot hand it to the parser");
    BT_TRY(bt_as_kind(bt_write_all(file, document), BT_TOOL));
    command.descriptors = &file;
    command.descriptor_count = 1;
    jail.proc = true;
    document.length = 0;
  }
  bt_deadline limit = bt_deadline_within(deadline, BT_PARSER_SECONDS * (int64_t)1000);
  bt_status status = bt_jail_run(&jail, &command, document, BT_CONTENT_MAX_TEXT, limit, out);
  if (!bt_failed(status)) return out->exit.code == 0 ? BT_OK : explain(parser, out);
  if (bt_succeeded(bt_deadline_check(limit)))
    return bt_as_kind(bt_within(status, "the %s parser's jail could not start", parser->reads), BT_TOOL);
  bt_status_free(status);
  BT_TRY(bt_deadline_check(deadline));
  return bt_fail(BT_TOOL, "the %s parser took over %d seconds", parser->reads, BT_PARSER_SECONDS);
}

bt_status bt_parser_run(bt_document_parser which, bt_span document, const char *part, bt_deadline deadline,
                        bt_capture *out) {
  const parser_facts *parser = &parsers[which];
  const char *argv[MAX_WORDS + 1] = {0}, *files[MAX_FILES] = {0};
  BT_AUTO_FREE char *path = NULL;
  size_t word_count = 0, file_count = 0;
  BT_AUTO_FD int program = -1;
  BT_AUTO(globfree) glob_t system = {0};
  for (; parser->argv[word_count]; word_count++) argv[word_count] = parser->argv[word_count];
  if (parser->embedded) {
    BT_TRY(bt_as_kind(bt_embedded_open(argv[0], parser->embedded(), &program), BT_TOOL));
    argv[word_count] = part;
  } else {
    const char *folders = getenv("PATH");
    path = bt_program_find(folders ? folders : "/usr/bin", argv[0]);
    if (!path) return missing(parser, argv[0]);
    argv[0] = files[file_count++] = path;
  }
  if (glob(SYSTEM_FILES, GLOB_BRACE, NULL, &system) == GLOB_NOSPACE) return bt_out_of_memory();
  for (size_t i = 0; i < system.gl_pathc; i++) files[file_count++] = system.gl_pathv[i];
  bt_jail jail = {.files = files,
                  .allowed_calls = allowed_calls,
                  .failing_calls = failing_calls,
                  .program = parser->embedded ? program : 0,
                  .libraries = parser->embedded != NULL,
                  .memory = BT_PARSER_MEMORY};
  return run_jailed(parser, jail, (bt_command){.argv = argv}, document, deadline, out);
}

bt_status bt_parser_pass_on_warning(const bt_capture *parsed, const bt_content_source *source) {
  static const char start[] = "\nwarning: ";
  const char *found = strstr(bt_buffer_string(&parsed->errors), start);
  if (!found) return BT_OK;
  found += strlen(start);
  size_t length = strcspn(found, "\n");
  return bt_content_warn(source, "%.*s", (int)(length < QUOTED_BYTES ? length : QUOTED_BYTES), found);
}
