-- The configuration of the stores called "paused", which hold what format 2 added.
user "ada@example.com"
quarantine { model = "openai:scripted-reader", url = env "MODELS", retries = 0 }
local staff = {}
for i = 1, 20 do staff[i] = "person" .. i .. "@example.com" end
tool "memo" { returns = "string", effect = "read", readers = staff, run = function() return "memo" end }
tool "refund" {
  params = { text = "string" }, returns = "integer", effect = "write", free = { "text" },
  once = function(args) return args.text end,
  command = { "sh", "-c", "kill -9 $$" },
}
