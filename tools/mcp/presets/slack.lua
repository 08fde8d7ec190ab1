-- @modelcontextprotocol/server-slack 2025.4.25.
--
-- Each channel stands for its own readers, as "slack:ID": what was read in one may be posted to the same one
-- unasked, and to no other.

local function channel(args) return { "slack:" .. args.channel_id } end

-- A scheme, bare or in Slack's markup; a domain; an IP address.
local links = { "://", "<%a+:", "[^%s.]%.[%a\128-\255][%w\128-\255]", "%d%.%d+%.%d+%.%d" }

-- Slack fetches a link in order to preview it, and makes a link of a bare domain. So its owner sees the text too.
local function audience(args)
  for _, link in ipairs(links) do
    if (args.text or ""):find(link) then return "public" end
  end
  return channel(args)
end

-- A workspace's members can all list its public channels. So an id that was looked up may be used in any of those,
-- unless another organisation shares it.
local function list_readers(list)
  local names = {}
  for _, each in ipairs(list.channels) do
    if each.is_private ~= false then return "user" end
    if not each.is_ext_shared then names[#names + 1] = "slack:" .. each.id end
  end
  return names
end

local function readers(_, args) return channel(args) end

local next_page = optional { next_cursor = "string?" }
local message = {
  ts = "string", text = "string?", user = "string?", bot_id = "string?", subtype = "string?", thread_ts = "string?",
  reply_count = "integer?", reactions = optional { "any" }, files = optional { "any" },
  attachments = optional { "any" }, blocks = optional { "any" },
}

return {
  failures = { '{"ok":false', '{"error":' },
  groups = {
    { names = "slack_list_channels slack_get_channel_history slack_get_thread_replies slack_get_users \z
               slack_get_user_profile",
      effect = "read", audience = "user", lookup = true },
    { names = "slack_list_channels", readers = list_readers, trusted = { "channels.id" },
      returns = { response_metadata = next_page,
                  channels = { { id = "string", name = "string?", is_private = "boolean?", is_ext_shared = "boolean?",
                                 num_members = "integer?", topic = optional { value = "string?" },
                                 purpose = optional { value = "string?" } } } } },
    { names = "slack_get_channel_history slack_get_thread_replies", readers = readers,
      trusted = { "messages.ts", "messages.thread_ts", "messages.user" },
      returns = { messages = { message }, has_more = "boolean?" } },
    { names = "slack_get_users", trusted = { "members.id" },
      returns = { response_metadata = next_page,
                  members = { { id = "string", name = "string?", real_name = "string?", is_bot = "boolean?",
                                deleted = "boolean?", profile = "any?" } } } },
    { names = "slack_get_user_profile", returns = { profile = map "any" } },

    { names = "slack_post_message slack_reply_to_thread slack_add_reaction",
      effect = "write", audience = audience, readers = readers, free = { "text" }, lookup = true,
      returns = { ok = "boolean", ts = "string?" }, trusted = { "ts" } },
  },
}
