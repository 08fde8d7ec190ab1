local function find(list) return list[2] end
print(find({ { name = "a" } }).name) -- expect runtime error: attempt to index a nil value
