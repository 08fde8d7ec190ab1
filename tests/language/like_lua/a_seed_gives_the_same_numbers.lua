math.randomseed(42)
print(math.random(1000), math.random(-5, 5), math.random(), math.random(0))
-- expect: 742 | -4 | 0.54688311243421 | -3807604385970496171
