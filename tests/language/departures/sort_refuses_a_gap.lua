local list = { 3, 1, 2 }
local function shrink(a, b)
  list[3] = nil
  return a < b
end
table.sort(list, shrink) -- expect runtime error: a list whose element 3 is nil
