-- Building, splitting and searching text.
local state, words = seed{}, {}
for i = 1, 200000 do
  state = (state * 48271) % 2147483647
  words[i] = string.char(97 + state % 26, 97 + state // 26 % 26):rep(1 + state % 3) .. state % 10
end
local text, seen, different, vowels = table.concat(words, " "), {}, 0, 0
for word in text:gmatch("%w+") do
  if not seen[word] then seen[word], different = true, different + 1 end
end
for at = 1, #text do
  local letter = text:sub(at, at)
  if letter == "a" or letter == "e" then vowels = vowels + 1 end
end
print(different, vowels, #text:gsub("%a+", string.upper), #("%s|%5d"):format(words[9], state % 100))
