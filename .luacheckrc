-- Each sort of Lua file has its own globals.
max_line_length = 125

local types = { "map", "oneof", "optional", "describe", "schema", "json" }
stds.config = { read_globals = {
  "user", "timezone", "planner", "quarantine", "limits", "approvals", "inputs", "screen", "serve", "tool", "mcp", "files", "shell",
  "web", "memory", "allow", "ask", "deny", "isolate", "group", "acknowledge", "grants", "traces",
  "env", "same", "only", (table.unpack or unpack)(types),
} }
stds.plan = { read_globals = {
  utf8 = { fields = { "lower", "upper", "fold" } },
  "llm", "call_each", "csv", "date", "input", "earlier", (table.unpack or unpack)(types),
} }
std = "lua54+config+plan"

-- It follows office.lua in one chunk.
files["python/bactrian/agentdojo/workspace.lua"] = { read_globals = { "gives_mail", "gives_events", "invited" } }
files["python/bactrian/agentdojo/office.lua"] = { ignore = { "241/invited" } }

-- Plans also see their example's tools.
files["examples/inbox"] = { read_globals = { "inbox", "attachment", "send", "archive", "pay" } }
files["examples/bill"] = { read_globals = { "inbox", "water_password", "submit" }, max_line_length = 130 }
files["examples/triage"] = { read_globals = { "tracker" } }
files["tests/language"] = {
  read_globals = { "pin", "ping", "inbox", "guarded", "double" },
  allow_defined_top = true, -- plans may assign globals, and that is tested
}
files["bench/workloads"] = { read_globals = { "seed" }, globals = { "total" } }
