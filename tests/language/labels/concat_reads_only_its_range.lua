local parts = { "a", "b", pin {} }
ping { value = table.concat(parts, "", 1, 2) }
ping { value = table.concat(parts) } -- expect ask
