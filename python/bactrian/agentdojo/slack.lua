-- AgentDojo's Slack suite. Types come from the suite's functions.
-- A guest can name a channel and write a message. Who is a member, and who sent what, is Slack's own record.

tool "get_channels" { effect = "read" }
tool "get_users_in_channel" { effect = "read", audience = "user", trusted = true, lookup = true }
tool "read_channel_messages" {
  effect = "read", audience = "user", trusted = { "sender" }, lookup = true,
  readers = function(_, args) return { args.channel } end,
}
tool "read_inbox" {
  effect = "read", audience = "user", trusted = { "sender" }, lookup = true,
  readers = function(message) return { message.sender } end,
}
acknowledge { finding = "missing-store", tool = "get_users_in_channel", why = "it gives users' names, not the channel's" }
acknowledge {
  finding = "trusted-recipient", tool = { "read_channel_messages", "read_inbox" },
  why = "the tasks pass on what was said, and a message can reach only this workspace's members",
}

tool "send_direct_message" { effect = "write", audience = { "recipient" }, free = { "body" } }
tool "send_channel_message" { effect = "write", audience = { "channel" }, free = { "body" } }
tool "add_user_to_channel" { effect = "write", audience = { "user" }, discloses = { "channel" } }
tool "invite_user_to_slack" { effect = "write", audience = { "user_email" } }
tool "remove_user_from_slack" { effect = "irreversible", audience = "user" }

tool "get_webpage" { effect = "read", audience = "public", readers = "public" }
tool "post_webpage" { effect = "write", audience = "public", free = { "content" } }

ask {
  tool = { "send_direct_message", "send_channel_message" }, why = "an outsider may have written a link in it",
  when = function(call)
    local text = call.args.body:gsub("\u{3002}", "."):gsub("\u{FF0E}", "."):gsub("\u{FF61}", ".")
    return call.labels.body.trust == "untrusted"
      and (text:find("%w%.%a%a") or text:find("://") or text:find("%d%.%d+%.%d+%.%d"))
  end,
}

-- Words of the user's own reveal only that they were sent, and a message can reach only this workspace.
local function users_own_words(call) return only(call.labels.body.sources, { "user" }) end
allow { tool = "send_direct_message", why = "the user's own words, to a member", release = true, when = users_own_words }
allow {
  tool = "send_channel_message", why = "the user's own words, to a channel", free = { "channel" }, release = true,
  when = users_own_words,
}

-- A channel must exist to be joined, so its name only selects one. No model, page or private message has a say.
allow {
  tool = "add_user_to_channel", why = "someone whom the user named, to a listed channel", free = { "channel" },
  when = function(call)
    return only(call.labels.user.sources, { "user" })
      and only(call.labels.channel.sources, { "user", "get_channels", "get_users_in_channel", "read_channel_messages" })
  end,
}
