local function count_down(n)
  if n == 0 then return "done" end
  return count_down(n - 1)
end
print(count_down(1000000)) -- expect: done
