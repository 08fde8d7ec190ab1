call_each = (call_each or 0) + 1
print(call_each) -- expect: 1
