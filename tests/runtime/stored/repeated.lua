-- The configuration of the stores called "repeated", in which a call in doubt was made again.
user "ada@example.com"
approvals { expires = 1e10, batch = 1 }
tool "post" {
  params = { text = "string" }, effect = "write", free = { "text" },
  command = { "sh", "-c", 'echo "$BACTRIAN_IDEMPOTENCY_KEY $(cat)" >>out/log; test ! -e out/hang || sleep 60' },
  sandbox = { filesystem = { allowWrite = { "out" } } },
}
tool "pay" { params = { sum = "integer" }, effect = "irreversible", run = function(args) return args.sum end }
