-- "Run the tests, and collect the TODO comments in TODO.md." Nothing here asks.
local lines = {}
for _, found in ipairs(files.search{ text = "TODO:", name = "*.sh" }) do
  lines[#lines + 1] = ("- %s:%d %s"):format(found.path, found.line, found.text:match("TODO: (.*)"))
end
files.write{ path = "project/TODO.md", content = table.concat(lines, "\n") .. "\n" }
return shell{ command = "sh test.sh" }.stdout
