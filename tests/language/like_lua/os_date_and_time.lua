local noon = os.time({ year = 2024, month = 2, day = 29 })
print(noon, os.date("%Y-%m-%d %H:%M:%S %A", noon), os.date("!%c", 0))
-- expect: 1709208000 | 2024-02-29 12:00:00 Thursday | Thu Jan  1 00:00:00 1970
print(os.date("%F", os.time({ year = 2024, month = 14, day = 0 })), os.date("*t", noon).yday)
-- expect: 2025-01-31 | 60
