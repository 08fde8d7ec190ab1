print(7 // 2, 7.0 // 2, -7 // 2, 7 / 2, 2 ^ 10) -- expect: 3 | 3.0 | -4 | 3.5 | 1024.0
print(-7 % 3, 7 % -3, 5.5 % 2, -5 % math.huge) -- expect: 2 | -2 | 1.5 | inf
print(math.maxinteger + 1 == math.mininteger, math.mininteger // -1) -- expect: true | -9223372036854775808
print(1 == 1.0, 9007199254740993 == 2 ^ 53, math.maxinteger < 2 ^ 63) -- expect: true | false | true
print(1e15, 1e14, -0.0, 1 / 0, 0.1 + 0.2, 100 // 1e-308) -- expect: 1e+15 | 1e+14 | -0.0 | inf | 0.3 | inf
print(5 & 3, 5 | 3, 5 ~ 3, ~0, 1 << 63, 1 << 64, -1 >> 1, 2.0 | 1)
-- expect: 1 | 7 | 6 | -1 | -9223372036854775808 | 0 | 9223372036854775807 | 3
