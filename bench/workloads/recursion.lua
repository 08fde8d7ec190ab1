-- Calls that return from labelled branches.
local function paths(rows, columns)
  if rows == 0 or columns == 0 then return 1 end
  return paths(rows - 1, columns) + paths(rows, columns - 1)
end
print(paths(seed{} + 5, 12))
