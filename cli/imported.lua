-- Bactrian's configuration, made from a list of MCP servers. It is Lua.
-- Read it, then run `bactrian trust` to accept it and the servers' tools.

-- You. This name may read everything.
-- user "me@example.com"

-- The planner sees only your request. The reader sees untrusted text, and has no tools.
-- With `bactrian mcp` your assistant is the planner, and none is needed here.
-- planner "anthropic:MODEL"
-- quarantine "anthropic:MODEL"
