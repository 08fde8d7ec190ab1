/* What outlives a run: the labels of places, the recipients that a user has used, and notes. */
#include "runtime/journal/lease.h"
#include <sodium.h>

/* A place can be longer than an index allows, so it is indexed by its first bytes. They are written in
 * hexadecimal, where everything that starts with a stem sorts below the stem followed by "g". */
#define STEM_BYTES 160
typedef struct {
  char text[2 * STEM_BYTES + 2];
} stem;

static stem stem_of(const char *place) {
  stem result = {0};
  sodium_bin2hex(result.text, sizeof result.text, (const unsigned char *)place, strnlen(place, STEM_BYTES));
  return result;
}

/* "shared", or "user:" and a name. */
static bt_status scope_of(const char *user, char **out) {
  BT_TRY(bt_journal_check_name("the user's name", user));
  return user ? bt_format(out, "user:%s", user) : bt_format(out, "shared");
}

static bt_status run_statement(bt_connection *connection, void *statement) {
  return bt_sql_do(connection, *(bt_statement *)statement);
}

/* Gives one column of the statement's rows, as a list. */
static bt_status select_column(bt_journal *journal, bt_statement statement, const char *column, bool is_json,
                               json_t **out) {
  json_auto_t *rows = NULL, *values = NULL;
  BT_TRY(bt_journal_select(journal, statement, &rows));
  BT_TRY(bt_json_made(json_array(), &values));
  for (bt_walk row = {.list = rows}; bt_walk_next(&row);) {
    if (is_json) BT_TRY(bt_row_parse(row.value, column));
    BT_TRY(bt_json_append(values, json_incref(json_object_get(row.value, column))));
  }
  *out = bt_steal(&values);
  return BT_OK;
}

bt_status bt_journal_label_add(bt_lease *lease, const char *user, const char *place, const json_t *label,
                               bt_write how) {
  BT_AUTO_FREE char *scope = NULL, *text = NULL;
  BT_TRY(scope_of(user, &scope));
  BT_TRY(bt_json_text(label, BT_JSON_SORTED, &text));
  bt_hash digest = bt_hash_fields((bt_span[]){bt_span_of(text), bt_span_of(place)}, 2);
  stem start = stem_of(place);
  /* Never buffered: another run may read the place as soon as it is written. */
  return bt_lease_write(lease, how, run_statement,
                        &BT_SQL("INSERT INTO bt_labels VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                                BT_SQL_TEXT(scope), BT_SQL_TEXT(start.text), BT_SQL_TEXT(digest.text),
                                BT_SQL_TEXT(place), BT_SQL_TEXT(text)));
}

bt_status bt_journal_labels(bt_journal *journal, const char *user, const char *place, bool prefix,
                            json_t **out) {
  BT_AUTO_FREE char *scope = NULL;
  BT_TRY(scope_of(user, &scope));
  stem start = stem_of(place), end = start;
  end.text[strlen(end.text)] = 'g';
  bt_statement exact =
      BT_SQL("SELECT label FROM bt_labels WHERE scope = $1 AND stem = $2 AND place = $3 ORDER BY label",
             BT_SQL_TEXT(scope), BT_SQL_TEXT(start.text), BT_SQL_TEXT(place));
  bt_statement under =
      BT_SQL("SELECT DISTINCT label FROM bt_labels WHERE scope = $1 AND stem >= $2 AND stem < $3"
             " AND substr(place, 1, length($4)) = $4 ORDER BY label",
             BT_SQL_TEXT(scope), BT_SQL_TEXT(start.text), BT_SQL_TEXT(end.text), BT_SQL_TEXT(place));
  return select_column(journal, prefix ? under : exact, "label", true, out);
}

bt_status bt_journal_labels_by_place(bt_journal *journal, const char *user, const char *prefix,
                                     json_t **out) {
  BT_AUTO_FREE char *scope = NULL;
  BT_TRY(scope_of(user, &scope));
  stem start = stem_of(prefix), end = start;
  end.text[strlen(end.text)] = 'g';
  return bt_journal_select(
      journal,
      BT_SQL("SELECT place, label FROM bt_labels WHERE scope = $1 AND stem >= $2 AND stem < $3"
             " AND substr(place, 1, length($4)) = $4 ORDER BY label",
             BT_SQL_TEXT(scope), BT_SQL_TEXT(start.text), BT_SQL_TEXT(end.text), BT_SQL_TEXT(prefix)),
      out);
}

