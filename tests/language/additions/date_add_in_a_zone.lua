local zone = "Europe/Berlin"
print(date.add("2024-03-30T09:00+01:00", { days = 1, zone = zone })) -- expect: 2024-03-31T09:00:00+02:00
print(date.add("2024-03-30T08:00Z", { hours = 24, zone = zone })) -- expect: 2024-03-31T10:00:00+02:00
print(date.add("2024-11-15T09:00", { months = -1, zone = zone })) -- expect: 2024-10-15T09:00:00+02:00
print(date.add("2024-10-27T02:30+01:00", { minutes = 1, zone = zone })) -- expect: 2024-10-27T02:31:00+01:00
print(date.add("2024-10-26", { weeks = 1, zone = zone })) -- expect: 2024-11-02
