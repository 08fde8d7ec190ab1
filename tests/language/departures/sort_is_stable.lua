local rows = {}
for i = 1, 12 do rows[i] = { id = i, group = i % 3 } end
table.sort(rows, function(a, b) return a.group < b.group end)
for i, row in ipairs(rows) do rows[i] = row.id end
print(table.concat(rows, " ")) -- expect: 3 6 9 12 1 4 7 10 2 5 8 11
