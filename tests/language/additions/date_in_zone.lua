print(date.in_zone("2030-07-01T00:30:00Z", "America/Los_Angeles")) -- expect: 2030-06-30T17:30:00-07:00
print(date.in_zone("2090-01-01T12:00+01:00", "Asia/Kathmandu")) -- expect: 2090-01-01T16:45:00+05:45
print(date.in_zone("2090-07-01T09:00", "Europe/Berlin")) -- expect: 2090-07-01T09:00:00+02:00
print(date.in_zone("2024-03-31T02:30", "Europe/Berlin")) -- expect: 2024-03-31T03:30:00+02:00
print(date.in_zone("2024-10-27T02:30", "Europe/Berlin")) -- expect: 2024-10-27T02:30:00+02:00
print(date.in_zone(0, "UTC"), date.in_zone("2024-01-01", "Etc/GMT+12"))
-- expect: 1970-01-01T00:00:00+00:00 | 2024-01-01T00:00:00-12:00
for _, name in ipairs({ "UTC+2", "Europe", "/etc/localtime", "Europe/../UTC", "UTC\0", "" }) do
  assert(not pcall(date.in_zone, 0, name), name)
end
date.in_zone(0, "Europe/Berln") -- expect runtime error: 'Europe/Berln' is not a time zone
