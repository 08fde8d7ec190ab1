print(select("#", ("a"):rep(33):match(("(a)"):rep(32)))) -- expect: 32
print(("a"):rep(33):match(("(a)"):rep(33))) -- expect runtime error: too many captures
