json.decode('{"a":1,"a":2}') -- expect runtime error: duplicate
