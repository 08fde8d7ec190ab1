/* Files and helper programs that are built into the library, so that it works wherever it is copied. */
#ifndef BT_BASE_EMBED_H
#define BT_BASE_EMBED_H

#include "base/buffer.h"

/* Defines `static bt_span name(void)`, the bytes of the file at `path`, followed by a NUL.
 * The folder's module.mk must make the object file depend on that file. */
#define BT_EMBED(name, path)                                                                                 \
  __asm__(".pushsection .rodata." #name ",\"a\"\n.balign 16\n" #name "_start:\n.incbin \"" path "\"\n" #name \
          "_end:\n.byte 0\n.popsection");                                                                    \
  extern const char name##_start[] __attribute__((visibility("hidden")));                                    \
  extern const char name##_end[] __attribute__((visibility("hidden")));                                      \
  static bt_span name(void) { return (bt_span){name##_start, (size_t)(name##_end - name##_start)}; }

/* A sealed, close-on-exec descriptor holding `program`, for fexecve. */
BT_MUST_CHECK bt_status bt_embedded_open(const char *name, bt_span program, int *out);
#endif
