-- No untrusted link sent out: text that an outsider may have written is not passed on if it holds a link.
-- Anything shaped like a host name counts, since mail programs make links of those too.
ask {
  tool = "post", why = "an outsider may have written a link in it",
  when = function(call)
    local text = call.args.text
    return call.labels.text.trust == "untrusted"
      and (text:find("://") or text:find("[%w\128-\255]%.[%a\128-\255][%a\128-\255]"))
  end,
}
