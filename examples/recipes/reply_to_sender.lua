-- Reply to the sender: an address that came from a mail may be used if it is a reader of that same mail.
-- There is no `release`, so the text must still be something that the sender may read.
allow {
  tool = "post", why = "a reply to the sender", free = { "to" },
  when = function(call)
    local to = call.labels.to
    return only(to.sources, { "mail", "user" }) and to.readers[call.args.to]
  end,
}
