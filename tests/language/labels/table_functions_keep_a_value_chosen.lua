local ids = {}
for _, mail in ipairs(inbox {}) do table.insert(ids, 1, mail.id) end
table.sort(ids)
table.move(ids, 1, 2, 2)
guarded { value = assert(select(2, table.unpack(ids))) }
guarded { value = table.remove(ids) }
guarded { value = table.concat(ids, "", 1, 1) } -- expect ask
