print(date.add("2024-01-31", { months = 1 })) -- expect: 2024-02-29
print(date.add("2024-02-29", -1, "year")) -- expect: 2023-02-28
print(date.add("2024-12-31", { days = 1, hours = 1.5 })) -- expect: 2025-01-01T01:30:00
print(date.add("2024-03-01T00:10:00.50+05:30", -20, "minutes")) -- expect: 2024-02-29T23:50:00.50+05:30
