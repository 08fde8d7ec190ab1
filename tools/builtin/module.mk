BENCHMARKS += bench-search
.PHONY: bench-search
bench-search: $(BUILD)/bactrian
	$(PYTHON) bench/search.py
