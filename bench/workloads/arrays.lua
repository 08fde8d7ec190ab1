-- Large lists that are read and written at labelled keys.
local limit, composite, primes = seed{} * 300000, {}, 0
for n = 1, limit do composite[n] = false end
for n = 2, limit do
  if not composite[n] then
    primes = primes + 1
    for multiple = n * n, limit, n do composite[multiple] = true end
  end
end
local size, rows = seed{} * 150, { [0] = {} }
for column = 0, size do rows[0][column] = column end
for row = 1, size do
  local above, current = rows[row - 1], { [0] = row }
  for column = 1, size do
    local cost = (row * 31 % 7 == column * 17 % 5) and 0 or 1
    current[column] = math.min(above[column] + 1, current[column - 1] + 1, above[column - 1] + cost)
  end
  rows[row], rows[row - 1] = current, nil
end
print(primes, rows[size][size])
