local at = date.parse("2024-02-29T23:30:05.25-05:00")
print(at.year, at.month, at.day, at.hour, at.min, at.sec) -- expect: 2024 | 2 | 29 | 23 | 30 | 5
print(at.wday, at.yday, at.offset, at.timestamp) -- expect: 5 | 60 | -18000 | 1709267405
print(date.parse("20240229T1200Z").hour, date.parse("2024-02-29 08:15").min) -- expect: 12 | 15
print((date.parse("2023-02-29")), (date.parse("2024-01-01T25:00")), (date.parse("soon"))) -- expect: nil | nil | nil
