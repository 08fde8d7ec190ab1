print(assert(1, "unused", 3)) -- expect: 1 | unused | 3
error("stop " .. #"here") -- expect runtime error: stop 4
