$(BUILD)/obj/planner/grants.o: planner/grants.md
$(BUILD)/obj/planner/prompt.o: planner/guide.md
$(BUILD)/obj/planner/small/prompt.o: planner/small/guide.md

# It needs a model, and takes long on a local one, so `make bench` leaves it out.
# MODEL is any model's name, or its settings as JSON. Without it, the demo's local model is set up and scored.
.PHONY: bench-planner
bench-planner: export BENCH_MODEL = $(or $(MODEL),local:$(BACTRIAN_CACHE)/models/SmolLM3-3B.gguf)
bench-planner:
	@BACTRIAN_LOCAL_MODEL=SmolLM3-3B scripts/setup build python $(if $(MODEL),,local_model)
	@$(MAKE) --no-print-directory -s $(JOBS) all
	@PYTHONPATH=python $(PYTHON) -m bench.planner.run "$$BENCH_MODEL" $(OPTIONS)
