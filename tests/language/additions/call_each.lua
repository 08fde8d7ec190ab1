local results = call_each(double, { { n = 1 }, { n = 2 }, { n = 5 } })
print(table.concat(results, " "), #call_each(double, {})) -- expect: 2 4 10 | 0
print(#call_each(inbox, { {}, {} })[2]) -- expect: 2
call_each(double, { { n = 1 }, json.decode("7") }) -- expect runtime error: element 2 of call_each's list
