print((pcall(json.decode, "[1"))) -- expect: false
local ok, value = pcall(json.decode, '{"a":[7]}')
print(ok, value.a[1]) -- expect: true | 7
print(pcall(string.find, "abc", "(b)")) -- expect: true | 2 | 2 | b
print(pcall(select, 2, "a", "b", "c")) -- expect: true | b | c
print(pcall(error, "mine")) -- expect: false | mine
print(pcall(assert, 1, 2)) -- expect: true | 1 | 2
print((pcall(string.rep)), (pcall(os.date, "%Ez")), (pcall(date.now))) -- expect: false | false | true
print(pcall(string.gsub, "a", "a", "b")) -- expect: true | b | 1
print(select("#", pcall(table.unpack, {}, 1, 300))) -- expect: 301
local loop = {}
loop.self = loop
print((pcall(json.encode, loop))) -- expect: false
pcall(string.gsub, "a", "a", string.upper) -- expect runtime error: given a function
