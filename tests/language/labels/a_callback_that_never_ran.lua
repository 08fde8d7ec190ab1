local found, other = false, false
string.gsub(tostring(pin {}), "5", function() found = true end)
ping { value = other }
ping { value = found } -- expect ask
