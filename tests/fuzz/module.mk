# Each target is built twice: with libFuzzer for `make fuzz`, and with replay.c, by which the tests replay its
# corpus. A target that needs more than the library lists those objects as its prerequisites.
FUZZ_TARGETS ?= $(filter-out replay,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_SECONDS ?= 600
FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz-%)
FUZZ_MAIN := $(if $(filter fuzz,$(SANITIZE)),,$(BUILD)/obj/tests/fuzz/replay.o)
TEST_PROGRAMS += $(FUZZ_PROGRAMS)

$(BUILD)/tests/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_MAIN) $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $(if $(FUZZ_MAIN),,-fsanitize=fuzzer) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

.PHONY: fuzz
fuzz:
	@scripts/setup build extra/fuzzer
	@$(MAKE) --no-print-directory -s $(JOBS) SANITIZE=fuzz $(FUZZ_TARGETS:%=run-fuzz-%)

# What it finds is kept under the build folder, and a failing input is left there too.
run-fuzz-%: $(BUILD)/tests/fuzz-%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=25 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* tests/fuzz/corpus/$* \
	  2>$(BUILD)/$*.log || { tail -n 40 $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"
