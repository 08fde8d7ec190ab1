-- Grouping and counting by labelled keys, pairs, and a queue.
local state, groups, counts = seed{}, {}, {}
for i = 1, 300000 do
  state = (state * 48271) % 2147483647
  local name = "customer " .. state % 20000
  groups[name] = groups[name] or { name = name, orders = {} }
  table.insert(groups[name].orders, state % 500)
  counts[state % 70001] = (counts[state % 70001] or 0) + i % 3
end
local ranked, sum = {}, 0
for _, group in pairs(groups) do
  group.total = 0
  for _, amount in ipairs(group.orders) do group.total = group.total + amount end
  ranked[#ranked + 1] = group
end
table.sort(ranked, function(a, b) return a.total > b.total or a.total == b.total and a.name < b.name end)
for _ = 1, 10 do
  for key, count in pairs(counts) do sum = sum + key % 7 * count end
end
print(ranked[1].name, sum)
