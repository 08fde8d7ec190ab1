-- postgres-mcp 0.3.0 (Postgres MCP Pro).
--
-- Rows are untrusted and the user's alone. SQL only reads where the server is started with
-- --access-mode=restricted, and otherwise every statement asks.

local server = ...

-- As for the server, the last mention counts. It also accepts the start of the option's name.
local function is_restricted(command)
  local mode
  for index, word in ipairs(command) do
    local option, value = tostring(word):match("^(%-%-a[^=]*)=?(.*)$")
    if option then mode = value ~= "" and value or command[index + 1] end
  end
  return mode == "restricted"
end

-- This method sends the database's own queries and tables to a model's provider.
local function adviser(args) return args.method == "llm" and "public" or "user" end

local restricted = type(server.command) == "table" and is_restricted(server.command)

return {
  failures = { "Error: " },
  groups = {
    { names = "list_schemas list_objects get_object_details analyze_db_health get_top_queries analyze_workload_indexes",
      effect = "read", audience = "user", returns = "string" },
    { names = "execute_sql explain_query analyze_query_indexes",
      effect = restricted and "read" or "irreversible", audience = "user", returns = "string" },
    { names = "analyze_workload_indexes analyze_query_indexes", audience = adviser, discloses = { "method" } },
    { names = "execute_sql", note = "It gives the rows as Python writes a list of dictionaries, which is not JSON." },
  },
}
