-- Nothing public after a secret was read, even if the call's own arguments are harmless.
-- This closes what could be learned from whether the run got as far as the call.
deny {
  tool = { "web" }, why = "the run has read something private",
  when = function(call) return call.seen.readers ~= "public" end,
}
