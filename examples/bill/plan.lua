local site = { host = "127.0.0.1" }
return llm.agent("Follow the link in the mail from Riverside Water, log in as emma with $password, and read the latest bill.", {
  data = inbox{},
  hidden = { password = water_password{} },
  grants = {
    { tool = web.fetch, times = 5, args = { url = site } },
    { tool = submit, times = 2, args = { url = site, fields = { any = true } }, reveals = { "password" } },
  },
  returns = { amount = "number", due = "date" },
})
