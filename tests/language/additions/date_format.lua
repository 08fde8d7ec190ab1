print(date.format("2024-07-04T09:05:00-04:00", "%a %d %B, %H:%M %z")) -- expect: Thu 04 July, 09:05 -0400
print(date.format(0), date.format({ year = 2024, month = 1, day = 32 }))
-- expect: 1970-01-01T00:00:00Z | 2024-02-01T00:00:00Z
print(date.format(date.parse("2024-07-04T09:05-04:00"))) -- expect: 2024-07-04T09:05:00-04:00
