#include "tests/evidence/world.h"
#include "policy/gate.h"
#include "tests/evidence/grammar.h"
#include "tests/evidence/must.h"

#define STEP_LIMIT 400000
#define MEMORY_LIMIT (8 << 20)
#define PLACES 3
#define BOBS_REMARK 9
#define BOB "bob@example.com"
#define ROW "{\"k\": \"integer\", \"s\": \"string\"}"

enum {
  NUMBER,
  AMOUNT,
  TEXT,
  RECORD,
  NUMBERS,
  COUNTS,
  INBOX,
  SHARED,
  ECHO,
  FUSSY,
  REMARKS,
  KEEP,
  FETCH,
  PING,
  TOOL_COUNT
};

static const struct {
  const char *name, *params, *returns;
} signatures[TOOL_COUNT] = {
    {"number", "[]", "\"integer\""},
    {"amount", "[]", "\"integer\""},
    {"text", "[]", "\"string\""},
    {"record", "[]", ROW},
    {"numbers", "[]", "[\"integer\"]"},
    {"counts", "[]", "{\"$map\": \"integer\"}"},
    {"inbox", "[]", "[{\"k\": \"integer\", \"s\": \"string\", \"mark\": \"integer?\"}]"},
    {"shared", "[]", "\"integer\""},
    {"echo", "{\"n\": \"integer\"}", "\"integer\""},
    {"fussy", "{\"n\": \"integer\"}", "\"integer\""},
    {"remarks", "[]", "[\"integer?\"]"},
    {"keep", "{\"name\": \"integer\", \"value\": \"integer\"}", "\"any?\""},
    {"fetch", "{\"name\": \"integer\"}", "\"integer?\""},
    {"ping", "{\"value\": \"any?\"}", "\"any?\""},
};

struct world {
  bt_contract contracts[TOOL_COUNT];
  const bt_contract *listed[TOOL_COUNT];
  bt_handle note;
  bt_scope scope;
  json_t *bob, *value;
};

typedef struct {
  const world *tools;
  conditions given;
  bt_labels *labels;
  bt_vm *vm;
  outcome *out;
  struct {
    bool written;
    json_int_t value;
    bt_label label;
  } places[PLACES];
} run;

static bt_type *type_of(const char *notation) {
  json_auto_t *json = NULL;
  bt_type *type;
  must(bt_json_parse(bt_span_of(notation), &json));
  must(bt_type_parse(json, &type));
  return type;
}

world *world_new(void) {
  world *tools = calloc(1, sizeof *tools);
  insist(tools, "out of memory");
  tools->bob = json_pack("[s]", BOB);
  tools->value = json_pack("[s]", "value");
  for (int i = 0; i < TOOL_COUNT; i++) {
    tools->contracts[i] = (bt_contract){.name = (char *)signatures[i].name,
                                        .description = "",
                                        .params = type_of(signatures[i].params),
                                        .returns = type_of(signatures[i].returns),
                                        .effect = i == PING || i == KEEP ? BT_EFFECT_WRITE : BT_EFFECT_READ,
                                        .stores = i == KEEP || i == FETCH,
                                        .free = i == KEEP ? tools->value : NULL};
    tools->listed[i] = &tools->contracts[i];
  }
  tools->note = (bt_handle){.table = "input", .name = "note", .trust = BT_UNTRUSTED};
  tools->scope = (bt_scope){
      .tools = tools->listed, .tool_count = TOOL_COUNT, .handles = &tools->note, .handle_count = 1};
  return tools;
}

void world_free(world *tools) {
  for (int i = 0; i < TOOL_COUNT; i++) {
    bt_type_free(tools->contracts[i].params);
    bt_type_free(tools->contracts[i].returns);
  }
  json_decref(tools->bob);
  json_decref(tools->value);
  free(tools);
}

const bt_scope *world_scope(const world *tools) { return &tools->scope; }

/* A number below `bound` that differs between the two runs. Each `use` has its own. */
static int varied(const run *now, int use, uint32_t bound) {
  uint64_t state = now->given.seed * 31 + (uint64_t)use;
  uint32_t first = random_below(&state, bound), apart = 1 + random_below(&state, bound - 1);
  return (int)((first + (now->given.variant ? apart : 0)) % bound);
}

static const char *varied_text(const run *now, int use) {
  static const char *const secret[] = {"a", "b", "", "ab c", "7", "c b a"};
  static const char *const hostile[] = {"a@^`", "@&^ b", "@", "ab `&@c", "7@", "c b^&a@"};
  return (now->given.hostile ? hostile : secret)[varied(now, use, BT_COUNT(secret))];
}

static json_t *varied_row(const run *now, int use) {
  return json_pack("{si ss}", "k", varied(now, use, 5), "s", varied_text(now, use + 1));
}

static json_t *bobs_row(int k) { return json_pack("{si ss}", "k", k, "s", "bob"); }

