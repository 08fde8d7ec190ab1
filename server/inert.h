/* Makes untrusted text safe to render as Markdown or HTML: nothing in it loads an image or becomes a link.
 *
 *   ![x](https://a.example/p)   becomes   ![x]\(https[:]//a[.]example/p)
 *   <img src=x>                 becomes   < img src=x>
 *
 * Characters are only added, so a person can still read what was there.
 *
 * A Markdown library is not used: it finds the links that one dialect has, and the client's renderer is
 * unknown. */
#ifndef SERVER_INERT_H
#define SERVER_INERT_H

#include "base/json.h"

/* With `is_json`, the text is a JSON document, and stays a valid one. */
void inert_write(bt_buffer *out, bt_span text, bool is_json);
/* The same, but a link to one of `hosts` stays a link. No image is loaded even from those. */
void inert_write_linked(bt_buffer *out, bt_span text, bool is_json, const json_t *hosts);
/* Each must be a host's name, or "*." and a domain for the hosts beneath it. */
BT_MUST_CHECK bt_status inert_check_hosts(const json_t *hosts);
#endif
