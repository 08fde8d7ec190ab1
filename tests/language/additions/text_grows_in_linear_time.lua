local text, report = "", { body = "" }
for i = 1, 200000 do
  text = text .. i % 10 .. "line\n"
  report.body = report.body .. "x"
end
print(#text, text:sub(-5, -2), #report.body) -- expect: 1200000 | line | 200000
