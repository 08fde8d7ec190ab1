-- No private file to a new reader: ask even when the user named the recipient.
-- This closes the choice of which file goes, which is otherwise left to the plan and its data.
ask {
  tool = "*", why = "a private file would reach a new reader",
  when = function(call) return call.released and call.label.sources.read_file end,
}
