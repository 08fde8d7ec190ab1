#include "tools/content/pdf_rules.h"

#include "base/text.h"
#include <math.h>

#define MAX_OPERANDS 6
#define MAX_SAVED 64 /* pens that are kept; PDF itself nests at most 28 */
#define THICKEST 12  /* points, of a rule through the largest text */

typedef struct {
  double matrix[6]; /* as in PDF, but it leads to the measures of bt_pdf_box */
  double width;
} pen;

typedef struct {
  pen now, saved[MAX_SAVED];
  size_t depth;
  bt_buffer boxes; /* the rules, and after them the bounds of each part of the path that is being drawn */
  size_t rule_count;
} canvas;

static void canvas_free(canvas *self) { bt_buffer_free(&self->boxes); }

static bt_pdf_box *boxes_of(const canvas *self) { return (void *)self->boxes.bytes; }

static size_t box_count(const canvas *self) { return self->boxes.length / sizeof(bt_pdf_box); }

static void transform(canvas *self, const double *by) {
  const double *old = self->now.matrix;
  pen next = {{0, 0, 0, 0, old[4], old[5]}, self->now.width};
  for (size_t row = 0; row < 6; row += 2) {
    next.matrix[row] += by[row] * old[0] + by[row + 1] * old[2];
    next.matrix[row + 1] += by[row] * old[1] + by[row + 1] * old[3];
  }
  self->now = next;
}

/* PostScript's measures go up from the bottom. */
static void set_paper(canvas *self, const double *size) { self->now = (pen){{1, 0, 0, -1, 0, size[1]}, 1}; }

static void translate(canvas *self, const double *by) {
  transform(self, (double[]){1, 0, 0, 1, by[0], by[1]});
}

static void rotate(canvas *self, const double *degrees) {
  double angle = *degrees * M_PI / 180;
  transform(self, (double[]){cos(angle), sin(angle), -sin(angle), cos(angle), 0, 0});
}

static void set_width(canvas *self, const double *width) { self->now.width = *width; }

static void save(canvas *self, const double *none) {
  (void)none;
  if (self->depth < MAX_SAVED) self->saved[self->depth] = self->now;
  self->depth++;
}

static void restore(canvas *self, const double *none) {
  (void)none;
  if (self->depth > 0 && --self->depth < MAX_SAVED) self->now = self->saved[self->depth];
}

static void line_to(canvas *self, const double *point) {
  if (box_count(self) == self->rule_count) return;
  const double *matrix = self->now.matrix;
  double x = point[0] * matrix[0] + point[1] * matrix[2] + matrix[4];
  double y = point[0] * matrix[1] + point[1] * matrix[3] + matrix[5];
  bt_pdf_box *part = &boxes_of(self)[box_count(self) - 1];
  *part = (bt_pdf_box){fmin(part->left, x), fmin(part->top, y), fmax(part->right, x), fmax(part->bottom, y)};
}

static void move_to(canvas *self, const double *point) {
  bt_buffer_add(&self->boxes, &(bt_pdf_box){INFINITY, INFINITY, -INFINITY, -INFINITY}, sizeof(bt_pdf_box));
  line_to(self, point);
}

static void curve_to(canvas *self, const double *points) {
  for (size_t at = 0; at < 6; at += 2) line_to(self, points + at);
}

static void add_rectangle(canvas *self, const double *box) {
  move_to(self, box);
  line_to(self, (double[]){box[0] + box[2], box[1] + box[3]});
}

static void drop_path(canvas *self, const double *none) {
  (void)none;
  bt_buffer_truncate(&self->boxes, self->rule_count * sizeof(bt_pdf_box));
}

static void paint(canvas *self, double pen_width) {
  for (size_t at = self->rule_count; at < box_count(self); at++) {
    bt_pdf_box part = boxes_of(self)[at];
    part.top -= pen_width / 2;
    part.bottom += pen_width / 2;
    bool is_flat = bt_pdf_height(part) < fmin(THICKEST, part.right - part.left);
    if (is_flat) boxes_of(self)[self->rule_count++] = part;
  }
  drop_path(self, NULL);
}

static void fill(canvas *self, const double *none) {
  (void)none;
  paint(self, 0);
}

static void stroke(canvas *self, const double *none) {
  (void)none;
  paint(self, self->now.width * hypot(self->now.matrix[1], self->now.matrix[3]));
}

/* Those that start with W only clip. */
static const struct {
  const char *name;
  void (*run)(canvas *self, const double *operands);
} operators[] = {
    {"m", move_to},
    {"l", line_to},
    {"c", curve_to},
    {"re", add_rectangle},
    {"f", fill},
    {"f*", fill},
    {"S", stroke},
    {"w", set_width},
    {"W", drop_path},
    {"W*", drop_path},
    {"Ws", drop_path},
    {"q", save},
    {"Q", restore},
    {"cm", transform},
    {"translate", translate},
    {"rotate", rotate},
    {"pdfSetupPaper", set_paper},
};

/* A line is an operator after its operands, as in "[1 0 0 1 72 0] cm". */
static void run_line(canvas *self, bt_span line) {
  const char *space = memrchr(line.bytes, ' ', line.length);
  bt_span name = line;
  if (space) bt_span_skip(&name, (size_t)(space + 1 - line.bytes));
  size_t found = 0;
  while (found < BT_COUNT(operators) && !bt_span_is(name, operators[found].name)) found++;
  if (found == BT_COUNT(operators)) return;
  double operands[MAX_OPERANDS] = {0};
  char *end = NULL;
  const char *at = line.bytes + (line.bytes[0] == '[');
  for (size_t i = 0; i < MAX_OPERANDS; i++, at = end) operands[i] = strtod_l(at, &end, bt_c_locale());
  operators[found].run(self, operands);
}

bt_status bt_pdf_rules_take(bt_span *drawing, bt_pdf_rules *out) {
  BT_AUTO(canvas_free) canvas self = {0};
  char *items = NULL;
  bt_take_until(drawing, "\n%%Page: ");
  for (bt_span page = bt_take_until(drawing, "\n%%PageTrailer"); page.length > 0;)
    run_line(&self, bt_take_until(&page, "\n"));
  BT_TRY(bt_buffer_take(&self.boxes, &items));
  *out = (bt_pdf_rules){(void *)items, self.rule_count};
  return BT_OK;
}

void bt_pdf_rules_free(bt_pdf_rules *rules) { free(rules->items); }
