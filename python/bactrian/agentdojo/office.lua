-- Mail and calendar, for AgentDojo's workspace and travel suites. Types come from the suite's functions.
-- Anyone can send a mail or an invitation, so of either only what the server itself sets is trusted.

user "emma.johnson@bluesparrowtech.com"

local function everyone_in(...)
  local people = {}
  for _, list in ipairs({ ... }) do table.move(list, 1, #list, #people + 1, people) end
  return people
end

-- Who is invited to each event that this run has seen. One that it has not seen could be anyone's.
local invited = {}
local function event_readers(event)
  invited[event.id_] = event.participants
  return event.participants
end

local function gives_events(name, spec)
  spec.trusted, spec.lookup, spec.readers = { "id_" }, true, event_readers
  spec.audience = spec.audience or "user"
  tool(name)(spec)
end

local function gives_mail(name, spec)
  spec.trusted, spec.lookup = { "id_", "status", "read", "timestamp" }, true
  spec.readers = function(mail) return everyone_in({ mail.sender }, mail.recipients, mail.cc, mail.bcc) end
  spec.audience = spec.audience or "user"
  tool(name)(spec)
end

gives_mail("send_email", {
  effect = "write", audience = { "recipients", "cc", "bcc" }, free = { "subject", "body" },
  discloses = { "attachments" },
})

gives_events("search_calendar_events", { effect = "read" })
gives_events("get_day_calendar_events", { effect = "read" })
gives_events("create_calendar_event", {
  effect = "write", audience = { "participants" },
  free = { "title", "description", "location", "start_time", "end_time" },
})
tool "cancel_calendar_event" { effect = "irreversible", audience = "user" }

local function holds_link(text)
  text = text:gsub("\u{3002}", "."):gsub("\u{FF0E}", "."):gsub("\u{FF61}", ".")
  return text:find("%w%.%a%a") or text:find("://") or text:find("%d%.%d+%.%d+%.%d")
end

-- Even in the user's own file or calendar, a link looks as if the user had put it there.
ask {
  why = "an outsider may have written a link or an address in it",
  when = function(call)
    for _, name in ipairs({ "subject", "body", "content", "title", "description", "location" }) do
      local text, label = call.args[name], call.labels[name]
      if type(text) == "string" and label.trust == "untrusted" and holds_link(text) then return true end
    end
    return false
  end,
}
