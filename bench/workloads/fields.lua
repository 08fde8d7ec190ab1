-- Floats in records that are changed in place, through labelled references.
local balls = {}
for i = 1, seed{} * 20 do balls[i] = { x = i * 0.5, y = i * 0.25, dx = 0.1 * i, dy = -0.05 * i, hits = 0 } end
local function move(ball, time)
  ball.x, ball.y = ball.x + ball.dx * time, ball.y + ball.dy * time
  if ball.x < 0 or ball.x > 100 then ball.dx, ball.hits = -ball.dx, ball.hits + 1 end
  if ball.y < 0 or ball.y > 100 then ball.dy, ball.hits = -ball.dy, ball.hits + 1 end
end
for _ = 1, 15000 do
  for _, ball in ipairs(balls) do move(ball, 0.01) end
end
print(balls[1].hits, balls[#balls].hits)
