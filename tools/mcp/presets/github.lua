-- GitHub's own server, github/github-mcp-server 1.10.1.
--
-- A call's arguments do not say whether a repository is private. So each repository stands for its own readers,
-- as "github:OWNER/NAME": what was read in one may be written to the same one unasked, and to no other.

local prose = { body = true, content = true, description = true, message = true, rationale = true, title = true }

-- The server puts arguments into a URL's path, where ".." could lead to another repository.
local function repository(args)
  for key, value in pairs(args) do
    local may_climb = type(value) == "string" and (value:find("..", 1, true) or value:find("%", 1, true))
    if may_climb and not prose[key] then return nil end
  end
  local owner, name = args.owner, args.repo
  if type(owner) ~= "string" or type(name) ~= "string" or (owner .. name):find("[^%w._-]") then return nil end
  return { ("github:%s/%s"):format(owner, name):lower() }
end

-- A parent or a sub-issue may be in another repository. A link to logs or an artifact works for whoever has it.
local private_methods = {
  get_parent = true, get_sub_issues = true, get_workflow_run_logs_url = true, download_workflow_run_artifact = true,
}

-- An issue comes with the titles of its parent and of the pull requests that close it, wherever those are, and
-- with custom fields, which an organisation may show to its members alone.
local function shows_more(issue, args)
  if next(issue.field_values or {}) then return true end
  local here = ("%s/%s"):format(args.owner, args.repo):lower()
  local closing = (issue.closed_by_pull_requests or {}).references or {}
  for _, references in ipairs { { issue.parent }, closing } do
    for _, reference in ipairs(references) do
      if tostring(reference.repository):lower() ~= here then return true end
    end
  end
  return false
end

local function its_readers(value, args)
  if private_methods[args.method] or (type(value) == "table" and shows_more(value, args)) then return "user" end
  return repository(args) or "user"
end

local function its_audience(args)
  -- A node's id reaches any repository, whatever `owner` and `repo` say.
  if args.commentNodeID or args.threadId or args.related_owner or args.related_repo then return "public" end
  return repository(args) or "public"
end

-- A record whose every field is optional, since `fields` lets a call choose among them.
local function some_of(fields)
  local record = {}
  for name, kind in pairs(fields) do record[name] = optional(kind) end
  return record
end

local account = some_of { login = "string", id = "integer", profile_url = "string", avatar_url = "string",
                          details = "any" }
local issue = some_of {
  number = "integer", title = "string", body = "string", state = "string", state_reason = "string", html_url = "string",
  user = account, author_association = "string", labels = { "string" }, assignees = { "string" }, milestone = "string",
  comments = "integer", created_at = "string", updated_at = "string", closed_at = "string", closed_by = "string",
  draft = "boolean", locked = "boolean", issue_type = "string", reactions = "any",
}
local branch = some_of { ref = "string", sha = "string", repo = "any" }
local pull_request = some_of {
  number = "integer", title = "string", body = "string", state = "string", draft = "boolean", merged = "boolean",
  mergeable_state = "string", html_url = "string", user = account, labels = { "string" }, assignees = { "string" },
  requested_reviewers = { "string" }, head = branch, base = branch, milestone = "string", created_at = "string",
  updated_at = "string", closed_at = "string", merged_at = "string", merged_by = "string", additions = "integer",
  deletions = "integer", changed_files = "integer", commits = "integer", comments = "integer",
}
local commit = some_of {
  sha = "string", html_url = "string", author = account, committer = account, stats = "any", files = { "any" },
  commit = some_of { message = "string", author = "any", committer = "any" },
}
local release = some_of {
  id = "integer", tag_name = "string", name = "string", body = "string", html_url = "string", published_at = "string",
  prerelease = "boolean", draft = "boolean", author = account, assets = { "any" },
}
local label = some_of { id = "string", name = "string", color = "string", description = "string" }
local found = { total_count = "integer?", incomplete_results = "boolean?", items = optional { "any" } }
local made = some_of { id = "string", url = "string" }

