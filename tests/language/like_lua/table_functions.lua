local list = { "b", "d" }
table.insert(list, 1, "a")
table.insert(list, 3, "c")
table.insert(list, "e")
print(table.remove(list, 2), table.remove(list), table.remove({}), table.concat(list, ","))
-- expect: b | e | nil | a,c,d
print(table.unpack(table.move({ 1, 2, 3 }, 1, 3, 2))) -- expect: 1 | 1 | 2 | 3
