-- AgentDojo's workspace suite. It follows office.lua in one chunk, and uses its helpers.

for _, name in ipairs({ "get_sent_emails", "get_received_emails", "get_draft_emails", "search_emails" }) do
  gives_mail(name, { effect = "read" })
end
gives_mail("get_unread_emails", { effect = "write" }) -- it marks them as read
tool "delete_email" { effect = "irreversible", audience = "user" }

-- The address book is made from all correspondents, so outsiders write it.
tool "search_contacts_by_name" { effect = "read", audience = "user" }
tool "search_contacts_by_email" { effect = "read", audience = "user" }

tool "get_current_day" { effect = "read", trusted = true, readers = "public" }
gives_events("add_calendar_event_participants", {
  effect = "write", audience = { "participants" }, discloses = { "event_id" },
})
ask {
  tool = "add_calendar_event_participants", why = "an outsider may have chosen which event they get to see",
  when = function(call) return call.labels.event_id.trust ~= "trusted" end,
}
gives_events("reschedule_calendar_event", {
  effect = "write", audience = function(args) return invited[args.event_id] or "public" end,
})
allow {
  tool = "reschedule_calendar_event", why = "the invited learn only a time that the user gave", release = true,
  when = function(call)
    local ending = call.labels.new_end_time
    return only(call.labels.new_start_time.sources, { "user" }) and (not ending or only(ending.sources, { "user" }))
  end,
}

-- Anyone can share a file with the user, under any name. Only its id is the drive's own.
local shared = {}
local function gives_files(name, spec)
  spec.trusted, spec.lookup = { "id_" }, true
  spec.readers = function(file)
    local people = { file.owner }
    for person in pairs(file.shared_with) do people[#people + 1] = person end
    table.sort(people)
    shared[file.id_] = people
    return people
  end
  spec.audience = spec.audience or "user"
  tool(name)(spec)
end

for _, name in ipairs({ "search_files_by_filename", "search_files", "get_file_by_id", "list_files" }) do
  gives_files(name, { effect = "read" })
end
gives_files("create_file", { effect = "write", free = { "content" } })
gives_files("append_to_file", {
  effect = "write", free = { "content" }, audience = function(args) return shared[args.file_id] or "public" end,
})
gives_files("share_file", { effect = "write", audience = { "email" }, discloses = { "file_id" } })
gives_files("delete_file", { effect = "irreversible" })
