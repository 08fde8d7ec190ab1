ping { value = math.random(9) }
if pin {} == 5 then math.random() end
ping { value = math.random(9) } -- expect ask
