local before, now, after = os.time(), date.now(), os.time()
local at = date.parse(now).timestamp
print(before <= at and at <= after, now:match("^%d+%-%d%d%-%d%dT%d%d:%d%d:%d%dZ$") == now) -- expect: true | true
