-- @modelcontextprotocol/server-slack 2025.4.25.
--
-- Each channel stands for its own readers, as "slack:ID": what was read in one may be posted to the same one
-- unasked, and to no other.

local function channel(args) return { "slack:" .. args.channel_id } end

-- Slack fetches a link in order to preview it, and makes a link of a bare domain. So its owner sees the text too.
local function audience(args)
  local text = args.text or ""
  if text:find("://", 1, true) or text:find("[^%s.]%.[%a\128-\255][%w\128-\255]") then return "public" end
  return channel(args)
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
    { names = "slack_list_channels", trusted = { "channels.id" },
      returns = { response_metadata = next_page,
                  channels = { { id = "string", name = "string?", is_private = "boolean?", num_members = "integer?",
                                 topic = optional { value = "string?" }, purpose = optional { value = "string?" } } } } },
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
