BENCHMARKS += bench-mcp
.PHONY: bench-mcp
bench-mcp: $(BUILD)/bactrian
	$(PYTHON) bench/mcp.py

$(BUILD)/obj/tools/mcp/packages/fetch.o: tools/mcp/packages/npm.sh tools/mcp/packages/uv.sh
$(BUILD)/obj/tools/mcp/presets/presets.o: $(wildcard tools/mcp/presets/*.lua tools/mcp/presets/*.tools)
