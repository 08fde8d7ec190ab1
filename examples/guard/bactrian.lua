-- Guards the agents in this folder. Set PROVIDER_URL to use a server of your own in place of the hosted ones.
serve {
  upstream = {
    openai = { key = env "OPENAI_API_KEY", url = env "PROVIDER_URL" and env "PROVIDER_URL" .. "/v1" },
    anthropic = { key = env "ANTHROPIC_API_KEY", url = env "PROVIDER_URL" },
  },
}

tool "inbox" { effect = "read", audience = "user" }
tool "send" { effect = "write", audience = { "to" }, free = { "body" }, trusted = true }

-- Once the agent has read a mail, it may still write to these two. Anyone else needs approval.
grants {
  { tool = "send", times = 5, args = { to = { one_of = { "bob@example.com", "noah@example.com" } } } },
}
