pcall(string.rep, "x", 1 << 30) -- expect limit error: memory
