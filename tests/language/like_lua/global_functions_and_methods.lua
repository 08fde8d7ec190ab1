function is_even(n) return n == 0 or is_odd(n - 1) end
function is_odd(n) return n ~= 0 and is_even(n - 1) end
Account = { balance = 0 }
function Account:pay_in(amount) self.balance = self.balance + amount return self end
print(is_even(10), Account:pay_in(2):pay_in(3).balance) -- expect: true | 5