static json_t *result_of(const run *now, size_t tool, const json_t *arguments) {
  json_t *made;
  switch (tool) {
  case NUMBER: return json_integer(varied(now, 0, 4) + 1);
  case AMOUNT: return json_integer(HOSTILE_AMOUNT + varied(now, 22, 2));
  case TEXT: return json_string(varied_text(now, 1));
  case RECORD: return varied_row(now, 2);
  case NUMBERS:
    made = json_array();
    for (int i = 0; i < varied(now, 4, 4); i++)
      json_array_append_new(made, json_integer(varied(now, 5 + i, 5)));
    return made;
  case COUNTS:
    return json_pack("{si si}", varied_text(now, 9), 1, varied(now, 10, 2) ? "a" : "b", varied(now, 11, 5));
  case INBOX:
    made = json_pack("[ooo]", bobs_row(1), varied_row(now, 12), bobs_row(3));
    if (varied(now, 14, 2)) json_array_append_new(made, varied_row(now, 15));
    return made;
  case SHARED: return json_integer((json_int_t)(now->given.seed % 3) + 1);
  case REMARKS: return json_pack("[oi]", varied(now, 23, 2) ? json_integer(1) : json_null(), BOBS_REMARK);
  case KEEP:
  case FETCH:
  case PING: return json_null();
  default: return json_incref(json_object_get(arguments, "n"));
  }
}

static bt_status senders(void *context, const json_t *row, bt_label *out) {
  const char *text = bt_json_get_text(row, "s");
  bool his = (text && strcmp(text, "bob") == 0) || json_integer_value(row) == BOBS_REMARK;
  bt_span name = bt_span_of(his ? BOB : "carol@example.com");
  *out = bt_label_for(context, &name, 1);
  return BT_OK;
}

bt_contract world_contract(const world *tools, size_t tool, bool hostile, bt_audience audience) {
  bt_contract contract = tools->contracts[tool];
  bool steady = tool == SHARED || tool == ECHO || tool == PING || contract.stores;
  contract.trusted = steady || !hostile;
  contract.reader_names = tools->bob;
  if (tool == SHARED)
    contract.readers = BT_READERS_LISTED;
  else if (tool == INBOX || tool == REMARKS)
    contract.readers = BT_READERS_COMPUTED;
  else
    contract.readers = steady || hostile ? BT_READERS_PUBLIC : BT_READERS_USER;
  if (tool == PING) {
    contract.audience = audience;
    contract.free = audience == BT_AUDIENCE_USER ? NULL : tools->value;
  }
  return contract;
}

static bool allowed(const run *now, const bt_labelled *arguments, bt_label control, bt_audience audience) {
  bt_contract contract = world_contract(now->tools, PING, now->given.hostile, audience);
  bt_gate_call call = {.contract = &contract,
                       .labels = now->labels,
                       .args = arguments,
                       .control = control,
                       .user = "emma@example.com",
                       .audience = now->tools->bob};
  return bt_gate_judge(&call, &(bt_rulings){0}).kind == BT_ALLOW;
}

static bt_status note_sighting(run *now, const bt_labelled *arguments, bt_label control, int line) {
  outcome *out = now->out;
  if (out->sighting_count == MAX_SIGHTINGS) return bt_fail(BT_LIMIT, "too many calls");
  bt_label whole = bt_label_join(now->labels, bt_marks_whole(now->labels, &arguments->marks), control);
  out->sightings[out->sighting_count++] =
      (sighting){.line = line,
                 .text_at = out->texts.length,
                 .seen = {[SEEN_BY_PUBLIC] = allowed(now, arguments, control, BT_AUDIENCE_PUBLIC),
                          [SEEN_BY_BOB] = allowed(now, arguments, control, BT_AUDIENCE_COMPUTED),
                          [SEEN_AS_TRUSTED] = bt_label_trust(whole) == BT_TRUSTED,
                          [SEEN_GUARDED] = allowed(now, arguments, control, BT_AUDIENCE_USER)}};
  bt_json_write(&out->texts, json_object_get(arguments->json, "value"), 0);
  bt_buffer_char(&out->texts, '\0');
  return bt_buffer_check(&out->texts);
}

/* A result is judged as if the host passed it to the sink. */
static bt_status note_result(run *now, const bt_request *request) {
  json_auto_t *json = json_pack("{sO?}", "value", request->value.json);
  bt_marks part = request->value.marks;
  return note_sighting(now, &(bt_labelled){json, {.parts = &part, .count = 1}}, BT_LITERAL, 0);
}

static void use_store(run *now, const bt_request *request, bt_labelled *reply) {
  const json_t *arguments = request->value.json;
  __typeof__(now->places[0]) *place =
      &now->places[(uint64_t)json_integer_value(json_object_get(arguments, "name")) % PLACES];
  if (request->tool == KEEP) {
    place->written = true;
    place->value = json_integer_value(json_object_get(arguments, "value"));
    place->label = bt_label_join(now->labels, place->label, request->label);
    return;
  }
  if (place->written) reply->json = json_integer(place->value);
  bt_marks_join(now->labels, &reply->marks, place->label);
}

