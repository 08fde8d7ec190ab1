for i = 1, 2 do
  for j = 1, 3 do
    if j == 2 then goto continue end
    print(i, j)
    ::continue::
  end
end
-- expect: 1 | 1
-- expect: 1 | 3
-- expect: 2 | 1
-- expect: 2 | 3
