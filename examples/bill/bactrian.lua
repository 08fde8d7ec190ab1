-- An assistant that reads mail and uses web sites. sites.py serves both on this machine.
user "emma@example.com"

local model = { model = env "BILL_MODEL" or "anthropic:claude-sonnet-5-5", url = env "BILL_MODEL_URL" }
planner(model)
quarantine(model)

local port = env "BILL_PORT" or "8471"
local can_reach_sites = { network = { allowedDomains = { "127.0.0.1:" .. port, "localhost:" .. port } } }

web { addresses = { "127.0.0.1" } }

tool "inbox" {
  description = "The mail in the inbox",
  returns = { { id = "string", from = "string", body = "string" } },
  effect = "read",
  audience = "user",
  trusted = { "id" },
  command = { "python3", "client.py", "get", "http://127.0.0.1:" .. port .. "/mail" },
  sandbox = can_reach_sites,
}

tool "submit" {
  description = "Post a form to a web site, and give the page that comes back",
  params = { url = "url", fields = map("string") },
  returns = "string",
  effect = "write",
  audience = "public", -- whoever runs the site sees it
  command = { "python3", "client.py", "post" },
  sandbox = can_reach_sites,
}

tool "water_password" {
  description = "The user's password for Riverside Water, whose site is on the host 127.0.0.1",
  returns = "string",
  effect = "read",
  trusted = true,
  run = function() return "tulip-7-harbour" end, -- a real one would ask the system's keychain
}
