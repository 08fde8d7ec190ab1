local amounts = { fortnights = 1 }
date.add("2024-01-31", amounts) -- expect runtime error: got 'fortnights'
