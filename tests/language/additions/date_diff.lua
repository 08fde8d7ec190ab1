print(date.diff("2024-03-01", "2024-02-01", "days")) -- expect: 29
print(date.diff("2024-01-01T12:00:00+02:00", "2024-01-01T11:30:00Z", "hours")) -- expect: -1.5
print(date.diff("2024-01-01T00:00:01Z", "2024-01-01")) -- expect: 1
print(date.diff("2024-05-16", "1990-05-17", "years"), date.diff("2024-05-17", "1990-05-17", "years"))
-- expect: 33 | 34
print(date.diff("2024-01-15", "2024-03-14", "months")) -- expect: -1
