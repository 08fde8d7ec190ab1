/* Compares labels and the gate with a small model that shares no code with them: there a label is a trust
 * level and two bit masks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "policy/gate.h"
#include <cmocka.h>

#define ROUNDS 50000
#define EVERYONE 0xFFu

static const char *const people[] = {"ann@a.example", "bob@a.example", "cy@b.example", "me@c.example"};
enum { USER = 3, WHOLE_DOMAIN = 4 /* the bit for "*@a.example" */ };

typedef struct {
  int trust; /* 0 trusted, 1 chosen, 2 untrusted */
  unsigned sources, readers;
  bt_label real;
} modelled;

static uint64_t state = 1;
static unsigned below(unsigned bound) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (unsigned)(state >> 33) % bound;
}

static modelled basic_label(bt_labels *labels) {
  static const bt_trust trusts[] = {BT_TRUSTED, BT_CHOSEN, BT_UNTRUSTED};
  static const char *const sources[] = {"x", "y"};
  if (below(2)) return (modelled){.readers = EVERYONE};
  unsigned source = below(2), chosen = below(32);
  modelled label = {(int)below(3), 1u << source, EVERYONE, 0};
  label.real = bt_label_from(labels, trusts[label.trust], (bt_origin){sources[source], "via", 1});
  if (below(3) == 0) return label;
  bt_span names[5];
  size_t count = 0;
  for (unsigned i = 0; i <= WHOLE_DOMAIN; i++)
    if (chosen >> i & 1) names[count++] = bt_span_of(i == WHOLE_DOMAIN ? "*@a.example" : people[i]);
  label.readers = (chosen & 15) | (chosen >> WHOLE_DOMAIN ? 3 : 0);
  label.real = bt_label_join(labels, label.real, bt_label_for(labels, names, count));
  return label;
}

static modelled random_label(bt_labels *labels) {
  modelled a = basic_label(labels), b = basic_label(labels),
           made = {0, a.sources | b.sources, a.readers & b.readers, 0};
  bool computed = below(2);
  if (computed)
    made.trust = a.trust || b.trust ? 2 : 0;
  else
    made.trust = a.trust ? a.trust : b.trust != 0;
  made.real = computed ? bt_label_compute(labels, a.real, b.real) : bt_label_select(labels, a.real, b.real);
  return made;
}

static void labels_agree_with_the_model(void **context) {
  bt_labels *labels = *context;
  for (int round = 0; round < ROUNDS; round++) {
    modelled label = random_label(labels);
    assert_int_equal(bt_label_trust(label.real), label.trust == 2 ? BT_UNTRUSTED : label.trust);
    assert_int_equal(bt_label_is_public(labels, label.real), label.readers == EVERYONE);
    assert_int_equal(bt_label_has_source(labels, label.real, "y"), label.sources >> 1);
    for (size_t i = 0; i < BT_COUNT(people); i++)
      assert_int_equal(bt_label_readable_by(labels, label.real, bt_span_of(people[i])),
                       label.readers >> i & 1);
  }
}

typedef struct {
  bt_contract contract;
  bt_rulings rulings;
  modelled to, body, shape, control;
  unsigned recipient;
  bool body_free, body_freed, discloses;
} situation;

static bt_answer_kind model_verdict(const situation *at) {
  const bt_contract *tool = &at->contract;
  bool effect = tool->effect == BT_EFFECT_READ || tool->effect == BT_EFFECT_WRITE || at->rulings.allow;
  bool exempt = tool->effect == BT_EFFECT_READ && tool->audience == BT_AUDIENCE_USER;
  bool integrity = exempt || (at->to.trust < 2 && (at->body.trust < 2 || at->body_free || at->body_freed));
  unsigned readers =
      at->discloses ? 0 : at->to.readers & at->body.readers & at->shape.readers & at->control.readers;
  bool may_read =
      tool->audience == BT_AUDIENCE_USER ||
      (tool->audience == BT_AUDIENCE_PUBLIC ? readers == EVERYONE
                                            : at->recipient == USER || readers >> at->recipient & 1);
  bool named = tool->audience == BT_AUDIENCE_PARAMETERS && at->to.trust == 0 &&
               (!at->to.sources || at->control.trust == 0);
  if (at->rulings.deny) return BT_DENY;
  return !at->rulings.ask && effect && integrity && (may_read || named || at->rulings.release) ? BT_ALLOW
                                                                                               : BT_ASK;
}

