local next_word = ("a b c"):gmatch("%a")
ping { value = next_word() }
if pin {} == 5 then next_word() end
ping { value = next_word() } -- expect ask
