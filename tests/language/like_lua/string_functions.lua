print(("hello"):sub(-3), ("hello"):sub(2, -2), ("hello"):sub(9), ("ab"):rep(3, "-"), ("ab"):reverse())
-- expect: llo | ell |  | ab-ab-ab | ba
print(("École"):upper(), ("École"):lower(), ("é"):len(), string.char(104, 105), ("hi"):byte(1, -1))
-- expect: ÉCOLE | École | 2 | hi | 104 | 105
print(string.unpack(">i2 z s1", string.pack(">i2 z s1", -2, "ab", "cd"))) -- expect: -2 | ab | cd | 9
