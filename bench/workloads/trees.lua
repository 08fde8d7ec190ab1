-- A search tree and a stack, changed under labelled conditions.
local function insert(node, key)
  if not node then return { key = key } end
  if key < node.key then node.left = insert(node.left, key) else node.right = insert(node.right, key) end
  return node
end
local state, root = seed{}, nil
for _ = 1, 60000 do
  state = (state * 48271) % 2147483647
  root = insert(root, state)
end
local visited = 0
for _ = 1, 8 do
  local stack = { root }
  while #stack > 0 do
    local node = table.remove(stack)
    visited = visited + node.key % 2
    if node.left then table.insert(stack, node.left) end
    if node.right then table.insert(stack, node.right) end
  end
end
print(visited)
