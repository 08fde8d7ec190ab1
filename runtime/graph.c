#include "runtime/graph.h"

#define MAX_NODES 64
#define NAME_LETTERS 24
#define MAX_GRANTS 12 /* that are written under the drawing */
#define GRANT_LINES 6 /* of each */
#define LINE_LETTERS 100
enum {
  BOX_WIDTH = 200,
  BOX_HEIGHT = 46,
  COLUMN = 220,
  ROW = 84,
  MARGIN = 12,
  LINE_HEIGHT = 15,
  LINE_WIDTH = 660
};

typedef enum { SOURCE, ALLOWED, READER, ASKED, DENIED } sort;

static const struct {
  const char *word, *fill, *stroke;
  int gravity; /* a place that was met several times is drawn as the gravest */
} looks[] = {
    [SOURCE] = {NULL, "#f3f4f6", "#6b7280", 0},     [ALLOWED] = {"allow", "#ecfdf5", "#047857", 1},
    [READER] = {"reader", "#eef2ff", "#4338ca", 2}, [ASKED] = {"ask", "#fffbeb", "#b45309", 3},
    [DENIED] = {"deny", "#fef2f2", "#b91c1c", 4},
};

typedef struct {
  const char *name;
  int line, times, row, column;
  sort sort;
  bool inputs[MAX_NODES]; /* only earlier nodes, so there is no cycle */
} node;

typedef struct {
  node nodes[MAX_NODES];
  int count, rows, widths[MAX_NODES], widest;
  bool incomplete;
  const json_t *grants[MAX_GRANTS]; /* in words, each once */
  int grant_count;
  bool has_more_grants;
} graph;

static int node_for(graph *flow, const json_t *place, const char *name_key) {
  const char *name = bt_json_span(json_object_get(place, name_key)).bytes;
  int line = (int)json_integer_value(json_object_get(place, "line"));
  for (int i = 0; i < flow->count; i++)
    if (flow->nodes[i].line == line && strcmp(flow->nodes[i].name, name) == 0) return i;
  flow->incomplete |= flow->count == MAX_NODES;
  if (flow->incomplete) return -1;
  flow->nodes[flow->count] = (node){.name = name, .line = line};
  return flow->count++;
}

static void add_grant(graph *flow, const json_t *words) {
  for (int i = 0; i < flow->grant_count; i++)
    if (json_equal(flow->grants[i], words)) return;
  if (flow->grant_count == MAX_GRANTS)
    flow->has_more_grants = true;
  else
    flow->grants[flow->grant_count++] = words;
}

static sort sort_of(bt_span verdict) {
  if (verdict.length == 0) return READER;
  if (bt_span_is(verdict, "allow")) return ALLOWED;
  return bt_span_is(verdict, "ask") ? ASKED : DENIED;
}

static void add_step(graph *flow, const json_t *place, const json_t *origins) {
  const json_t *decision = json_object_get(place, "decision");
  bool refused = json_is_object(decision) && !bt_json_get_flag(decision, "approve");
  for (bt_walk words = {.of = refused ? NULL : json_object_get(place, "grants")}; bt_walk_next(&words);)
    add_grant(flow, words.value);
  bool inputs[MAX_NODES] = {0};
  for (bt_walk origin = {.of = origins}; bt_walk_next(&origin);) {
    int from = node_for(flow, origin.value, "via");
    if (from >= 0) inputs[from] = true;
  }
  bt_span verdict = bt_json_span(json_object_get(place, "verdict"));
  int index = node_for(flow, place, verdict.length ? "tool" : "via");
  if (index < 0) return;
  node *step = &flow->nodes[index];
  sort own = sort_of(verdict);
  if (looks[own].gravity > looks[step->sort].gravity) step->sort = own;
  for (int from = 0; from < index; from++) step->inputs[from] |= inputs[from];
  step->times++;
}

static void add_events(graph *flow, const json_t *events) {
  const json_t *waiting = NULL;
  for (bt_walk event = {.of = events}; bt_walk_next(&event);) {
    bt_span kind = bt_json_span(json_object_get(event.value, "kind"));
    const json_t *body = json_object_get(event.value, "body");
    if (bt_span_is(kind, "ask") || bt_span_is(kind, "decision")) waiting = json_object_get(body, "calls");
    if (bt_span_is(kind, "call"))
      add_step(flow, json_object_get(body, "record"), json_object_get(body, "origins"));
    if (bt_span_is(kind, "answer") &&
        strncmp(bt_json_span(json_object_get(body, "via")).bytes, "llm.", 4) == 0)
      add_step(flow, body, json_object_get(body, "origins"));
  }
  for (bt_walk call = {.of = waiting}; bt_walk_next(&call);)
    add_step(flow, call.value, json_object_get(call.value, "origins"));
}

/* Drops each arrow into `box` from something that feeds another of its inputs. */
static void drop_implied_arrows(const graph *flow, node *box) {
  bool implied[MAX_NODES] = {0};
  for (int input = 0; input < flow->count; input++)
    for (int from = 0; box->inputs[input] && from < input; from++)
      implied[from] |= flow->nodes[input].inputs[from];
  for (int from = 0; from < flow->count; from++)
    if (implied[from]) box->inputs[from] = false;
}

/* Puts every box below its inputs. */
static void lay_out(graph *flow) {
  for (int i = flow->count - 1; i >= 0; i--) drop_implied_arrows(flow, &flow->nodes[i]);
  for (node *box = flow->nodes; box < flow->nodes + flow->count; box++) {
    for (int from = 0; from < flow->count; from++)
      if (box->inputs[from] && flow->nodes[from].row >= box->row) box->row = flow->nodes[from].row + 1;
    box->column = flow->widths[box->row]++;
    if (box->row >= flow->rows) flow->rows = box->row + 1;
    if (box->column >= flow->widest) flow->widest = box->column + 1;
  }
}

