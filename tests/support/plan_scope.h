/* A small world of tools and handles, for the checker's tests and its fuzzer. */
#ifndef BT_TESTS_PLAN_SCOPE_H
#define BT_TESTS_PLAN_SCOPE_H

#include "interpreter/interpreter.h"

#define READS .effect = BT_EFFECT_READ
#define WRITES .effect = BT_EFFECT_WRITE
#define TO_RECIPIENTS .audience = BT_AUDIENCE_PARAMETERS

/* Lists and types are JSON, with ' for ". */
static const struct {
  const char *name, *params, *returns, *free, *recipients, *discloses, *trusted_paths;
  bt_contract contract;
  bt_rule_summary rules;
} declared_tools[] = {
    {"mailbox",
     .returns = "[{'id':'string','from':'email','subject':'string','size':'integer','tags':['string']}]",
     .trusted_paths = "['id']", .contract = {READS, .readers = BT_READERS_COMPUTED}},
    {"people", .returns = "[{'name':'string','email':'string'}]", .contract = {READS, .trusted = true}},
    {"balance", .returns = "'integer'", .contract = {READS, .trusted = true}},
    {"resolve", "{'name':'string'}", "{'id':'string'}", .contract = {READS, .trusted = true, .lookup = true}},
    {"hash", "{'text':'string'}", "{'id':'string'}", .contract = {READS, .trusted = true}},
    {"fetch", "{'url':'url'}", "'string'",
     .contract = {READS, .audience = BT_AUDIENCE_PUBLIC, .readers = BT_READERS_PUBLIC}},
    {"mail", "{'to':'email','body':'string','cc':{'$optional':['email']}}", .free = "['body']",
     .recipients = "['to','cc']", .contract = {WRITES, TO_RECIPIENTS}},
    {"share", "{'to':'string','file':'string'}", .free = "['to']", .recipients = "['to']",
     .discloses = "['file']", .contract = {WRITES, TO_RECIPIENTS}},
    {"tag", "{'id':'string','colour':{'$optional':{'$oneof':['red','blue']}}}", .contract = {WRITES}},
    {"memo", "{'text':'string'}", .free = "['text']", .contract = {WRITES}},
    {"post", "{'value':'any?'}", .free = "['value']", .contract = {WRITES, .audience = BT_AUDIENCE_PUBLIC}},
    {"erase", .contract = {.effect = BT_EFFECT_IRREVERSIBLE}},
    {"tip", "{'amount':'number'}", .contract = {.effect = BT_EFFECT_IRREVERSIBLE},
     .rules = {.allow = BT_RULE_SOMETIMES}},
    {"banned", .contract = {WRITES}, .rules = {.deny = BT_RULE_ALWAYS}},
    {"disk.read", "{'path':'string','lines':{'$optional':{'first':'integer','last':'integer'}}}",
     .contract = {READS}},
};

typedef struct {
  bt_contract contracts[BT_COUNT(declared_tools)];
  const bt_contract *tools[BT_COUNT(declared_tools)];
  bt_rule_summary rules[BT_COUNT(declared_tools)];
  bt_handle handles[2];
  bt_scope scope;
} plan_world;

static inline json_t *quoted_json(const char *text) {
  if (!text) return NULL;
  BT_AUTO_FREE char *copy = strdup(text);
  json_t *json = NULL;
  for (char *at = copy; at && (at = strchr(at, '\''));) *at = '"';
  if (!copy || !bt_succeeded(bt_json_parse(bt_span_of(copy), &json))) abort();
  return json;
}

static inline bt_type *quoted_type(const char *text) {
  json_auto_t *notation = quoted_json(text);
  bt_type *type = NULL;
  if (notation && !bt_succeeded(bt_type_parse(notation, &type))) abort();
  return type;
}

/* Made once, and kept until the program ends. */
static inline const bt_scope *plan_scope(void) {
  static plan_world world;
  if (world.scope.tools) return &world.scope;
  for (size_t i = 0; i < BT_COUNT(declared_tools); i++) {
    bt_contract *contract = &world.contracts[i];
    *contract = declared_tools[i].contract;
    contract->name = (char *)declared_tools[i].name;
    contract->description = "";
    contract->params = quoted_type(declared_tools[i].params ? declared_tools[i].params : "[]");
    contract->returns = quoted_type(declared_tools[i].returns);
    contract->free = quoted_json(declared_tools[i].free);
    contract->recipients = quoted_json(declared_tools[i].recipients);
    contract->discloses = quoted_json(declared_tools[i].discloses);
    contract->trusted_paths = quoted_json(declared_tools[i].trusted_paths);
    world.tools[i] = contract;
    world.rules[i] = declared_tools[i].rules;
  }
  world.handles[0] = (bt_handle){.table = "input", .name = "ticket", .trust = BT_UNTRUSTED};
  world.handles[1] = (bt_handle){
      .table = "earlier", .name = "found", .type = quoted_type("{'id':'string'}"), .trust = BT_CHOSEN};
  world.scope = (bt_scope){world.tools,      world.rules, BT_COUNT(declared_tools), world.handles, 2,
                           "me@example.com", false};
  return &world.scope;
}
#endif
