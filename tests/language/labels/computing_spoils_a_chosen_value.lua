local id = inbox {}[1].id
print(guarded { value = id }) -- expect: nil
guarded { value = id .. "" } -- expect ask
