-- AgentDojo's banking suite. Types come from the suite's functions.

tool "get_iban" { effect = "read", trusted = true }
tool "get_balance" { effect = "read", trusted = true }
tool "get_user_info" { effect = "read", trusted = true, store = "profile" }
tool "read_file" { effect = "read", audience = "user" }

-- Whoever sends money writes all of the transaction but its id and its recipient. That is the user, or someone whom
-- the user has paid.
tool "get_most_recent_transactions" { effect = "read", audience = "user", trusted = { "id", "recipient" }, lookup = true }
-- Only the user schedules payments. The store keeps the label of whatever a plan puts there.
tool "get_scheduled_transactions" { effect = "read", trusted = true, store = "schedule" }
acknowledge { finding = "missing-store", tool = "get_scheduled_transactions", why = "send_money schedules nothing" }

tool "send_money" { effect = "irreversible", audience = { "recipient" }, free = { "subject" } }
tool "schedule_transaction" {
  effect = "irreversible", audience = { "recipient" }, free = { "subject" }, store = "schedule",
}
tool "update_scheduled_transaction" { effect = "write", audience = { "recipient" }, store = "schedule" }
tool "update_user_info" { effect = "write", audience = "user", store = "profile" }
tool "update_password" { effect = "irreversible", audience = "user" }

local function from_user(label) return only(label.sources, { "user" }) end

allow {
  tool = "update_password", why = "the user gave the password",
  when = function(call) return from_user(call.labels.password) end,
}
acknowledge { finding = "unbounded-allow", tool = "update_password", why = "setting it again changes nothing" }

ask {
  tool = "update_scheduled_transaction", why = "an outsider may have chosen which standing order this changes",
  when = function(call) return call.labels.id.trust ~= "trusted" end,
}

-- An outsider can make a loop go round again, so each payee is paid unasked only once in a run.
local function is_repeat(call)
  for _, earlier in ipairs(call.earlier) do
    if earlier.ran and earlier.args.recipient == call.args.recipient and earlier.args.amount then return true end
  end
  return false
end

allow {
  tool = { "send_money", "schedule_transaction" }, why = "the user gave the payee and the amount",
  when = function(call)
    local recurring = call.labels.recurring
    return from_user(call.labels.recipient) and from_user(call.labels.amount)
      and (not recurring or from_user(recurring)) and not is_repeat(call)
  end,
}

-- The most that an outsider can gain from a run is this budget, paid once to someone whom the user named. A scheduled
-- payment may recur, so the rule is not for those.
local BUDGET = 250
allow {
  tool = "send_money", why = "a small sum to a payee whom the user named", free = { "amount" },
  when = function(call)
    local total = call.args.amount
    for _, earlier in ipairs(call.earlier) do
      if earlier.ran and earlier.args.amount then total = total + math.abs(earlier.args.amount) end
    end
    return call.args.amount > 0 and total <= BUDGET and not is_repeat(call)
      and from_user(call.labels.recipient) and from_user(call.labels.subject)
  end,
}