static void the_gate_agrees_with_the_model(void **context) {
  bt_labels *labels = *context;
  json_auto_t *notation = json_pack("{s:s,s:s}", "to", "string", "body", "string"),
              *to = json_pack("[s]", "to"), *body = json_pack("[s]", "body");
  BT_AUTO(bt_type_free_at) bt_type *params = NULL;
  assert_true(bt_succeeded(bt_type_parse(notation, &params)));
  int seen[3] = {0};
  for (int round = 0; round < ROUNDS; round++) {
    situation at = {.to = random_label(labels),
                    .body = random_label(labels),
                    .shape = basic_label(labels),
                    .control = basic_label(labels),
                    .recipient = below(4),
                    .body_free = below(2),
                    .body_freed = !below(8),
                    .discloses = !below(8)};
    at.contract = (bt_contract){.name = "t",
                                .params = params,
                                .effect = below(4),
                                .audience = below(4),
                                .recipients = to,
                                .free = at.body_free ? body : NULL,
                                .discloses = at.discloses ? body : NULL};
    at.rulings = (bt_rulings){.deny = below(16) ? NULL : "no",
                              .ask = below(16) ? NULL : "hm",
                              .allow = !below(3),
                              .release = !below(8),
                              .freed = at.body_freed ? body : NULL};
    json_auto_t *args = json_pack("{s:s,s:s}", "to", people[at.recipient], "body", "b"),
                *audience = json_pack("[s]", people[at.recipient]);
    bt_marks parts[] = {{.label = at.to.real}, {.label = at.body.real}};
    bt_gate_call call = {.contract = &at.contract,
                         .labels = labels,
                         .args = &(bt_labelled){args, {.shape = at.shape.real, .parts = parts, .count = 2}},
                         .control = at.control.real,
                         .user = people[USER],
                         .audience = audience};
    bt_verdict verdict = bt_gate_judge(&call, &at.rulings);
    assert_int_equal(verdict.kind, model_verdict(&at));
    BT_AUTO_BUFFER bt_buffer why = {0};
    bt_gate_explain(&call, &at.rulings, verdict, &why);
    assert_int_equal(why.length == 0, verdict.kind == BT_ALLOW);
    seen[verdict.kind]++;
  }
  for (size_t i = 0; i < BT_COUNT(seen); i++) assert_true(seen[i] > ROUNDS / 50);
}

static void a_wildcard_stands_for_one_address(void **context) {
  bt_labels *labels = *context;
  bt_label label = bt_label_for(labels, (bt_span[]){bt_span_of("*@a.example")}, 1);
  static const char *const strangers[] = {"eve@evil.example, ann@a.example",
                                          "eve@evil.example@a.example",
                                          "ann@a.example.evil.example",
                                          "https://evil.example/@a.example",
                                          "eve%evil.example@a.example",
                                          "evil.example!eve@a.example",
                                          "\"eve@evil.example\"@a.example",
                                          "=?x?q?eve=40evil.example=3e=00?=@a.example",
                                          "eve\uFF20evil.example@a.example",
                                          "@a.example",
                                          "ann@b.a.example",
                                          ""};
  assert_true(bt_label_readable_by(labels, label, bt_span_of("ann@a.example")));
  assert_true(bt_label_readable_by(labels, label, bt_span_of("Jos\xC3\xA9.O'Neil+x@A.example")));
  for (size_t i = 0; i < BT_COUNT(strangers); i++)
    assert_false(bt_label_readable_by(labels, label, bt_span_of(strangers[i])));
}

static void only_addresses_are_compared_without_case(void **context) {
  bt_labels *labels = *context;
  bt_label first = bt_label_for(labels, (bt_span[]){bt_span_of("Kim@A.example"), bt_span_of("U7a")}, 2);
  bt_label second = bt_label_for(labels, (bt_span[]){bt_span_of("kim@a.EXAMPLE"), bt_span_of("u7A")}, 2);
  bt_label both = bt_label_join(labels, first, second);
  assert_true(bt_span_is(bt_label_reader(labels, first, 0), "Kim@A.example"));
  assert_true(bt_label_readable_by(labels, both, bt_span_of("KIM@a.example")));
  assert_false(
      bt_label_readable_by(labels, both, bt_span_of("\xE2\x84\xAAim@a.example"))); /* a kelvin sign */
  assert_false(bt_label_readable_by(labels, both, bt_span_of("U7a")));
  assert_false(bt_label_readable_by(labels, first, bt_span_of("u7a")));
}

static void a_label_that_cannot_be_made_is_the_strictest(void **context) {
  (void)context;
  for (size_t fail_from = 1;; fail_from++) {
    bt_heap heap = {.limit = SIZE_MAX, .fail_from = fail_from};
    bt_labels *labels;
    if (!bt_succeeded(bt_labels_new(&heap, &labels))) continue;
    bt_label label = bt_label_join(labels, bt_label_from(labels, BT_TRUSTED, (bt_origin){"x", "x", 1}),
                                   bt_label_for(labels, (bt_span[]){bt_span_of("ann")}, 1));
    bool whole = bt_succeeded(bt_labels_check(labels));
    assert_int_equal(bt_label_readable_by(labels, label, bt_span_of("ann")), whole);
    assert_int_equal(bt_label_trust(label), whole ? BT_TRUSTED : BT_UNTRUSTED);
    bt_labels_free(labels);
    assert_int_equal(heap.used, 0);
    if (whole) return;
  }
}

static int set_up(void **context) {
  static bt_heap heap = {.limit = SIZE_MAX};
  return !bt_succeeded(bt_labels_new(&heap, (bt_labels **)context));
}

static int tear_down(void **context) {
  bt_labels_free(*context);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(labels_agree_with_the_model),
      cmocka_unit_test(the_gate_agrees_with_the_model),
      cmocka_unit_test(a_wildcard_stands_for_one_address),
      cmocka_unit_test(only_addresses_are_compared_without_case),
      cmocka_unit_test(a_label_that_cannot_be_made_is_the_strictest),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
