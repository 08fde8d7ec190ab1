local function show(text, options) print(json.encode(csv.decode(text, options))) end
show('a,b\r\n"x, ""y""","1\n2"\r\n') -- expect: [{"a":"x, \"y\"","b":"1\n2"}]
show("\u{FEFF}Name ;Sum, EUR;\rA;1,5;\r;;\r\rB") -- expect: [{"Name":"A","Sum, EUR":"1,5"},{"Name":"B","Sum, EUR":""}]
show("Report, May\n\na\tb\n007\t2\n") -- expect: [{"a":"007","b":"2"}]
show("Title,\n,\na,b\n1,2") -- expect: [{"a":"1","b":"2"}]
show("sep=|\na,x|b\n1,2|3") -- expect: [{"a,x":"1,2","b":"3"}]
show("sum\n1,5\n2,5\n3") -- expect: [{"sum":"1,5"},{"sum":"2,5"},{"sum":"3"}]
show("name\nDoe, J\nRoe, A") -- expect: [{"name":"Doe, J"},{"name":"Roe, A"}]
show(",a,a\n0,1,2") -- expect: [{"column 1":"0","a":"1","a 2":"2"}]
show("Account;12\na;b;c\n1;2;3", { header = 2 }) -- expect: [{"a":"1","b":"2","c":"3"}]
show("a:b\n1:2", { separator = ":" }) -- expect: [{"a":"1","b":"2"}]
show("\n```csv\r\na,b\r\n1,2\r\n```\r\n") -- expect: [{"a":"1","b":"2"}]
show('a, b, c\n1, x y, " z"') -- expect: [{"a":"1","b":"x y","c":" z"}]
show("a,b\n1, kept") -- expect: [{"a":"1","b":" kept"}]
print(#csv.decode(""), #csv.decode("a,b\n")) -- expect: 0 | 0
for text, cause in pairs({
  ["a,b\n1,2\n3,4,5"] = "line 3 has a value in column 3",
  ['a,b\n1,"2\n3,4'] = "line 2 has a quote",
  ["# One\na,b\n1,2\n3,4\n\n# Two\nc,d"] = "line 6 starts another sheet",
}) do
  assert(select(2, pcall(csv.decode, text)):find(cause), cause)
end
