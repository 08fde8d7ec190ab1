local start = (" "):rep(2000) .. " "
start = start .. "1"
local longer, other = start .. "2", start .. "3"
print(tonumber(start), tonumber(longer), tonumber(other), tonumber(longer .. "4")) -- expect: 1 | 12 | 13 | 124
print(#(other .. other), start < longer, ({ [longer] = true })[(" "):rep(2001) .. "12"]) -- expect: 4006 | true | true

local cut = other .. "\xC3"
local whole = cut .. "\xA9"
print(utf8.len(whole), utf8.len(cut)) -- expect: 2004 | nil | 2004
print(utf8.offset(cut, 2005), utf8.codepoint(whole, -2)) -- expect: 2005 | 233
