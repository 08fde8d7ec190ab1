local function count(...) return select("#", ...) end
local function rest(_, ...) return ... end
print(count(), count(nil), count(nil, nil), count(rest(1, 2, 3)), count((rest(1, 2, 3))))
-- expect: 0 | 1 | 2 | 2 | 1
print(select(-1, "a", "b"), select(2, "a", "b", "c")) -- expect: b | b | c
print(#{ rest(1, 2, 3), rest(1, 2, 3) }, table.pack(nil, nil).n) -- expect: 3 | 2
