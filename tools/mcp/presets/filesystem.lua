-- @modelcontextprotocol/server-filesystem 2026.8.31. It publishes its own result types.
-- Anyone may have written a file or its name, so nothing is trusted, and all is the user's alone.

return { groups = {
  { names = "read_file read_text_file read_media_file read_multiple_files list_directory list_directory_with_sizes \z
             directory_tree search_files get_file_info list_allowed_directories",
    effect = "read", audience = "user" },
  { names = "read_media_file", returns = "content" },
  { names = "directory_tree", returns = { { name = "string", type = "string", children = optional { "any" } } } },
  { names = "write_file edit_file create_directory move_file",
    effect = "write", audience = "user", free = { "content", "edits" } },
} }
