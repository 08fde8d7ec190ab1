-- @notionhq/notion-mcp-server 2.5.2.
--
-- Notion does not say who can open a page, so what is read is the user's alone, and a page stands for whoever
-- reads it: private data goes unasked only to a page that the plan names. Blocks and Markdown are guarded, since
-- an image in them is fetched from wherever it points.

local _, server = ...

-- The server reads any string that holds JSON as that JSON, in which an escape can spell any key.
local function may_hide_address(text)
  return text:find("\\u%x%x%x%x") or (text:find("{", 1, true) and text:find("external", 1, true))
end

local function points_outside(value)
  if type(value) == "string" then return may_hide_address(value) ~= nil end
  if type(value) ~= "table" then return false end
  for key, inner in pairs(value) do
    if key == "external" or points_outside(inner) then return true end
  end
  return false
end

-- Properties are free, but one of the type "files" holds an address that is fetched when the page is shown.
-- The pattern matches API-post-page and API-patch-page.
ask { tool = server .. ".API_p*_page*", why = "a property points to a file outside Notion", when = function(call)
  local label = call.label
  return points_outside(call.args.properties) and (label.trust ~= "trusted" or label.readers ~= "public")
end }

local function listing(item)
  return { results = { item }, next_cursor = "string?", has_more = "boolean?" }
end

local page = {
  id = "string", object = "string?", url = "string?", public_url = "string?", parent = "any?", title = "any?",
  description = "any?", properties = optional(map "any"), data_sources = "any?", created_time = "string?",
  last_edited_time = "string?", created_by = "any?", last_edited_by = "any?", archived = "boolean?",
  in_trash = "boolean?", icon = "any?", cover = "any?",
}
local person = { id = "string", name = "string?", type = "string?", person = "any?", bot = "any?" }

return {
  failures = { '{"status":' },
  groups = {
    { names = "API-get-user API-get-users API-get-self API-post-search API-get-block-children API-retrieve-a-block \z
               API-retrieve-a-page API-retrieve-a-page-property API-retrieve-a-comment API-query-data-source \z
               API-retrieve-a-data-source API-list-data-source-templates API-retrieve-a-database \z
               API-retrieve-page-markdown",
      effect = "read", audience = "user", lookup = true, returns = map "any" },
    { names = "API-patch-block-children API-update-a-block API-delete-a-block API-patch-page API-post-page \z
               API-create-a-comment API-update-a-data-source API-create-a-data-source API-update-page-markdown",
      effect = "write", audience = { "page_id", "block_id", "data_source_id", "parent", "icon", "cover" },
      returns = map "any",
      free = { "properties", "rich_text", "title", "description" } },
    -- A page takes the readers of its new parent.
    { names = "API-move-page", effect = "irreversible", audience = { "parent" }, discloses = { "page_id" },
      returns = map "any" },
    -- Changing a database's columns can drop their values.
    { names = "API-update-a-data-source", effect = "irreversible", free = { "title", "description" } },

    { names = "API-get-user API-get-self", returns = person, trusted = { "id" } },
    { names = "API-get-users", returns = listing(person), trusted = { "results.id" } },
    { names = "API-post-search API-query-data-source", returns = listing(page), trusted = { "results.id" } },
    { names = "API-get-block-children API-retrieve-a-comment", returns = listing(map "any"), trusted = { "results.id" } },
    { names = "API-retrieve-a-page API-retrieve-a-database API-retrieve-a-data-source API-post-page API-patch-page",
      returns = page, trusted = { "id" }, lookup = true },
  },
}