/* Recipients share the table of labels, in a scope that no place has. */
static bt_status recipients_scope(const char *user, char **out) {
  BT_TRY(bt_journal_check_name("the user's name", user));
  return bt_format(out, "recipients:%s", user);
}

typedef struct {
  const char *scope, *tool;
  const json_t *recipients;
} reached;

static bt_status store_recipients(bt_connection *connection, void *context) {
  const reached *them = context;
  bt_hash tool = bt_hash_fields((bt_span[]){bt_span_of(them->tool)}, 1);
  for (bt_walk each = {.of = them->recipients}; bt_walk_next(&each);) {
    if (!json_is_string(each.value)) continue;
    bt_hash name = bt_hash_fields((bt_span[]){bt_json_span(each.value)}, 1);
    BT_TRY(bt_sql_do(connection,
                     BT_SQL("INSERT INTO bt_labels VALUES ($1, $2, $3, $4, 'null') ON CONFLICT DO NOTHING",
                            BT_SQL_TEXT(them->scope), BT_SQL_TEXT(name.text), BT_SQL_TEXT(tool.text),
                            BT_SQL_TEXT(them->tool))));
  }
  return BT_OK;
}

bt_status bt_journal_recipients_add(bt_lease *lease, const char *user, const char *tool,
                                    const json_t *recipients) {
  BT_AUTO_FREE char *scope = NULL;
  BT_TRY(recipients_scope(user, &scope));
  return bt_lease_write(lease, BT_WRITE_KEPT, store_recipients, &(reached){scope, tool, recipients});
}

bt_status bt_journal_recipient_uses(bt_journal *journal, const char *user, bt_span recipient, json_t **out) {
  BT_AUTO_FREE char *scope = NULL;
  BT_TRY(recipients_scope(user, &scope));
  bt_hash name = bt_hash_fields(&recipient, 1);
  return select_column(journal,
                       BT_SQL("SELECT place FROM bt_labels WHERE scope = $1 AND stem = $2 ORDER BY place",
                              BT_SQL_TEXT(scope), BT_SQL_TEXT(name.text)),
                       "place", false, out);
}

bt_status bt_journal_note_set(bt_lease *lease, const char *user, const char *name, const json_t *value) {
  BT_AUTO_FREE char *scope = NULL, *text = NULL;
  BT_TRY(scope_of(user, &scope));
  BT_TRY(bt_journal_check_name("the note's name", name));
  if (value) BT_TRY(bt_json_text(value, 0, &text));
  bt_statement set = BT_SQL(
      "INSERT INTO bt_notes VALUES ($1, $2, $3) ON CONFLICT (scope, name) DO UPDATE SET body = excluded.body",
      BT_SQL_TEXT(scope), BT_SQL_TEXT(name), BT_SQL_TEXT(text));
  bt_statement erase =
      BT_SQL("DELETE FROM bt_notes WHERE scope = $1 AND name = $2", BT_SQL_TEXT(scope), BT_SQL_TEXT(name));
  return bt_lease_write(lease, BT_WRITE_KEPT, run_statement, value ? &set : &erase);
}

bt_status bt_journal_note_get(bt_journal *journal, const char *user, const char *name, json_t **out) {
  BT_AUTO_FREE char *scope = NULL;
  BT_TRY(scope_of(user, &scope));
  BT_TRY(bt_journal_check_name("the note's name", name));
  json_auto_t *found = NULL;
  BT_TRY(select_column(journal,
                       BT_SQL("SELECT body FROM bt_notes WHERE scope = $1 AND name = $2", BT_SQL_TEXT(scope),
                              BT_SQL_TEXT(name)),
                       "body", true, &found));
  *out = json_array_size(found) ? json_incref(json_array_get(found, 0)) : json_null();
  return BT_OK;
}

bt_status bt_journal_note_list(bt_journal *journal, const char *user, json_t **out) {
  BT_AUTO_FREE char *scope = NULL;
  BT_TRY(scope_of(user, &scope));
  return select_column(journal,
                       BT_SQL("SELECT name FROM bt_notes WHERE scope = $1 ORDER BY name", BT_SQL_TEXT(scope)),
                       "name", false, out);
}
