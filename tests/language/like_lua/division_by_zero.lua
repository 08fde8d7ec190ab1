local zero = #"" -- expect runtime error: attempt to
print(1 // zero)
