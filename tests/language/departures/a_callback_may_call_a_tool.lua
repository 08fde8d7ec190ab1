print((("1 2"):gsub("%d", function(digit) return digit + pin {} end))) -- expect: 5 6
local list = { 1, 7, 5 }
table.sort(list, function(a, b) return math.abs(a - pin {}) < math.abs(b - pin {}) end)
print(table.concat(list, " ")) -- expect: 5 1 7
