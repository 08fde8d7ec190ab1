$(BUILD)/obj/server/assets.o: $(wildcard server/page/*) server/openapi.json

BENCHMARKS += bench-server
.PHONY: bench-server
bench-server: all
	$(PYTHON) bench/server.py

BENCHMARKS += bench-desk
.PHONY: bench-desk
bench-desk: all
	$(PYTHON) bench/desk.py

FAULTS ?= 10000
.PHONY: test-faults
test-faults: all $(BUILD)/tests/disk-faults.so
	FAULTS=$(FAULTS) $(PYTHON) -m pytest -s --timeout 0 tests/server/test_random_faults.py

BENCHMARKS += bench-guard
.PHONY: bench-guard
bench-guard: all
	$(PYTHON) -m bench.guard

$(BUILD)/tests/fuzz-guard_wire: $(call objects_of,$(patsubst %,server/guard/%.c,wire chat responses messages reply channel))
