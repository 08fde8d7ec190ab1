print(("a.b"):find(".", 1, true)) -- expect: 2 | 2
print(("key = value"):find("(%w+)%s*=%s*(%w+)")) -- expect: 1 | 11 | key | value
print(("  padded  "):match("^%s*(.-)%s*$"), ("f(a(b))c"):match("%b()"), ("abc"):match("()b()"))
-- expect: padded | (a(b)) | 2 | 3
print(("THE (quick) fox"):match("%f[%l]%a+"), ([[say "hi" now]]):match([[(["'])(.-)%1]]))
-- expect: quick | " | hi
print(("abc"):find("", 4), ("abc"):find("", 5), ("a-b"):match("[a%-]+"), ("a]"):match("[]]"))
-- expect: 4 | nil | a- | ]
