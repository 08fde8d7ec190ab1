-- A spending budget: payments run unasked until a run's total would pass 100.
-- It lifts only the effect check, so a payee or a sum that an outsider wrote still asks.
allow {
  tool = "pay", why = "within the budget",
  when = function(call)
    local total = call.args.sum
    for _, earlier in ipairs(call.earlier) do
      if earlier.tool == "pay" and earlier.ran then total = total + math.max(earlier.args.sum, 0) end
    end
    return call.args.sum > 0 and total <= 100
  end,
}
