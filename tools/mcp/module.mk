BENCHMARKS += bench-mcp
.PHONY: bench-mcp
bench-mcp: $(BUILD)/bactrian
	$(PYTHON) bench/mcp.py
