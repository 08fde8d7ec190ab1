local first = table.unpack or unpack -- luacheck: ignore 113
local unpack = unpack or table.unpack -- luacheck: ignore 113
print(first({ 1, 2 })) -- expect: 1 | 2
print(unpack({ 3, 4 })) -- expect: 3 | 4
