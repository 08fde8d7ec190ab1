local seen = {}
for i = 3, 1, -1 do seen[#seen + 1] = i end
for x = 1, 2, 0.5 do seen[#seen + 1] = x end
for i = math.maxinteger - 1, math.maxinteger do seen[#seen + 1] = i % 10 end
for _ = 1, 0 do seen[#seen + 1] = "never" end
print(table.concat(seen, " ")) -- expect: 3 2 1 1.0 1.5 2.0 6 7
