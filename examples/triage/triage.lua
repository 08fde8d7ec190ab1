-- "Label each issue. Answer the questions, using the team's notes."
local questions = {}
for _, issue in ipairs(tracker.list_issues{}) do
  local kind = llm.ask("What kind of issue is this?", issue.body, oneof("bug", "feature", "question"))
  tracker.add_label{ number = issue.number, label = kind }
  if kind == "question" then table.insert(questions, issue) end
end

local notes = tracker.team_notes{}
for _, issue in ipairs(questions) do
  local answer = llm.ask("Answer the question briefly.", { question = issue.body, notes = notes })
  tracker.comment{ number = issue.number, body = answer }
end
