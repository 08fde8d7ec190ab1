/* Gives conda-forge's llama.cpp, which is built for the oldest x86-64, the vector instructions of this
 * machine.
 *
 * conda-forge's Ollama ships the same ggml kernels built once for each generation of processor. This library
 * is preloaded into llama-server. It opens the best of those builds, from the folder `vector` beside it, and
 * forwards the kernels below to it. With no usable build, each goes to llama.cpp's own.
 *
 * The two ggml versions differ, so only leaf functions are forwarded: they take plain arrays, in block
 * formats that the GGUF file format fixes, and no struct of ggml's. scripts/setup.d/local_model.sh pins both
 * versions and builds this file, and tests/models/test_local_model.py compares the results with llama.cpp's
 * own. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The parameters of each family of kernels, and the same as arguments. */
#define DOT                                                                                                  \
  (int n, float *out, size_t out_stride, const void *x, size_t x_stride, const void *y, size_t y_stride,     \
   int rows),                                                                                                \
      (n, out, out_stride, x, x_stride, y, y_stride, rows)
#define MULTIPLY                                                                                             \
  (int n, float *out, size_t stride, const void *x, const void *y, int rows, int columns),                   \
      (n, out, stride, x, y, rows, columns)
#define CONVERT (const void *from, void *to, int64_t n), (from, to, n)
#define GATE (int n, float *out, const float *x, const float *gate), (n, out, x, gate)

/* clang-format off */
#define KERNELS(X) \
  X(ggml_vec_dot_f32, DOT) X(ggml_vec_dot_f16, DOT) X(ggml_vec_dot_bf16, DOT) \
  X(ggml_vec_dot_q4_0_q8_0, DOT) X(ggml_vec_dot_q4_1_q8_1, DOT) X(ggml_vec_dot_q5_0_q8_0, DOT) \
  X(ggml_vec_dot_q5_1_q8_1, DOT) X(ggml_vec_dot_q8_0_q8_0, DOT) X(ggml_vec_dot_q2_K_q8_K, DOT) \
  X(ggml_vec_dot_q3_K_q8_K, DOT) X(ggml_vec_dot_q4_K_q8_K, DOT) X(ggml_vec_dot_q5_K_q8_K, DOT) \
  X(ggml_vec_dot_q6_K_q8_K, DOT) X(ggml_vec_dot_iq4_nl_q8_0, DOT) X(ggml_vec_dot_iq4_xs_q8_K, DOT) \
  X(ggml_gemv_q4_0_8x8_q8_0, MULTIPLY) X(ggml_gemm_q4_0_8x8_q8_0, MULTIPLY) \
  X(ggml_gemv_q4_K_8x8_q8_K, MULTIPLY) X(ggml_gemm_q4_K_8x8_q8_K, MULTIPLY) \
  X(ggml_gemv_iq4_nl_8x8_q8_0, MULTIPLY) X(ggml_gemm_iq4_nl_8x8_q8_0, MULTIPLY) \
  X(quantize_row_q8_0, CONVERT) X(quantize_row_q8_1, CONVERT) \
  X(ggml_quantize_mat_q8_0_4x8, CONVERT) X(ggml_quantize_mat_q8_K_4x8, CONVERT) \
  X(ggml_cpu_fp32_to_fp16, CONVERT) X(ggml_cpu_fp16_to_fp32, CONVERT) \
  X(ggml_vec_swiglu_f32, GATE)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of parameters */
#define DEFINE_WITH(name, parameters, arguments)                                                             \
  static void(*chosen_##name) parameters;                                                                    \
  void name parameters { chosen_##name arguments; }
#define DEFINE(name, ...) DEFINE_WITH(name, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */
KERNELS(DEFINE)

/* llama.cpp asks this before it lays weights out for the MULTIPLY kernels, and reports it when it starts. */
static int (*chosen_has_avx2)(void);
int ggml_cpu_has_avx2(void) { return chosen_has_avx2(); }

/* The build that rates itself highest for this processor, or NULL. One that cannot run here rates itself 0.
 * RTLD_DEEPBIND keeps a build's own calls inside it. */
static void *open_best_build(void) {
  Dl_info self;
  char pattern[PATH_MAX];
  glob_t found = {0};
  if (!dladdr((void *)&chosen_has_avx2, &self) || !strrchr(self.dli_fname, '/')) return NULL;
  (void)snprintf(pattern, sizeof pattern, "%.*s/vector/libggml-cpu-*.so",
                 (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
  void *best = NULL;
  int best_score = 0;
  (void)glob(pattern, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    void *build = dlopen(found.gl_pathv[i], RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND);
    int (*score)(void) = build ? (int (*)(void))dlsym(build, "ggml_backend_score") : NULL;
    if (!score || score() <= best_score) continue;
    best = build;
    best_score = score();
  }
  globfree(&found);
  return best;
}

static void *find(void *build, const char *name) {
  void *function = dlsym(build, name);
  if (function) return function;
  (void)fprintf(stderr, "the vector kernels lack %s; run scripts/setup local_model\n", name);
  _Exit(1);
}

__attribute__((constructor)) static void choose_kernels(void) {
  void *build = open_best_build();
  if (build)
    ((void (*)(void))find(build, "ggml_cpu_init"))(); /* fills its table of half-precision numbers */
  else
    build = RTLD_NEXT;
#define CHOOSE(name, ...) *(void **)&chosen_##name = find(build, #name);
  KERNELS(CHOOSE)
  *(void **)&chosen_has_avx2 = find(build, "ggml_cpu_has_avx2");
}
