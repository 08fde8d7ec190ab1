local list, state = {}, 1
for i = 1, 1000 do
  state = state * 75 % 65537
  list[i] = state
end
table.sort(list, function(a, b) return a > b end)
print(list[1], list[500], list[1000]) -- expect: 65488 | 32728 | 35
table.sort(list)
print(list[1], list[500], list[1000]) -- expect: 35 | 32628 | 65488
