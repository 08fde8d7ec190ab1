local zero = #"" -- expect runtime error: attempt to divide by zero
print(1 // zero)
