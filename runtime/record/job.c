#include "runtime/record/job.h"

#define OPTIONAL(member, type) BT_FIELD(bt_job, member, type, .flags = BT_OPTIONAL)
static const bt_record_field job_shape[] = {
    BT_FIELD(bt_job, version, BT_FIELD_INTEGER),
    OPTIONAL(request, BT_FIELD_TEXT),
    OPTIONAL(instructions, BT_FIELD_TEXT),
    OPTIONAL(plan, BT_FIELD_STRING),
    OPTIONAL(user, BT_FIELD_TEXT),
    OPTIONAL(requester, BT_FIELD_TEXT),
    OPTIONAL(timezone, BT_FIELD_TEXT),
    OPTIONAL(inputs, BT_FIELD_VALUE),
    OPTIONAL(trusted_inputs, BT_FIELD_LIST),
    OPTIONAL(handles, BT_FIELD_VALUE),
    {"continue", BT_FIELD_TEXT, .offset = offsetof(bt_job, previous), .flags = BT_OPTIONAL},
    OPTIONAL(turns, BT_FIELD_OBJECT),
    OPTIONAL(earlier_turns, BT_FIELD_INTEGER),
    OPTIONAL(audience, BT_FIELD_VALUE),
    OPTIONAL(tools, BT_FIELD_VALUE),
    OPTIONAL(client_tools, BT_FIELD_VALUE),
    OPTIONAL(caller_tools, BT_FIELD_LIST),
    OPTIONAL(traceparent, BT_FIELD_TEXT),
    OPTIONAL(returns, BT_FIELD_VALUE),
    OPTIONAL(first_call, BT_FIELD_TEXT),
    OPTIONAL(terms_digest, BT_FIELD_TEXT),
    BT_FIELD(bt_job, dialogue, BT_FIELD_RECORD, .flags = BT_OPTIONAL, .shape = bt_dialogue_shape),
    OPTIONAL(tag, BT_FIELD_VALUE),
    OPTIONAL(now, BT_FIELD_VALUE),
    OPTIONAL(guard, BT_FIELD_OBJECT),
    BT_FIELD(bt_job, seed, BT_FIELD_INTEGER),
    BT_FIELD(bt_job, time, BT_FIELD_INTEGER),
    BT_FIELD(bt_job, has_secrets, BT_FIELD_FLAG),
    BT_FIELD(bt_job, config_named, BT_FIELD_FLAG),
    OPTIONAL(config, BT_FIELD_TEXT),
    {0},
};

void bt_job_clear(bt_job *job) {
  json_decref(job->stored);
  *job = (bt_job){0};
}

static bt_status decode(json_t *stored, bt_job *out) {
  int64_t format;
  BT_TRY(bt_record_format(stored, "version", &format));
  if (format == 1) BT_TRY(bt_record_spell_out(job_shape, stored));
  return bt_record_read(job_shape, stored, out);
}

bt_status bt_job_decode(json_t *stored, bt_job *out) {
  *out = (bt_job){.stored = json_incref(stored)};
  return bt_within(decode(stored, out), "the run's job cannot be read");
}

bt_status bt_job_from_keys(json_t *keys, bt_job *out) {
  BT_TRY(bt_json_set(keys, "version", json_integer(BT_RECORD_FORMAT)));
  BT_TRY(bt_record_spell_out(job_shape, keys));
  return bt_job_decode(keys, out);
}

bt_terms bt_job_terms(const bt_job *job) {
  return (bt_terms){true,         job->instructions, job->client_tools,
                    job->returns, job->first_call,   job->terms_digest};
}

bt_job bt_job_under(const bt_job *job, const bt_terms *terms) {
  bt_job revised = *job;
  revised.instructions = terms->instructions;
  revised.client_tools = terms->client_tools;
  revised.returns = terms->returns;
  revised.first_call = terms->first_call;
  revised.terms_digest = terms->digest;
  return revised;
}

const char *bt_job_owner(const bt_job *job) { return job->user ? job->user : ""; }

int64_t bt_job_clock(const bt_job *job, int64_t real_ms) {
  double fixed = json_number_value(job->now);
  return fixed > 0 && fixed < BT_LATEST_SECOND ? (int64_t)fixed : real_ms / 1000;
}

bool bt_job_is_same_work(const bt_job *first, const bt_job *second) {
  static const char *const keys[] = {
      "request",      "plan",  "inputs",    "trusted_inputs", "continue", "handles",    "audience",
      "client_tools", "tools", "requester", "instructions",   "returns",  "first_call", "caller_tools"};
  for (size_t i = 0; i < BT_COUNT(keys); i++)
    if (!json_equal(json_object_get(first->stored, keys[i]), json_object_get(second->stored, keys[i])))
      return false;
  return true;
}
