local function pair()
  local count = 0
  return function() count = count + 1 end, function() return count end
end
local bump, read = pair()
local _, other = pair()
bump()
bump()
print(read(), other()) -- expect: 2 | 0