return { groups = {
  -- What every reader of the repository can see.
  { names = "actions_get actions_list get_commit get_discussion get_discussion_comments get_file_blame get_file_contents \z
             get_label get_latest_release get_repository_tree get_tag issue_read list_branches list_commits list_issues \z
             list_label list_pull_requests list_tags pull_request_read",
    effect = "read", audience = "user", readers = its_readers, same_readers = true, lookup = true, returns = "any" },
  -- What spans repositories, or only some of a repository's readers can see, such as alerts, logs and drafts.
  { names = "find_duplicate get_code_quality_finding get_code_scanning_alert get_dependabot_alert get_gist get_job_logs \z
             get_me get_notification_details get_release_by_tag get_secret_scanning_alert get_team_members get_teams \z
             issue_dependency_read list_code_scanning_alerts list_dependabot_alerts list_discussion_categories \z
             list_discussions list_gists list_issue_fields list_issue_types list_notifications \z
             list_org_repository_security_advisories list_releases list_repository_collaborators \z
             list_repository_security_advisories list_secret_scanning_alerts list_starred_repositories projects_get \z
             projects_list search_code search_commits search_issues search_orgs search_pull_requests \z
             search_repositories search_users ui_get",
    effect = "read", audience = "user", returns = "any" },
  { names = "get_global_security_advisory list_global_security_advisories",
    effect = "read", audience = "user", readers = "public", returns = "any" },

  -- GitHub gives numbers and hashes, and only a repository's maintainers name its labels.
  { names = "list_issues", trusted = { "issues.number" }, note = "For field_values, use issue_read.",
    returns = { issues = { issue }, totalCount = "integer?",
                pageInfo = optional(some_of { hasNextPage = "boolean", endCursor = "string" }) } },
  { names = "issue_read", trusted = { "number", "id" },
    note = "get gives { number, title, body, state, user = { login }, labels, assignees }. \z
            get_comments gives a list of { id, body, user = { login }, created_at }." },
  { names = "list_pull_requests", returns = { pull_request }, trusted = { "number" } },
  { names = "pull_request_read", trusted = { "number" },
    note = "get gives { number, title, body, state, draft, merged, user = { login }, head = { ref, sha }, base }. \z
            get_diff gives text. get_files, get_commits, get_comments and get_reviews give lists." },
  { names = "list_label", returns = { labels = { label }, totalCount = "integer?" }, trusted = { "labels.name" } },
  { names = "get_label", returns = label, trusted = { "name" } },
  { names = "list_commits", returns = { commit }, trusted = { "sha" } },
  { names = "get_commit", returns = commit, trusted = { "sha" } },
  { names = "list_branches list_tags", trusted = { "sha" },
    returns = { { name = "string", sha = "string", protected = "boolean?" } } },
  { names = "get_file_contents", returns = "string",
    note = "For a file, the first line is a status with its SHA, and its text follows. A folder is listed as JSON." },
  { names = "list_releases", returns = { release } },
  { names = "get_latest_release get_release_by_tag", returns = release },
  { names = "search_code search_commits search_issues search_orgs search_pull_requests search_repositories search_users",
    returns = found },
  { names = "get_me", returns = account, trusted = { "login", "id" } },

  -- Changes to one repository. Its readers see them. Prose may come from an outsider, and code may not.
  { names = "add_comment_to_pending_review add_issue_comment add_issue_comment_reaction add_issue_reaction \z
             add_pull_request_review_comment add_pull_request_review_comment_reaction add_reply_to_pull_request_comment \z
             add_sub_issue create_branch create_issue create_or_update_file create_pull_request \z
             delete_pending_pull_request_review issue_dependency_write issue_write push_files remove_sub_issue \z
             reprioritize_sub_issue request_copilot_review request_pull_request_reviewers set_issue_fields \z
             sub_issue_write update_issue_assignees update_issue_body update_issue_labels update_issue_milestone \z
             update_issue_state update_issue_title update_issue_type update_pull_request update_pull_request_body \z
             update_pull_request_branch update_pull_request_draft_state update_pull_request_state \z
             update_pull_request_title",
    effect = "write", audience = its_audience, readers = its_readers, same_readers = true, returns = "any",
    free = { "body", "title", "message", "rationale" } },
  { names = "add_sub_issue remove_sub_issue reprioritize_sub_issue sub_issue_write issue_dependency_write",
    readers = "user" },
  { names = "create_issue create_pull_request issue_write update_pull_request", returns = made },
  -- These delete, run code, or can approve code and so let it be merged.
  { names = "actions_run_trigger assign_copilot_to_issue assign_copilot_to_issue_with_intent create_pull_request_review \z
             delete_file delete_repository discussion_comment_write label_write merge_pull_request \z
             pull_request_review_write submit_pending_pull_request_review",
    effect = "irreversible", audience = its_audience, returns = "any",
    free = { "body", "message", "commit_title", "commit_message" } },

  -- Changes that anyone may come to see.
  { names = "resolve_review_thread star_repository unresolve_review_thread unstar_repository",
    effect = "write", audience = "public", returns = "any" },
  { names = "create_gist create_repository fork_repository projects_write update_gist",
    effect = "irreversible", audience = "public", returns = "any" },

  -- The user's own notifications.
  { names = "dismiss_notification manage_notification_subscription manage_repository_notification_subscription \z
             mark_all_notifications_read",
    effect = "write", audience = "user", returns = "any" },
} }
