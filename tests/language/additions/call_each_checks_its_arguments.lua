call_each(double, { { m = 1 } }) -- expect check error: double
