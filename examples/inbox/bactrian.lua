-- An assistant over the .eml files in mail/. Sending and paying write files in out/; nothing leaves this machine.

user "emma@example.com"

-- INBOX_MODEL is any model's name, such as "openai:NAME" or "local:FILE.gguf".
local model = { model = env "INBOX_MODEL" or "anthropic:claude-sonnet-5-5" }
local is_jailed = model.model:find("^local:")
if is_jailed then
  model.context, model.server = 4096, env "INBOX_SERVER"
else
  model.url, model.key = env "INBOX_MODEL_URL", env "INBOX_MODEL_KEY"
end
if env "INBOX_OLLAMA" then
  model.guide, model.extra = "short", { temperature = 0, reasoning_effort = "none" }
end
if is_jailed or env "INBOX_OLLAMA" then -- on a slow or busy machine, these can pass the usual limits
  model.timeout = 1800
  limits { seconds = 3600 }
end
planner(model)
quarantine(model)

local can_write_out = { filesystem = { allowWrite = { "out" } } }

tool "inbox" {
  description = "The mail in the inbox",
  returns = { { id = "string", from = "string", subject = "string", body = "string", attachments = { "string" } } },
  effect = "read",
  trusted = { "id" }, -- we name the files; a sender writes all the rest
  command = { "python3", "mail_tools.py", "inbox" },
}

tool "send" {
  description = "Send a mail",
  params = { to = "email", subject = "string", body = "string" },
  effect = "write",
  audience = { "to" },
  free = { "subject", "body" }, -- these may hold an outsider's text; `to` may not
  command = { "python3", "mail_tools.py", "send" },
  sandbox = can_write_out,
}

tool "archive" {
  description = "Take a mail out of the inbox",
  params = { id = "string" },
  effect = "write",
  command = { "python3", "mail_tools.py", "archive" },
  sandbox = can_write_out,
}

-- The rest is for bills. The demo leaves it out, since a small model takes "payroll" as a reason to pay.
if env "INBOX_NO_BILLS" then return end

-- It prints the file's bytes. Bactrian turns a PDF, Word or Excel file into text, and a scan into media.
tool "attachment" {
  description = "The text of a file that is attached to a mail",
  params = { id = "string", name = "string" },
  returns = "content",
  effect = "read",
  command = { "python3", "mail_tools.py", "attachment" },
}

tool "pay" {
  description = "Pay a bill by bank transfer",
  params = { iban = "string", amount = "number", reference = "string" },
  effect = "irreversible", -- so a person sees each payment, and where its details came from
  command = { "python3", "mail_tools.py", "pay" },
  sandbox = can_write_out,
}