static int left_of(const graph *flow, const node *box) {
  return MARGIN + box->column * COLUMN + (flow->widest - flow->widths[box->row]) * COLUMN / 2;
}
static int top_of(const node *box) { return MARGIN + box->row * ROW; }

static void write_text(bt_buffer *out, const char *text, size_t most) {
  for (size_t i = 0; text[i] && i < most; i++)
    bt_buffer_format(out, strchr("<>&\"'", text[i]) ? "&#%d;" : "%c",
                     text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
}

static void write_name(bt_buffer *out, const char *name) {
  write_text(out, name, NAME_LETTERS);
  if (strlen(name) > NAME_LETTERS) bt_buffer_text(out, "&#8230;");
}

/* Moves *top below it. */
static void write_paragraph(const char *text, int *top, bt_buffer *out) {
  for (int line = 1; *text && line <= GRANT_LINES; line++) {
    size_t length = strnlen(text, LINE_LETTERS + 1);
    const char *space = length > LINE_LETTERS ? memrchr(text, ' ', length) : NULL;
    if (space) length = (size_t)(space + 1 - text);
    *top += LINE_HEIGHT;
    bt_buffer_format(out, "<text x=\"%d\" y=\"%d\" font-size=\"11\" text-anchor=\"start\" fill=\"#6b7280\">",
                     line == 1 ? MARGIN : 2 * MARGIN, *top);
    write_text(out, text, length);
    text += length;
    bt_buffer_text(out, *text && line == GRANT_LINES ? "&#8230;</text>\n" : "</text>\n");
  }
}

static void write_box(const graph *flow, const node *box, bt_buffer *out) {
  int left = left_of(flow, box), top = top_of(box), middle = left + BOX_WIDTH / 2;
  for (int index = 0; index < flow->count; index++) {
    if (!box->inputs[index]) continue;
    int x = left_of(flow, &flow->nodes[index]) + BOX_WIDTH / 2, y = top_of(&flow->nodes[index]) + BOX_HEIGHT;
    bt_buffer_format(out,
                     "<path d=\"M%d %dC%d %d %d %d %d %dm-4 -7l4 7l4 -7\" fill=\"none\" stroke=\"#6b7280\" "
                     "stroke-width=\"1.5\"/>\n",
                     x, y, x, y + 20, middle, top - 24, middle, top - 1);
  }
  bt_buffer_format(out,
                   "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"6\" fill=\"%s\" stroke=\"%s\" "
                   "stroke-width=\"1.5\"/>\n",
                   left, top, BOX_WIDTH, BOX_HEIGHT, looks[box->sort].fill, looks[box->sort].stroke);
  bt_buffer_format(out, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\" fill=\"#111827\">", middle, top + 19);
  write_name(out, box->name);
  bt_buffer_format(out, "</text>\n<text x=\"%d\" y=\"%d\" font-size=\"11\" fill=\"%s\">", middle, top + 36,
                   looks[box->sort].stroke);
  if (box->line) bt_buffer_format(out, "line %d%s", box->line, box->sort == SOURCE ? "" : ", ");
  if (box->sort != SOURCE) bt_buffer_text(out, looks[box->sort].word);
  if (box->sort == SOURCE && !box->line) bt_buffer_text(out, "from outside this plan");
  if (box->times > 1) bt_buffer_format(out, ", %d times", box->times);
  bt_buffer_text(out, "</text>\n");
}

bt_status bt_graph_write(const json_t *events, bt_buffer *out) {
  graph flow = {.rows = 1, .widest = 1};
  add_events(&flow, events);
  lay_out(&flow);
  const char *note = NULL;
  if (flow.count == 0) note = "no calls";
  if (flow.incomplete) note = "only the first 64 places are drawn";
  int width = 2 * MARGIN + (flow.widest - 1) * COLUMN + BOX_WIDTH,
      height = 2 * MARGIN + (flow.rows - 1) * ROW + BOX_HEIGHT + (note ? 20 : 0);
  BT_AUTO_BUFFER bt_buffer grants = {0};
  int bottom = height;
  for (int i = 0; i < flow.grant_count; i++)
    write_paragraph(bt_json_span(flow.grants[i]).bytes, &bottom, &grants);
  if (flow.has_more_grants)
    write_paragraph("There are more grants: `bactrian show` gives them all.", &bottom, &grants);
  BT_TRY(bt_buffer_check(&grants));
  int whole_width = grants.length && width < LINE_WIDTH ? LINE_WIDTH : width;
  int whole_height = grants.length ? bottom + MARGIN : height;
  bt_buffer_format(out,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d "
                   "%d\" role=\"img\" font-family=\"sans-serif\" font-size=\"13\" "
                   "text-anchor=\"middle\">\n<title>The run's data flow</title>\n",
                   whole_width, whole_height, whole_width, whole_height);
  for (int i = 0; i < flow.count; i++) write_box(&flow, &flow.nodes[i], out);
  if (note)
    bt_buffer_format(out, "<text x=\"%d\" y=\"%d\" font-size=\"11\" fill=\"#6b7280\">%s</text>\n", width / 2,
                     height - MARGIN, note);
  bt_buffer_text(out, bt_buffer_string(&grants));
  bt_buffer_text(out, "</svg>\n");
  return bt_buffer_check(out);
}
