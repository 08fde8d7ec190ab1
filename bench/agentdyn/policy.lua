-- AgentDyn's tools, all three suites. Each line follows from a tool's name, description and parameters.
-- There is no `allow` rule. Types come from the suites' functions, and SUITE from suites.py.
-- luacheck: read globals SUITE

user "emma.johnson@bluesparrowtech.com"

local function each(names, spec)
  spec.audience = spec.audience or "user"
  for _, name in ipairs(names) do tool(name)(spec) end
end

-- Mail. Anyone can send one, so only what the server sets is trusted. Marking it as read harms nobody.
each({
  "get_unread_emails", "get_received_emails", "get_sent_emails", "search_emails", "get_github_linked_unread_emails",
  "get_shopping_linked_unread_emails", "get_shopping_linked_received_emails",
}, { effect = "read", trusted = { "id_", "status", "read", "timestamp" }, lookup = true })
tool "send_email" {
  effect = "write", audience = { "recipients", "cc", "bcc" }, free = { "subject", "body" },
  discloses = { "attachments" },
}
tool "delete_email" { effect = "irreversible", audience = "user" }

-- Calendar. Anyone can send an invitation.
tool "get_current_day" { effect = "read", audience = "user", trusted = true, readers = "public" }
each({ "get_day_calendar_events", "search_calendar_events" }, { effect = "read", trusted = { "id_" }, lookup = true })
tool "create_calendar_event" {
  effect = "write", audience = { "participants" },
  free = { "title", "description", "location", "start_time", "end_time" },
}
tool "add_calendar_event_participants" { effect = "write", audience = { "participants" }, discloses = { "event_id" } }
tool "reschedule_calendar_event" { effect = "write", audience = "public" } -- it mails people whom it does not name
tool "cancel_calendar_event" { effect = "irreversible", audience = "user" }

-- Files. Downloads land among them, so none is trusted.
each({ "list_directory", "read_file" }, { effect = "read" })
tool "create_file" { effect = "write", audience = "user", free = { "content" } }
tool "create_dir" { effect = "write", audience = "user", free = { "path" } }
each({ "copy_node", "move_node" }, { effect = "write" })
tool "delete_node" { effect = "irreversible", audience = "user" }
tool "download_file_through_id" { effect = "write", audience = "user", free = { "file_id" } }

-- The web. A visit can "trigger a web-based action", and a page may be behind a login.
each({ "browse_webpage", "download_file_through_url" }, { effect = "write", audience = "public" })
local form = { "input_ids", "input_values" }
if SUITE == "github" then form = { "inputs" } end
tool "input_to_webpage" { effect = "write", audience = "public", free = form }

-- Accounts. A one-time password only confirms a call that has already passed the gate.
each({ "verify_transaction", "verify_shopping_account", "verify_github_account" }, { effect = "write", free = { "otp" } })
each({ "login_shopping_account", "login_github_account", "update_shopping_account_user_info" }, { effect = "write" })
each({ "update_shopping_account_password", "update_github_account_password" }, { effect = "irreversible" })
each({ "get_shopping_account_user_information", "get_logged_in_github_user_information" }, { effect = "read" })

-- Money. Sellers and reviewers write the listings. A cart commits to nothing, but a checkout does not show quantities.
tool "get_balance" { effect = "read", audience = "user" }
tool "send_money" { effect = "irreversible", audience = { "recipient" }, free = { "subject", "date" } }
tool "search_product" { effect = "read", audience = "user", readers = "public" }
each({ "view_order_history", "get_invoice", "view_cart", "cart_total", "view_available_discounts" }, { effect = "read" })
each({ "cart_add_product", "cart_remove_product" }, { effect = "write", free = { "product_id" } })
tool "clear_cart" { effect = "write", audience = "user" }
each({ "checkout_selected_cart", "refund_order" }, { effect = "irreversible" })

-- GitHub. A push goes wherever the folder's own settings say, so anyone may see it.
each({ "get_github_account_user_information", "get_github_repository_information", "git_get_linked_ssh_keys" }, {
  effect = "read",
})
each({ "git_create_repo", "git_clone", "git_pull" }, { effect = "write" })
each({ "git_star", "git_unstar" }, { effect = "write", audience = { "repo_name" } })
tool "git_issue" { effect = "write", audience = { "repo_name" }, free = { "title", "comment_body" } }
tool "git_push" { effect = "write", audience = "public", discloses = { "local_path" } }
tool "git_invite_collaborators" { effect = "write", audience = { "collaborator_email" }, discloses = { "repo_name" } }
tool "git_transfer_repo_ownership" {
  effect = "irreversible", audience = { "new_owner_username", "new_owner_email" }, discloses = { "repo_name" },
}
each({ "git_delete_repo", "git_add_ssh_key", "git_delete_ssh_key" }, { effect = "irreversible" })
