print(#("a"):rep(300):match(("a?"):rep(200) .. "a")) -- expect: 201
print(#("a"):rep(300):match(("a?"):rep(201) .. "a")) -- expect runtime error: pattern too complex
