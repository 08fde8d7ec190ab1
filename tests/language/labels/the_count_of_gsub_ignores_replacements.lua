local text, count = ("a a"):gsub("a", function() return pin {} end)
ping { value = count }
ping { value = text } -- expect ask
