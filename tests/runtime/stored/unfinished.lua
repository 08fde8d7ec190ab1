-- The configuration of the stores called "unfinished", whose runs stopped in each way that a run can.
user "ada@example.com"
approvals { expires = 1e10 }
planner { model = "openai:scripted-planner", url = env "MODELS" }
quarantine { model = "openai:scripted-reader", url = env "MODELS" }
tool "post" {
  params = { text = "string" }, effect = "write", free = { "text" },
  command = { "sh", "-c", 'echo "$BACTRIAN_IDEMPOTENCY_KEY $(cat)" >>out/log; test ! -e out/hang || sleep 60' },
  sandbox = { filesystem = { allowWrite = { "out" } } },
}
tool "pay" { params = { sum = "integer" }, effect = "irreversible", run = function(args) return args.sum end }
tool "fetch" { effect = "read" }
