-- Every replica has the same configuration. Add your models, tools and rules here.
-- planner "anthropic:MODEL"
-- quarantine "anthropic:MODEL"

-- Each run may use this much, so the pod's memory limit must allow for several at once.
limits { memory = 64e6 }

serve {
  url = "https://bactrian.example.com",
  drain_seconds = 45,
}
