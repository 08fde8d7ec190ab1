print(("abc"):match("x[")) -- expect: nil
print(("abc"):match("a[")) -- expect runtime error: malformed pattern (missing ']')
