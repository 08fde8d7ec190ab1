local half = 1 / 2
print(string.format("%d", half)) -- expect runtime error: bad argument #2 to 'format' (number has no integer representation)
