print(math.floor(-0.5), math.ceil(0.5), math.floor(1e100), math.fmod(-7, 3), math.abs(math.mininteger))
-- expect: -1 | 1 | 1e+100 | -1 | -9223372036854775808
print(math.max(1, 2.5), math.min("2030-01-02", "2029-12-31"), math.tointeger(3.0), math.log(8, 2))
-- expect: 2.5 | 2029-12-31 | 3 | 3.0
