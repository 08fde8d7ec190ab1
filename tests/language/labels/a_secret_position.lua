local list = { "a", "b", "c", "d", "e" }
table.remove(list, pin {})
ping { value = list[1] } -- expect ask
