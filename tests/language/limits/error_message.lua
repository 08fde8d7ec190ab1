error(("x"):rep(4001)) -- expect runtime error: x (cut short)
