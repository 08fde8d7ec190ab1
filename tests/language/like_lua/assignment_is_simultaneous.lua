local list, i = { "a", "b" }, 1
list[1], list[2] = list[2], list[1]
i, list[i] = i + 1, "c"
print(list[1], list[2], i) -- expect: c | a | 2
