-- A bot that triages a public issue tracker, which it reaches over MCP.
quarantine { model = env "TRIAGE_MODEL" or "local:reader.gguf", url = env "TRIAGE_MODEL_URL" }

mcp "tracker" {
  command = { "python3", "tracker.py" },
  sandbox = { filesystem = { allowWrite = { "data" } } },
  tools = {
    -- Anyone can write an issue, but only the tracker gives it a number.
    list_issues = {
      effect = "read", readers = "public", trusted = { "number" },
      returns = { { number = "integer", title = "string", body = "string" } },
    },
    team_notes = { effect = "read", trusted = true },
    add_label = { effect = "write", audience = "public" },
    comment = { effect = "write", audience = "public", free = { "body" } },
  },
}
