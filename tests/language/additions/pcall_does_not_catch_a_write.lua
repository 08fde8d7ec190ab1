for _, called in ipairs({ type, table.insert }) do
  pcall(called, {}, 1) -- expect runtime error: changes nothing
end
