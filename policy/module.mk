$(BUILD)/bench_gate: $(BUILD)/obj/bench/gate.o $(BUILD)/libbactrian.a
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@
BENCHMARKS += bench-gate
.PHONY: bench-gate
bench-gate: $(BUILD)/bench_gate
	$<
