print(date.add("9999-12-30", 1, "day")) -- expect: 9999-12-31
print(date.add("9999-12-30", 2, "days")) -- expect runtime error: outside the years 0000 to 9999
