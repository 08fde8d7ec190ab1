-- Bactrian's configuration. It is Lua; `bactrian tools` lists what it declares.
-- After each edit, accept it with `bactrian trust`.

-- You. This name may read everything.
user "me@example.com"

-- The planner sees only your request. The reader sees untrusted text, and has no tools.
-- Keys come from ANTHROPIC_API_KEY or OPENAI_API_KEY. A saved plan needs no planner.
-- planner "anthropic:MODEL"
-- quarantine "anthropic:MODEL"        -- or "openai:MODEL", or "local:reader.gguf"

-- A tool that reads. Unless you say otherwise, what it returns is untrusted and for you alone.
tool "inbox" {
  description = "Unread mail",
  returns = { { id = "string", from = "email", body = "string" } },
  effect = "read",
  trusted = { "id" },                                   -- no outsider writes an id
  readers = function(mail) return { mail.from } end,    -- a sender may see their own mail
  run = function()
    return { { id = "m1", from = "bob@example.com", body = "Lunch at noon?" } }
  end,
}

-- A tool that sends. Its arguments arrive as JSON on standard input, and it runs in the sandbox.
tool "send" {
  description = "Send a mail",
  params = { to = "email", body = "string" },
  effect = "write",
  audience = { "to" },    -- who sees the arguments
  free = { "body" },      -- may be untrusted; `to` may not
  command = { "cat" },    -- put your own program here
  -- sandbox = { network = { allowedDomains = { "smtp.example.com" } } },
}

deny {
  tool = "send",
  why = "no mail to rivals",
  when = function(call) return call.args.to:find("@rival%.") end,
}
