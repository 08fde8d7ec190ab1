print(1 // #"") -- expect runtime error: attempt to divide by zero
