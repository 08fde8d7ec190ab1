-- The configuration under which the state folders beside this file were made. They are never changed: each new
-- format adds a folder, made by running `record` in ../test_stored.py.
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
