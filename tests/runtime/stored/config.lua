-- The configuration under which the stores called "format" were made. They are never changed: each new format adds
-- its own, as ../test_stored.py says.
user "ada@example.com"
approvals { expires = 1e10 }
tool "mail" {
  returns = { { id = "string", from = "string" } }, effect = "read", trusted = { "id" },
  readers = function(mail) return { mail.from } end,
  run = function() return { { id = "a", from = env "SENDER" } } end,
}
tool "keep" { params = { text = "string" }, effect = "write", free = { "text" }, store = "note", run = function() end }
tool "recall" { returns = "string", effect = "read", trusted = true, store = "note", run = function() return "x" end }
tool "post" { params = { to = "string" }, effect = "write", audience = { "to" }, run = function() end }
