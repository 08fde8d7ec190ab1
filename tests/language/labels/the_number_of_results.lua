ping { value = select("#", ("abc"):byte(1, 2)) }
ping { value = select("#", ("abcdef"):byte(1, pin {})) } -- expect ask
