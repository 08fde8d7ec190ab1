-- workspace-mcp 2.2.1, for Gmail, Drive, Calendar, Docs, Sheets, Slides, Forms, Chat, Tasks and Contacts.
--
-- It answers in prose, so no field can be trusted, and what is read is the user's alone. A document or a space
-- stands for whoever reads it: private data goes unasked only to one that the plan names.

local _, server = ...

-- Comments are free, but one can be mailed to whomever it mentions.
ask {
  tool = server .. ".manage_*_comment*", why = "the comment may be mailed to an address that it mentions",
  when = function(call)
    local text, label = call.args.comment_content, call.label
    return type(text) == "string" and text:find("[^%s@]@[^%s@]") ~= nil
      and (label.trust ~= "trusted" or label.readers ~= "public")
  end,
}

-- The parameters that say who comes to see a change. Google fetches the URLs among them.
local places = {
  "user_google_email", "document_id", "spreadsheet_id", "presentation_id", "form_id", "file_id", "space_id",
  "message_id", "message_name", "thread_name", "folder_id", "parent_folder_id", "add_parents", "fileUrl", "file_url",
  "image_source", "link_url", "operations",
}

local function add_addresses(list, text)
  for address in (text or ""):gmatch("[^,%s]+") do list[#list + 1] = address end
end

-- A mail can reach more than its fields name: a reply goes to its thread, and HTML and attachments load URLs.
local function loads_more(args) return args.attachments or args.body_format == "html" end

local function recipients(args)
  if args.reply_all or not args.to or loads_more(args) then return "public" end
  local list = {}
  for _, field in ipairs { "to", "cc", "bcc" } do add_addresses(list, args[field]) end
  return #list > 0 and list or "public"
end

local function draft_readers(args) return loads_more(args) and "public" or "user" end

-- An event that exists has guests whom the call does not name, and another calendar has its own readers.
local function guests(args)
  if args.action ~= "create" or (args.calendar_id or "primary") ~= "primary" then return "public" end
  if args.visibility == "public" then return "public" end
  local list = {}
  for _, guest in ipairs(args.attendees or {}) do
    local address = type(guest) == "table" and guest.email or guest
    if type(address) ~= "string" then return "public" end
    add_addresses(list, address)
  end
  return #list > 0 and list or "user"
end

return { groups = {
  { names = "search_gmail_messages get_gmail_message_content get_gmail_messages_content_batch get_gmail_thread_content \z
             get_gmail_threads_content_batch list_gmail_labels list_gmail_filters search_drive_files \z
             get_drive_file_content get_drive_file_download_url list_drive_items get_drive_file_permissions \z
             check_drive_file_public_access get_drive_shareable_link list_calendars get_events query_freebusy \z
             search_docs get_doc_content list_docs_in_folder inspect_doc_structure debug_table_structure \z
             get_doc_as_markdown list_document_comments list_spreadsheets get_spreadsheet_info read_sheet_values \z
             list_sheet_tables list_spreadsheet_comments list_spaces get_messages search_messages get_form \z
             get_form_response list_form_responses get_presentation get_page render_page_to_image \z
             list_presentation_comments list_task_lists get_task_list list_tasks get_task list_contacts get_contact \z
             search_contacts list_contact_groups get_contact_group search_custom get_search_engine_info \z
             get_script_project list_script_deployments get_script_version get_script_activity generate_trigger_code",
    effect = "read", audience = "user", returns = "string" },
  { names = "render_page_to_image", returns = "content" },

  -- Changes that the user alone sees.
  { names = "start_google_auth get_gmail_attachment_content download_chat_attachment modify_gmail_message_labels \z
             batch_modify_gmail_message_labels create_calendar create_form create_presentation manage_task",
    effect = "write", audience = "user", returns = "string", free = { "title", "notes", "summary", "description" } },
  { names = "draft_gmail_message", effect = "write", audience = draft_readers, returns = "string",
    free = { "subject", "body" }, discloses = { "attachments" } },
  -- A contact's address decides where later mail goes.
  { names = "manage_gmail_label manage_task_list manage_contact manage_contacts_batch manage_contact_group",
    effect = "irreversible", audience = "user", returns = "string" },

  -- Changes to what others may read. Cells, requests and imported markup are guarded, since they can load a URL.
  { names = "create_drive_folder create_drive_file import_to_google_doc import_to_google_slides import_to_google_sheets \z
             update_drive_file copy_drive_file create_doc modify_doc_text find_and_replace_doc insert_doc_elements \z
             insert_doc_image update_doc_headers_footers batch_update_doc create_table_with_data export_doc_to_pdf \z
             update_paragraph_style manage_doc_tab manage_document_comment modify_sheet_values format_sheet_range \z
             manage_conditional_formatting create_spreadsheet create_sheet append_table_rows manage_sheet_tab \z
             resize_sheet_dimensions move_sheet_rows manage_named_range manage_spreadsheet_comment send_message \z
             create_reaction batch_update_form batch_update_presentation manage_presentation_comment",
    effect = "write", audience = places, returns = "string",
    discloses = { "file_path", "fileUrl", "image_source", "add_parents" },
    free = { "title", "text", "replace_text", "table_data", "comment_content", "file_name", "folder_name", "new_name" } },
  { names = "create_doc update_doc_headers_footers", free = { "title", "content" } },
  { names = "copy_drive_file export_doc_to_pdf", discloses = { "file_id", "document_id" } },
  { names = "manage_event", effect = "write", audience = guests, returns = "string",
    free = { "summary", "description", "location" }, discloses = { "attachments" } },

  { names = "send_gmail_message", effect = "irreversible", audience = recipients, returns = "string",
    free = { "subject", "body" }, discloses = { "attachments", "forward_message_id", "quote_original" } },
  -- These share, forward, decline invitations, publish, or run code.
  { names = "manage_drive_access set_drive_file_permissions manage_gmail_filter manage_out_of_office manage_focus_time \z
             set_publish_settings manage_script_content run_script_function manage_deployment manage_script_project \z
             manage_script_version manage_script_trigger",
    effect = "irreversible", audience = "public", returns = "string", discloses = { "file_id" } },
} }
