local function show(rows, options) print((csv.encode(rows, options):gsub("\n", "/"))) end
show({ { a = 1, b = 'x, "y"' }, { c = true, a = -2.5 } }) -- expect: a,b,c/1,"x, ""y""",/-2.5,,true/
show({ { "=1+1", "+49", "-A1", "@x", " =1", "-12.5", "a;=1" } }) -- expect: '=1+1,'+49,'-A1,'@x,' =1,-12.5,"a;=1"/
show({ { ["=a"] = 1, b = 2 } }, { columns = { "b", "=a" }, separator = ";" }) -- expect: b;'=a/2;1/
csv.encode({ { a = {} } }) -- expect runtime error: a cell is a table
