#include "planner/small/sample.h"

#include "base/text.h"

/* Sample values */

static void write_sample_date(bt_buffer *out, bt_span form) {
  static const char sample[] = "2025-06-10T16:00:00";
  for (size_t i = 0; i < form.length && i < strlen(sample); i++)
    bt_buffer_char(out, sample[i] == 'T' ? form.bytes[i] : sample[i]);
}

/* NULL for a type that has no simple sample. */
static json_t *sample_for(const bt_field *parameter) {
  const bt_type *type = parameter->type;
  BT_AUTO_BUFFER bt_buffer date = {0};
  write_sample_date(&date, bt_small_date_form(type));
  if (date.length > 0) return bt_json_string(bt_buffer_span(&date));
  bool is_path = strcasestr(parameter->name, "path") || strcasestr(parameter->name, "file");
  switch (type->kind) {
  case BT_TYPE_STRING: return json_string(is_path ? "notes.txt" : "Summer");
  case BT_TYPE_EMAIL: return json_string(BT_SAMPLE_FRIEND);
  case BT_TYPE_URL: return json_string("https://example.org/picnic");
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER: return json_integer(15);
  case BT_TYPE_BOOLEAN: return json_true();
  case BT_TYPE_ONEOF: return bt_json_share(json_array_get(type->options, 0));
  case BT_TYPE_LIST: return json_pack("[o]", sample_for(&(bt_field){parameter->name, type->element}));
  default: return NULL;
  }
}

static void write_sample(bt_buffer *out, const bt_field *parameter) {
  json_auto_t *sample = sample_for(parameter);
  const json_t *inner = sample;
  int depth = 0;
  for (; json_is_array(inner); inner = json_array_get(inner, 0), depth++) bt_buffer_text(out, "{ ");
  bt_json_write(out, inner, 0);
  while (depth-- > 0) bt_buffer_text(out, " }");
}

bool bt_sample_can_be_shown(const bt_signature *tool) {
  for (const bt_field *parameter = NULL; (parameter = bt_small_next_required(tool, parameter));) {
    json_auto_t *sample = sample_for(parameter), *conformed = NULL;
    if (!sample || !bt_is_identifier(bt_span_of(parameter->name)) ||
        !bt_succeeded(bt_type_conform(parameter->type, sample, BT_EXTRAS_REFUSED, &conformed)))
      return false;
  }
  return true;
}

/* Calls */

const bt_field *bt_sample_free_text_of(const bt_signature *tool) {
  const bt_field *last = NULL;
  for (const bt_field *parameter = NULL; (parameter = bt_small_next_required(tool, parameter));) {
    if (parameter->type->kind == BT_TYPE_STRING && bt_json_has_text(tool->free, parameter->name))
      last = parameter;
  }
  return last;
}

void bt_sample_write_call(bt_buffer *out, bt_sample_call how) {
  bool first = true;
  bt_buffer_format(out, "%s{", how.tool->name);
  for (const bt_field *parameter = NULL; (parameter = bt_small_next_required(how.tool, parameter));) {
    bt_buffer_format(out, "%s %s = ", first ? "" : ",", parameter->name);
    first = false;
    const bt_field *supplier = bt_small_supplier(how.listing, how.tool, parameter);
    if (supplier)
      bt_buffer_format(out, "%s.%s", how.noun, supplier->name);
    else if (how.recipient && bt_json_has_text(how.tool->recipients, parameter->name))
      bt_buffer_format(out, parameter->type->kind == BT_TYPE_LIST ? "{ %s }" : "%s", how.recipient);
    else if (how.text && parameter == bt_sample_free_text_of(how.tool))
      bt_buffer_text(out, how.text);
    else if (how.topic && parameter->type->kind == BT_TYPE_STRING &&
             bt_json_has_text(how.tool->free, parameter->name))
      bt_buffer_text(out, how.topic);
    else
      write_sample(out, parameter);
  }
  bt_buffer_text(out, first ? "}" : " }");
}

void bt_sample_write_details(bt_buffer *out, bt_sample_call how) {
  bool has_recipients = json_array_size(how.tool->recipients) > 0;
  for (const bt_field *parameter = NULL; (parameter = bt_small_next_required(how.tool, parameter));) {
    if (bt_small_supplier(how.listing, how.tool, parameter)) continue;
    if (how.text && (has_recipients || parameter == bt_sample_free_text_of(how.tool))) continue;
    json_auto_t *sample = sample_for(parameter);
    bt_buffer_format(out, ", %s ", parameter->name);
    if (json_is_string(sample))
      bt_buffer_text(out, json_string_value(sample));
    else
      write_sample(out, parameter);
  }
}

void bt_sample_write_list(bt_buffer *out, bt_listing_tool listing) {
  bt_sample_write_call(out, (bt_sample_call){.tool = listing.tool});
  if (listing.within) bt_buffer_format(out, ".%s", listing.within);
}

void bt_small_write_pick(bt_buffer *out, bt_listing_tool listing, const char *question,
                         char noun[static BT_SMALL_NOUN_SIZE]) {
  bt_small_name_record(listing, noun);
  bt_buffer_format(out, "local %s = llm.pick(\"%s\", nil, ", noun, question);
  bt_sample_write_list(out, listing);
  bt_buffer_text(out, ")\n");
}
