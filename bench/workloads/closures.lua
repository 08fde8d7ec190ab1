-- Short-lived closures, shared variables, and iterators written in Lua.
local function range(last)
  local at = 0
  return function() at = at + 1; if at <= last then return at end end
end
local function fold(list, combine, value)
  for i = 1, #list do value = combine(value, list[i]) end
  return value
end
total = 0
for round = 1, 100000 do
  local list = {}
  for n in range(round % 5 + 7) do list[#list + 1] = n end
  total = total + fold(list, function(sum, n) return sum + n * round end, 0)
end
local start = seed{}
for round = start, 100000 do
  local count = 0
  for n in range(start) do count = count + n end
  if count % 3 == round % 3 then total = total + count end
end
print(total)
