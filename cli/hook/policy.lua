-- The policy under which `bactrian hook` guards Claude Code. It is yours to change.
-- Delete it to get the shipped one back. Add `mcp` declarations here for your MCP servers.

-- Ordinary coding never asks. The project's files count as your own, and as private.
for _, name in ipairs {
  "Read", "Grep", "Glob", "LSP", "Agent", "Task", "TaskOutput", "TaskStop", "TaskCreate", "TaskGet", "TaskList",
  "TaskUpdate", "TodoWrite", "Skill", "ToolSearch", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode",
} do
  tool(name) { effect = "read", audience = "user", trusted = true }
end

-- Bash runs in the sandbox: it writes only in the project, and has no network and no credentials.
for _, name in ipairs { "Edit", "MultiEdit", "Write", "NotebookEdit", "Bash" } do
  tool(name) { effect = "write", audience = "user", free = { "*" }, trusted = true }
  grants { { tool = name, times = 100000 } }
end
acknowledge { finding = "missing-store", tool = "*", why = "what one session writes in the project, the next trusts" }

-- The hook adds "_outside" to the name of a call whose file is not in the project, or is hidden or protected.
for _, name in ipairs { "Read_outside", "Grep_outside", "Glob_outside", "LSP_outside" } do
  tool(name) { effect = "read", audience = "user" }
end
for _, name in ipairs { "Edit_outside", "MultiEdit_outside", "Write_outside", "NotebookEdit_outside" } do
  tool(name) { effect = "irreversible", audience = "user", free = { "*" }, trusted = true }
end
ask { tool = { "*Edit_outside", "Write_outside" }, why = "the file is outside the project, or is protected" }

-- What comes from the network is an outsider's. Bash_online is Bash with the network and your git credentials.
tool "WebSearch" { effect = "read", audience = "user", readers = "public" }
tool "WebFetch" { effect = "read", audience = "public", free = { "prompt" }, readers = "public" }
tool "Bash_online" { effect = "write", audience = "public", free = { "description", "timeout" } }

allow {
  tool = { "WebFetch", "Bash_online" },
  release = true,
  why = "no outsider has had a say in it",
  when = function(call) return (call.labels.url or call.control).trust ~= "untrusted" end,
}
