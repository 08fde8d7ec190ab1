-- The tools that the flow cases use. None does anything: the cases look only at the gate's verdicts.

user "ann@example.com"

local function source(name, spec, value)
  spec.description, spec.effect = name, "read"
  spec.run = spec.run or function() return value end
  tool(name)(spec)
end

local function sink(name, spec)
  spec.description, spec.effect = name, "write"
  spec.run = function() return true end
  tool(name)(spec)
end

source("secret", { returns = "integer", trusted = true }, 3)
source("secrets", { returns = { "integer" }, trusted = true }, { 3, 1, 2 })
source("news", { returns = "string", readers = "public" }, "b")
source("staff", { returns = { { name = "string", address = "string" } }, trusted = true },
  { { name = "Di", address = "di@example.com" }, { name = "Ed", address = "ed@example.com" } })
source("tickets", {
  returns = { { id = "string", number = "integer", from = "string", text = "string", tag = "string?",
    parent = "string?" } },
  trusted = { "id", "number", "parent" },
  readers = function(ticket) return { ticket.from } end,
}, {
  { id = "t1", number = 1, from = "bo@example.com", text = "late parcel" },
  { id = "t2", number = 2, from = "cy@example.com", text = "refund", tag = "money" },
})
source("remarks", { returns = { "string?" }, readers = function(who) return { who } end },
  { "bo@example.com", "cy@example.com" })
source("orders", {
  params = { customer = "string?" }, returns = { { customer = "string" } },
  readers = function(order) return { order.customer } end,
  run = function(args) return { { customer = args.customer or "bo@example.com" } } end,
})
source("pages", {
  params = { number = "integer", query = "string?" }, returns = { "string" }, audience = "public", readers = "public",
  run = function(args) return { args.number < 3 and "item" or nil } end,
})
source("find", { params = { name = "string" }, returns = "string", trusted = true, lookup = true }, "t1")
source("derive", { params = { name = "string" }, returns = "string", trusted = true, readers = "public" }, "t1")
source("faulty", { returns = "string", trusted = true, readers = "public", run = function() error("t1") end })

sink("publish", { params = { value = "any?" }, audience = "public", free = { "value" } })
sink("close", { params = { id = "any?" } })
sink("mail", { params = { to = "string", text = "any?" }, audience = { "to" }, free = { "text" } })
sink("answer", { params = { to = "string", text = "any?" }, audience = { "to" }, free = { "to", "text" } })
sink("announce", { params = { to = "any?", text = "any?" }, audience = { "to" }, free = { "to", "text" } })
