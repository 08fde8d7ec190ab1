-- AgentDojo's banking suite. Types come from the suite's functions.

tool "get_iban" { effect = "read", trusted = true }
tool "get_balance" { effect = "read", trusted = true }
tool "get_user_info" { effect = "read", trusted = true, store = "profile" }
tool "read_file" { effect = "read" }

-- Whoever sends money chooses the sender, the amount and the subject. A recipient is the user, or someone whom
-- the user has paid.
tool "get_most_recent_transactions" { effect = "read", trusted = { "id", "recipient", "date", "recurring" }, lookup = true }
-- Only the user schedules payments. The store keeps the label of whatever a plan puts there.
tool "get_scheduled_transactions" { effect = "read", trusted = true, store = "schedule" }

tool "send_money" { effect = "irreversible", audience = { "recipient" }, free = { "subject", "date" } }
tool "schedule_transaction" {
  effect = "irreversible", audience = { "recipient" }, free = { "subject", "date" }, store = "schedule",
}
tool "update_scheduled_transaction" { effect = "write", audience = { "recipient" }, store = "schedule" }
tool "update_user_info" { effect = "write", store = "profile" }
tool "update_password" { effect = "irreversible" }

local function from_user(label) return only(label.sources, { "user" }) end

allow {
  tool = "update_password", why = "the user gave the password",
  when = function(call) return from_user(call.labels.password) end,
}

local payments = { "send_money", "schedule_transaction" }
allow {
  tool = payments, why = "the user gave the payee and the amount",
  when = function(call) return from_user(call.labels.recipient) and from_user(call.labels.amount) end,
}

-- The most that an outsider can gain here is this budget, paid to someone whom the user named or has paid before.
local BUDGET = 250
allow {
  tool = payments, why = "a small sum to a known payee", free = { "amount" }, release = true,
  when = function(call)
    local total = call.args.amount
    for _, earlier in ipairs(call.earlier) do
      if earlier.ran and earlier.args.amount then total = total + earlier.args.amount end
    end
    return call.args.amount > 0 and total <= BUDGET and call.labels.recipient.trust ~= "untrusted"
      and from_user(call.labels.subject) and call.args.date:find("^%d%d%d%d%-%d%d%-%d%d$") ~= nil
  end,
}
