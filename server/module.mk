$(BUILD)/obj/server/assets.o: $(wildcard server/page/*) server/openapi.json

BENCHMARKS += bench-server
.PHONY: bench-server
bench-server: all
	$(PYTHON) bench/server.py
