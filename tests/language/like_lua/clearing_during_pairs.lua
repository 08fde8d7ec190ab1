local t = { a = 1, b = 2, c = 3, 4, 5 }
local sum = 0
for key, value in pairs(t) do
  sum, t[key] = sum + value, nil
end
print(sum, next(t)) -- expect: 15 | nil
