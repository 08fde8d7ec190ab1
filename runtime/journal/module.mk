$(BUILD)/bench_journal: $(BUILD)/obj/bench/journal.o $(BUILD)/libbactrian.a
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

BENCHMARKS += bench-journal
.PHONY: bench-journal
bench-journal: all $(BUILD)/bench_journal
	$(PYTHON) bench/journal.py

BENCHMARKS += bench-costs
.PHONY: bench-costs
bench-costs: all
	$(PYTHON) bench/costs.py
