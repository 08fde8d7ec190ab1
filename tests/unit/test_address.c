/* Addresses are only classified here: nothing is dialled. */
#include "base/address.h"
#include "base/status.h"

#include <setjmp.h>

#include <cmocka.h>

static bt_address parsed(const char *text) {
  bt_address address;
  if (!bt_address_parse(text, &address)) fail_msg("%s was not read", text);
  return address;
}

static void expect_all(bt_address_class kind, const char *const *texts) {
  for (; *texts; texts++)
    if (bt_address_classify(parsed(*texts)) != kind)
      fail_msg("%s is not %s", *texts, bt_address_class_text(kind));
}
#define EXPECT(kind, ...) expect_all(kind, (const char *const[]){__VA_ARGS__, NULL})

static void every_spelling_has_its_class(void **state) {
  (void)state;
  EXPECT(BT_ADDRESS_LOCAL, "127.0.0.1", "127.1", "2130706433", "0x7f000001", "0177.0.0.1", "0", "::", "::1",
         "[::1]", "::ffff:127.0.0.1", "::ffff:7f00:1", "::127.0.0.1", "::ffff:0:127.0.0.1", "64:ff9b::7f00:1",
         "2002:7f00:1::");
  EXPECT(BT_ADDRESS_PRIVATE, "10.0.0.1", "172.16.0.0", "172.31.255.255", "192.168.1.1", "100.64.0.1",
         "fd12::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1");
  EXPECT(BT_ADDRESS_LINK_LOCAL, "169.254.1.1", "fe80::1", "febf::1");
  EXPECT(BT_ADDRESS_METADATA, "169.254.169.254", "::ffff:a9fe:a9fe", "fd00:ec2::254", "168.63.129.16");
  EXPECT(BT_ADDRESS_MULTICAST, "224.0.0.1", "239.255.255.255", "ff02::1");
  EXPECT(BT_ADDRESS_RESERVED, "255.255.255.255", "198.19.0.1", "2001::1", "2001:db8::1", "64:ff9b:1::1");
  EXPECT(BT_ADDRESS_PUBLIC, "172.15.255.255", "172.32.0.0", "11.0.0.0", "2600::1", "64:ff9b::b00:1");
}

static void other_text_is_no_address(void **state) {
  (void)state;
  static const char *const texts[] = {"", "example.com", "1.2.3.4 x", "1.2.3.4.5", "[1.2.3.4]", "[]", "face"};
  bt_address address;
  for (size_t i = 0; i < BT_COUNT(texts); i++) assert_false(bt_address_parse(texts[i], &address));
}

static void ranges_end_where_they_say(void **state) {
  (void)state;
  bt_address_range range;
  assert_true(bt_address_range_parse("11.2.0.0/15", &range));
  assert_true(bt_address_within(parsed("11.3.255.255"), range));
  assert_true(bt_address_within(parsed("64:ff9b::b02:1"), range));
  assert_false(bt_address_within(parsed("11.4.0.0"), range));
  assert_false(bt_address_range_parse("11.0.0.0/33", &range));
  assert_false(bt_address_range_parse("::/129", &range));
  assert_false(bt_address_range_parse("11.0.0.0/", &range));
}

static void a_mapped_address_is_written_as_ipv4(void **state) {
  (void)state;
  char text[INET6_ADDRSTRLEN];
  bt_address_write(parsed("::ffff:7f00:1"), text);
  assert_string_equal(text, "127.0.0.1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_spelling_has_its_class),
      cmocka_unit_test(other_text_is_no_address),
      cmocka_unit_test(ranges_end_where_they_say),
      cmocka_unit_test(a_mapped_address_is_written_as_ipv4),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
