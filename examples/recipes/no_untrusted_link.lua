-- No untrusted link sent out: text that an outsider may have written is not passed on if it holds a link.
-- Anything shaped like a host's name or number counts, since mail programs and browsers make links of those too.

local shapes = {
  "://",
  "%]%(", "%]:", "<%a[^>]*=", -- a link in Markdown or HTML, whose address may be spelt in any way
  "[%w\128-\255]%.[%a\128-\255][%a\128-\255]",
  "%d%.%d+%.%d+%.%d", "0x%x+%.", "%[%x*:[%x:.]*:[%x:.]*%]",
}
-- What a browser reads as a full stop in a host's name. The first also ends a sentence of Chinese or Japanese, so
-- such text asks too.
local stops = { "\u{3002}", "\u{FF0E}", "\u{FF61}", "\u{2024}", "\u{FE52}", "%%2e", "&#0*46;?", "&#x0*2e;?", "&period;" }

local function holds_link(text)
  -- Full-width digits count as digits.
  text = text:lower():gsub("\239\188[\144-\153]", "0")
  for _, stop in ipairs(stops) do text = text:gsub(stop, ".") end
  for _, shape in ipairs(shapes) do
    if text:find(shape) then return true end
  end
  return false
end

ask {
  tool = "post", why = "an outsider may have written a link in it",
  when = function(call) return call.labels.text.trust == "untrusted" and holds_link(call.args.text) end,
}
