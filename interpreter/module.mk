# The dispatch loop: each instruction keeps its own jump to the next, and values are stored field by field.
DISPATCH_FLAGS := $(if $(findstring clang,$(shell $(CC) --version)),,-fno-crossjumping -fno-gcse -fno-store-merging)
$(BUILD)/obj/interpreter/machine/execute.o: ALL_CFLAGS += $(DISPATCH_FLAGS) -fno-tree-slp-vectorize

BENCHMARKS += bench-interpreter
.PHONY: bench-interpreter
bench-interpreter: all
	@$(PYTHON) bench/interpreter.py
