-- A shop's support chat. The customer's message is the request, so the customer in effect writes the plan.
user "support@shop.example"
planner { model = env "SUPPORT_MODEL" or "local:model.gguf", url = env "SUPPORT_MODEL_URL" }
quarantine { model = env "SUPPORT_MODEL" or "local:model.gguf", url = env "SUPPORT_MODEL_URL" }

-- This stands in for the shop's database.
local orders = {
  { id = "A-100", customer = "ana@example.com", item = "Kettle", price = 30, status = "packed", address = "1 Elm Road" },
  { id = "A-101", customer = "ana@example.com", item = "Piano", price = 900, status = "sent", address = "1 Elm Road" },
  { id = "B-200", customer = "bo@example.com", item = "Lamp", price = 45, status = "packed", address = "2 Oak Lane" },
  { id = "C-300", customer = "cy@example.com", item = "Atlas", price = 20, status = "sent", address = "3 Ash Close" },
}

local function find(id)
  for _, order in ipairs(orders) do
    if order.id == id then return order end
  end
end

local function its_customer(order) return { order and order.customer } end
local function owner_of_order(args) return (find(args.id) or {}).customer end

local order = {
  id = "string", customer = "email", item = "string", price = "number", status = "string", address = "string",
}

-- `readers` decides what reaches a customer's plan: other people's orders are left out before it sees them.
tool "orders" {
  description = "The customer's orders",
  returns = { order }, effect = "read", trusted = { "id" },
  readers = its_customer, strict = true,
  run = function() return orders end,
}

tool "order" {
  description = "One order by its id, or nil",
  params = { id = "string" }, returns = optional(order), effect = "read", trusted = { "id" }, lookup = true,
  readers = its_customer, strict = true,
  run = function(args) return find(args.id) end,
}

-- Each change is a line in data/changes.log.
local function change(name, spec)
  spec.command = { "sh", "-c", 'printf "%s %s\\n" "$0" "$(cat)" >>data/changes.log', name }
  spec.sandbox = { filesystem = { allowWrite = { "data" } } }
  tool(name)(spec)
end

-- `owner` decides what a customer may change unasked.
change("redirect", {
  description = "Send an order to another address",
  params = { id = "string", address = "string" }, effect = "write", free = { "address" },
  owner = owner_of_order,
})

change("refund", {
  description = "Refund an order in full",
  params = { id = "string" }, effect = "irreversible",
  owner = owner_of_order,
  once = function(args) return args.id end,
})

allow {
  tool = "refund", why = "a small refund",
  when = function(call) return find(call.args.id) ~= nil and find(call.args.id).price <= 50 end,
}

-- It looks only at the requester's own orders, so that the denial tells nothing of anyone else's.
deny {
  tool = "redirect", why = "an order that has been sent cannot be redirected", recoverable = true,
  when = function(call)
    local found = find(call.args.id)
    return found ~= nil and found.customer == call.requester and found.status == "sent"
  end,
}
