local t = { [1.0] = "one", [true] = "yes", [2 ^ 53] = "big", ["1"] = "text" }
print(t[1], t[true], t[9007199254740992], t["1"], #t) -- expect: one | yes | big | text | 1
