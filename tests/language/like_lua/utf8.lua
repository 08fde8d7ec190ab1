print(utf8.len("naïve €"), utf8.offset("naïve", 4), utf8.char(72, 8364), utf8.len("a\xff"))
for at, code in utf8.codes("é€") do print(at, code) end
-- expect: 7 | 5 | H€ | nil | 2
-- expect: 1 | 233
-- expect: 3 | 8364
