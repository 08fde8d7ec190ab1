local five = string.rep("5", 1)
print(five + 1, five * "2.0", 10 .. 20, 1.5 .. "") -- expect: 6 | 10.0 | 1020 | 1.5
print(tonumber("0x1p4"), tonumber(" 12 "), tonumber("1e"), tonumber("inf"), tonumber("zz", 36))
-- expect: 16.0 | 12 | nil | nil | 1295
print(tonumber("9223372036854775807"), tonumber("9223372036854775808"), tonumber(".5"), tonumber("5."))
-- expect: 9223372036854775807 | 9.2233720368548e+18 | 0.5 | 5.0
