for key, value in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do print(key, value) end
for field in ("x,,y"):gmatch("[^,]*") do print("<" .. field .. ">") end
-- expect: a | 1
-- expect: b | 2
-- expect: <x>
-- expect: <>
-- expect: <y>