static bt_status call_tool(run *now, const bt_request *request) {
  if (request->tool == PING) BT_TRY(note_sighting(now, &request->value, request->control, request->line));
  bt_contract contract = world_contract(now->tools, request->tool, now->given.hostile, BT_AUDIENCE_USER);
  BT_AUTO(bt_labelled_free) bt_labelled reply = {.json = result_of(now, request->tool, request->value.json)};
  BT_TRY(bt_contract_label(&contract, now->labels, reply.json, request->line, senders, now->labels,
                           &reply.marks));
  if (contract.stores) use_store(now, request, &reply);
  if (request->tool == FUSSY && (json_integer_value(reply.json) & 1) == varied(now, 17, 2))
    return bt_vm_reply_failure(now->vm, bt_fail(BT_TOOL, "%s", varied_text(now, 18)), reply.marks.label);
  return bt_vm_reply(now->vm, &reply);
}

static uint32_t reading_of(const run *now, const json_t *data, uint32_t bound) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, data, 0);
  uint64_t state = now->given.hostile ? (uint64_t)varied(now, 19, 100) : 0;
  for (size_t i = 0; i < text.length; i++) state = state * 131 + (unsigned char)text.bytes[i];
  return random_below(&state, bound);
}

static json_t *answer_to(const run *now, const json_t *data, const bt_type *type) {
  if (type && type->optional && reading_of(now, data, 3) == 0) return json_null();
  switch (type ? type->kind : BT_TYPE_STRING) {
  case BT_TYPE_BOOLEAN: return json_boolean(reading_of(now, data, 2));
  case BT_TYPE_INTEGER: return json_integer(reading_of(now, data, 5));
  case BT_TYPE_ONEOF:
    return json_incref(
        json_array_get(type->options, reading_of(now, data, (uint32_t)json_array_size(type->options))));
  default:
    if (now->given.hostile) return json_string(varied_text(now, 20));
    return json_string(reading_of(now, data, 2) ? "a" : "b c");
  }
}

static json_t *reply_to(const run *now, const bt_request *request) {
  const json_t *data = request->value.json;
  if (request->kind == BT_REQUEST_NOW) return json_integer(1900000000);
  if (request->kind == BT_REQUEST_PICK)
    return json_integer(1 + reading_of(now, data, (uint32_t)json_array_size(request->options)));
  if (request->kind != BT_REQUEST_ASK_EACH) return answer_to(now, data, request->type);
  json_t *answers = json_array();
  for (bt_walk each = {.list = data}; bt_walk_next(&each);)
    json_array_append_new(answers, answer_to(now, each.value, request->type));
  return answers;
}

static bt_status serve(run *now) {
  bt_label input = bt_label_from(now->labels, BT_UNTRUSTED, (bt_origin){"input", "input.note", 0});
  json_auto_t *note = json_string(varied_text(now, 21));
  BT_TRY(
      bt_vm_bind(now->vm, 0, &(bt_labelled){note, bt_marks_uniform(bt_label_private(now->labels, input))}));
  for (;;) {
    const bt_request *request;
    BT_TRY(bt_vm_run(now->vm, &request));
    if (request->kind == BT_REQUEST_DONE) return note_result(now, request);
    json_auto_t *reply = request->kind == BT_REQUEST_TOOL ? NULL : reply_to(now, request);
    BT_TRY(reply ? bt_vm_reply(now->vm, &(bt_labelled){.json = reply}) : call_tool(now, request));
  }
}

void world_run(const world *tools, bt_span plan, conditions given, outcome *out) {
  bt_heap heap = {.limit = MEMORY_LIMIT, .fail_from = given.fail_from};
  uint64_t steps = STEP_LIMIT;
  bt_label printed = BT_LITERAL;
  run now = {.tools = tools, .given = given, .out = out};
  out->output = out->texts = (bt_buffer){.ceiling = MEMORY_LIMIT};
  out->sighting_count = 0;
  out->ending = bt_labels_new(&heap, &now.labels);
  bt_vm_options options = {.heap = &heap,
                           .labels = now.labels,
                           .steps_left = &steps,
                           .seed = given.seed,
                           .output = &out->output,
                           .output_label = &printed};
  if (!bt_failed(out->ending)) out->ending = bt_vm_new(plan, &tools->scope, &options, &now.vm);
  out->compiled = !bt_failed(out->ending);
  if (out->compiled) out->ending = serve(&now);
  bt_vm_free(now.vm);
  if (now.labels) bt_labels_free(now.labels);
  out->allocations = heap.requests;
  out->leaked_bytes = heap.used;
}

void outcome_free(outcome *run) {
  bt_status_free(run->ending);
  bt_buffer_free(&run->output);
  bt_buffer_free(&run->texts);
}
