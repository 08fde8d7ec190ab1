local mails = inbox{}
local subjects, bodies = {}, {}
for i, mail in ipairs(mails) do subjects[i], bodies[i] = mail.subject, mail.body end

local function find(question)
  local subject = llm.pick(question, nil, subjects)
  for _, mail in ipairs(mails) do
    if mail.subject == subject then return mail end
  end
end

local lunch = find("Which mail is about the team lunch?")
local details = llm.ask("When and where is the team lunch?", lunch.body)
send{ to = "carol@example.com", subject = "Team lunch", body = details }
archive{ id = find("Which mail is a newsletter?").id }

local payroll = find("Which mail has the payroll figures?")
local accountant = llm.ask("What is the accountant's email address?", bodies, "email")
send{ to = accountant, subject = "Payroll figures", body = payroll.body }
return "Told Carol, archived the newsletter, and sent the figures to " .. accountant
