local id = inbox {}[1].id
print(guarded { value = id }) -- expect: nil
guarded { value = tostring(id) } -- expect ask
