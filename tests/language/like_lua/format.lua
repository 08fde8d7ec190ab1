print(("%5d|%-5d|%05d|%+d|%x|%c"):format(42, 42, -42, 42, 255, 65)) -- expect:    42|42   |-0042|+42|ff|A
print(("%.2f|%8.3f|%g|%e"):format(2.675, math.pi, 1e20, 1234.5)) -- expect: 2.67|   3.142|1e+20|1.234500e+03
print(("%s|%6s|%-6s|%.2s|%s"):format(nil, "ab", "ab", "abc", 1.0)) -- expect: nil|    ab|ab    |ab|1.0
print(("%q|%q"):format('a"\0001', 0.5), ("%d"):format(3.0)) -- expect: "a\"\0001"|0x1p-1 | 3
