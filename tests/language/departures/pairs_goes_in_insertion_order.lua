local keys = {}
for key in pairs({ zebra = 1, apple = 2, mango = 3 }) do keys[#keys + 1] = key end
print(table.concat(keys, " ")) -- expect: zebra apple mango
