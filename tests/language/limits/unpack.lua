print(select("#", table.unpack({}, 1, 100000))) -- expect: 100000
table.unpack({}, 1, 1000000) -- expect runtime error: too many results to unpack
