local list, secret = { "a", "b" }, pin {}
table.sort(list, function(a, b) return (a < b) == (secret == 5) end)
ping { value = #list }
ping { value = list[1] } -- expect ask
