local calls = { { value = "hello" } }
call_each(ping, calls)
if pin{} == 5 then calls[1] = nil end
call_each(ping, calls) -- expect ask
