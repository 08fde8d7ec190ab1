print(("hello world"):gsub("(%w+) (%w+)", "%2 %1 100%%")) -- expect: world hello 100% | 1
print(("abc"):gsub("", "-")) -- expect: -a-b-c- | 4
print(("aaa"):gsub("^a", "b")) -- expect: baa | 1
print(("$name is $age"):gsub("%$(%w+)", { name = "Ann" })) -- expect: Ann is $age | 2
print(("1 2 3"):gsub("%d", function(digit) return digit ~= "2" and digit * 2 end)) -- expect: 2 2 6 | 3
print(("a b"):gsub("%a", function(letter) return (letter:rep(2):gsub(".", string.upper, 1)) end))
-- expect: Aa Bb | 2
