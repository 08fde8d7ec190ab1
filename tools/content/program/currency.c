#include "tools/content/program/currency.h"

#include "base/text.h"
#include "tools/content/program/parser.h"
#include <stdio.h>

/* ISO 4217's codes, some of them withdrawn, and the usual short forms. Any other word is a unit. */
static bool names_currency(const char *word) {
  static const char names[] =
      " AED AFN ALL AMD ANG AOA ARS ATS AUD AWG AZN BAM BBD BDT BEF BGN BHD BIF BMD BND BOB BRL BSD BTN BWP"
      " BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DEM DJF DKK DOP DZD EGP ERN ESP ETB EUR FIM FJD FKP"
      " FRF GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK ITL JMD JOD JPY KES"
      " KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK"
      " MXN MYR MZN NAD NGN NIO NLG NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD"
      " SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD"
      " UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG BTC ETH RMB NIS CFA FCFA Euro euro Euros"
      " euros usd eur gbp chf kr Kr zł Kč Ft lei Lei kn KM din Fr fr SFr DM TL R RM Rp Rs Ksh KSh S/ Bs"
      " р руб грн лв ден дин 円 元 원 đ د.إ ر.س ";
  char wanted[16];
  size_t length = strlen(word);
  if (length > 0 && word[length - 1] == '.') length--;
  if (length + sizeof "  " > sizeof wanted) return false;
  (void)snprintf(wanted, sizeof wanted, " %.*s ", (int)length, word);
  return strstr(names, wanted) != NULL;
}

/* The bytes of the currency sign that `text` starts with, or 0. */
static size_t sign_length(const char *text) {
  static const char *const signs[] = {"$", "¢", "£", "¤",  "¥",  "֏",  "؋", "৳",
                                      "฿", "៛", "﷼", "＄", "￡", "￥", "￦"};
  for (size_t i = 0; i < BT_COUNT(signs); i++)
    if (strncmp(text, signs[i], strlen(signs[i])) == 0) return strlen(signs[i]);
  /* Unicode's block of them, from U+20A0, has the euro and the rupee. */
  return strncmp(text, "\xe2\x82", 2) == 0 && (unsigned char)text[2] >= 0xa0 ? 3 : 0;
}

/* The part of a word that is a currency, which may be empty. A sign keeps its country, as in HK$, but not a
 * scale, as in K$, since the number is given in full. */
static bt_span currency_in_word(char *word) {
  for (const char *at = word; *at; at++) {
    if (!sign_length(at)) continue;
    size_t before = (size_t)(at - word);
    bool is_scale = before == 1 && strchr("KMT", *word);
    if (is_scale || strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != before) before = 0;
    return (bt_span){at - before, before + sign_length(at)};
  }
  if (!names_currency(word)) word[strcspn(word, "/")] = '\0'; /* a rate, as in EUR/h */
  return bt_span_of(names_currency(word) ? word : "");
}

static void add_word(bt_buffer *words, bt_span word) {
  if (words->length > 0 && word.length > 0) bt_buffer_char(words, ' ');
  bt_buffer_add(words, word.bytes, word.length);
}

/* The bytes of the no-break space, wide or narrow, that `text` starts with, or 0. */
static size_t fixed_space_length(const char *text) {
  if (bt_starts_with(text, "\u00a0")) return 2;
  return bt_starts_with(text, "\u202f") ? 3 : 0;
}

/* Adds what a format shows for a positive number to `shown`, but what it marks as a currency, as in [$€-407],
 * to `marked`. */
static void read_shown_text(const char *code, bt_buffer *shown, bt_buffer *marked) {
  for (const char *at = code; *at && *at != ';'; at++) {
    if (*at == '"' || *at == '[') {
      size_t length = strcspn(at + 1, *at == '"' ? "\"" : "]");
      if (*at == '"') bt_buffer_add(shown, at + 1, length);
      if (*at == '[' && at[1] == '$') add_word(marked, (bt_span){at + 2, strcspn(at + 2, "-]")});
      at += length + 1;
      if (!*at) return;
    } else if (strchr("_*", *at) && at[1]) { /* the next character only pads */
      at++;
      while (bt_utf8_continues(at[1])) at++;
      bt_buffer_char(shown, ' ');
    } else if (strncmp(at, "General", strlen("General")) == 0) {
      at += strlen("General") - 1;
      bt_buffer_char(shown, '0');
    } else {
      if (*at == '\\' && at[1]) at++;
      size_t space = fixed_space_length(at);
      bt_buffer_char(shown, space ? ' ' : *at);
      if (space) at += space - 1;
    }
  }
}

const char *currency_of_code(const char *code) {
  BT_AUTO_BUFFER bt_buffer shown = {0}, found = {0};
  read_shown_text(code, &shown, &found);
  BT_AUTO_FREE char *words = parser_need(strdup(bt_buffer_string(&shown)));
  for (char *rest = words; rest;) add_word(&found, currency_in_word(strsep(&rest, " 0#?,()+-:")));
  return found.length > 0 ? parser_need(strdup(bt_buffer_string(&found))) : NULL;
}

const char *currency_with_country(const char *code) {
  static const char *const shared[] = {"[$$-", "[$£-", "[$¥-", "[$kr-"};
  for (size_t i = 0; i < BT_COUNT(shared); i++) {
    const char *found = strstr(code, shared[i]);
    if (found) return parser_need(strndup(found, strcspn(found, "]")));
  }
  return NULL;
}

void currency_write_sum(bt_buffer *out, const char *currency, const char *number) {
  const char *last = currency + strlen(currency) - 1;
  while (last > currency && bt_utf8_continues(*last)) last--;
  bool is_negative = *number == '-';
  bt_buffer_format(out, "%s%s%s%s", is_negative ? "-" : "", currency, sign_length(last) ? "" : " ",
                   number + is_negative);
}
