-- luacheck: globals csv
csv = (csv or "") .. "a,b"
print(csv) -- expect: a,b
