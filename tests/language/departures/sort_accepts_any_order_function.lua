local list = { 3, 1, 2, 1, 3, 1 }
table.sort(list, function(a, b) return a <= b end)
print(table.concat(list)) -- expect: 111233
